"""Serves the newest version under BASE with TF Serving's gRPC and REST protocols.

POST /v1/scans, and a form at the root, take whole scans.
It prints both addresses once they answer. It has no TLS and no authentication: for production,
use TF Serving itself.
"""

import argparse
import logging
import re
from pathlib import Path

from keras_covid import cli
from keras_covid.errors import UserError
from keras_covid.options import LOOPBACK

log = logging.getLogger("keras_covid.serve")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("base", type=Path, metavar="BASE", help="the folder that `export --out` wrote to")
    add("--name", default="keras_covid", metavar="N", help="the model's; default: keras_covid")
    add("--port", type=int, default=8500, help="gRPC; default: 8500; 0 takes any free one")
    add("--rest-port", type=int, default=8501, metavar="PORT", help="default: 8501")
    add("--host", default="127.0.0.1", help="the address to listen on; default: this machine only")


def run(options: argparse.Namespace) -> None:
    import asyncio

    from keras_covid.backend import start_tensorflow
    from keras_covid.runs.folders import export_versions

    ports = (options.port, options.rest_port)
    if not all(0 <= port < 2**16 for port in ports):
        raise UserError("--port and --rest-port go from 0 to 65535")
    if not re.fullmatch(r"[\w.-]+", options.name):
        raise UserError(f"--name {options.name}: use letters, digits, '_', '.' and '-'")
    if not export_versions(options.base):
        raise UserError(f"{options.base}: holds no numbered version; give the --out of `export`")
    if options.host not in LOOPBACK:
        log.warning("Anyone who can reach %s can call the model, unencrypted", options.host)
    start_tensorflow()
    from keras_covid.server.running import serve

    asyncio.run(
        serve(options.base, options.name, options.host, ports, lambda line: print(line, flush=True))
    )


if __name__ == "__main__":
    cli.run_module("serve")
