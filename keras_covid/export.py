"""Writes a run's model as BASE/<version>/, a SavedModel for TF Serving, and prints that path."""

import argparse
import os
from pathlib import Path

from keras_covid import cli
from keras_covid.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a finished run's folder")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="BASE", help="the model's base path"
    )
    parser.add_argument(
        "--int8",
        action="store_true",
        help="add an int8 CPU model for predict and serve, checked on the validation patients",
    )
    parser.add_argument("--data", metavar="PATH", help="for --int8, if the run's data has moved")
    parser.add_argument("--labels", metavar="TABLE", help="likewise, for its table of patients")


def run(options: argparse.Namespace) -> None:
    from keras_covid.backend import start_tensorflow
    from keras_covid.runs.card import ModelCard

    if (options.data or options.labels) and not options.int8:
        raise UserError("--data and --labels are only read with --int8")
    ModelCard.load(options.run)  # a mistake shows before TensorFlow has loaded
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # a GPU adds nothing here, and may be training
    start_tensorflow()
    from keras_covid.exporting.saved_model import export

    print(export(options.run, options.out, options.int8, options.data, options.labels))


if __name__ == "__main__":
    cli.run_module("export")
