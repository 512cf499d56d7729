"""A DICOM node: receives CT series, and sends a report, masks and heat maps for each to a PACS.

It prints its DICOM and its health address once they answer. Started again with the same spool, it
goes on where it was.
"""

import argparse
import logging
from pathlib import Path
from typing import Any

from keras_covid import cli
from keras_covid.options import (
    LOOPBACK,
    MODEL_HELP,
    add_reading_options,
    add_server_options,
    connection,
    given,
)

log = logging.getLogger("keras_covid.listen")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=MODEL_HELP)
    add("--send-to", required=True, metavar="AET@HOST:PORT", help="the PACS that gets the results")
    add("--spool", required=True, type=Path, metavar="DIR", help="a private folder for the queue")
    add("--host", help="the address to listen on; default: this machine only")
    add("--port", type=int, help="default: 11112; 0 takes any free one")
    add("--http-port", type=int, metavar="PORT", help="for /healthz and /metrics; default: 8502")
    add("--ae-title", metavar="AET", help="the node's own; default: KERAS_COVID")
    add("--allow", nargs="+", action="extend", metavar="AET", help="who may call; default: anyone")
    number: Any = {"type": float, "metavar": "N"}
    add("--quiet-seconds", **number, help="a series is answered after this pause; default: 10")
    add("--late-minutes", **number, help="an incomplete series waits this long; default: 60")
    add("--spool-gb", **number, help="past this, instances are refused; default: 20")
    add = parser.add_argument_group("DICOM over TLS").add_argument
    pem: Any = {"type": Path, "metavar": "PEM"}
    add("--tls-cert", **pem, help="listen with TLS only, under this certificate")
    add("--tls-key", **pem)
    add("--tls-ca", **pem, help="callers need a certificate that this signed")
    add("--send-tls-ca", **pem, help="send with TLS, to a PACS whose certificate this signed")
    add_reading_options(parser, pictures=False)
    add_server_options(parser)


def run(options: argparse.Namespace) -> None:
    import asyncio

    from keras_covid.backend import start_tensorflow
    from keras_covid.pacs.config import NodeConfig, Peer
    from keras_covid.runtimes.opening import open_classifier

    chosen = given(options, *NodeConfig.model_fields) | {"send_to": Peer.parse(options.send_to)}
    config = NodeConfig.parse(chosen, "options")
    classifier = open_classifier(options.model, start_tensorflow, **connection(options))
    start_tensorflow()  # for heat maps
    from keras_covid.data.phantom import phantom_scan
    from keras_covid.inference.predictor import Predictor
    from keras_covid.pacs.node import Node
    from keras_covid.pacs.spool import Spool
    from keras_covid.runtimes.classifier import Slice
    from keras_covid.server.listening import listen

    limits = round(config.spool_gb * 1e9), config.quiet_seconds, 60 * config.late_minutes
    predictor = Predictor(classifier, options.finder)
    if config.host not in LOOPBACK and not config.tls_ca:
        log.warning("Callers on %s are not authenticated; --tls-ca does that", config.host)
    if classifier.card.synthetic:
        log.warning("This model was trained on synthetic phantoms: it knows nothing of real CT")
    blank = Slice(phantom_scan("normal", 0, 1).pixels[0], hounsfield=True)
    with Spool(config.spool, *limits) as spool:
        classifier.classify([blank])  # the first calls are slow
        classifier.gradcam(blank, 0)
        asyncio.run(listen(Node(config, spool, predictor), lambda line: print(line, flush=True)))


if __name__ == "__main__":
    cli.run_module("listen")
