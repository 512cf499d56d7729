"""Draws what a model saw in scans: heat maps, attention, and probabilities along the body.

The exit status is 2 if an input could not be read, but the others are still explained.
"""

import argparse
from pathlib import Path

from keras_covid import cli
from keras_covid.errors import UserError
from keras_covid.options import MODEL_HELP, add_reading_options, add_server_options, connection

METHODS = ("gradcam", "gradcam++", "scorecam")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=MODEL_HELP)
    add("inputs", nargs="+", metavar="INPUT", help="a file, folder or ZIP archive")
    add("--out", required=True, type=Path, metavar="DIR")
    add("--method", choices=(*METHODS, "all"), default="gradcam", help="default: gradcam")
    add("--class", dest="target", metavar="NAME", help="default: the likeliest disease")
    add("--slices", type=int, default=6, metavar="N", help="how many of a scan's; default: 6")
    add_reading_options(parser)
    add_server_options(parser)


def run(options: argparse.Namespace) -> int:
    from keras_covid.backend import start_tensorflow
    from keras_covid.inference.predictor import Predictor
    from keras_covid.runtimes.opening import open_classifier

    if not 1 <= options.slices <= 60:
        raise UserError(f"--slices {options.slices}: choose from 1 to 60")
    classifier = open_classifier(options.model, start_tensorflow, **connection(options))
    start_tensorflow()  # heat maps need it under any runtime
    from keras_covid.results.explanation import Explainer

    methods = METHODS if options.method == "all" else (options.method,)
    explainer, statuses = Explainer(classifier, methods, options.target, options.slices), set()
    predictor = Predictor(classifier, options.finder)
    results = predictor.results(options.inputs, options.hu_offset, bool(options.stack))
    for folder, record in explainer.write(results, options.out):
        statuses.add(record["status"])
        outcome = f"{record['label']}, in {folder}" if folder else record["reason"]
        print(f"{record['input']}: {record['status']}: {outcome}", flush=True)
    return 2 if "error" in statuses else 0


if __name__ == "__main__":
    cli.run_module("explain")
