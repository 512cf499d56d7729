"""Writes a run's model as BASE/<version>/, a SavedModel for TF Serving, and prints that path."""

import argparse
import os
from pathlib import Path

from keras_covid import cli


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a finished run's folder")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="BASE", help="the model's base path"
    )


def run(options: argparse.Namespace) -> None:
    from keras_covid.backend import start_tensorflow
    from keras_covid.inference.card import ModelCard

    ModelCard.load(options.run)  # a mistake shows before TensorFlow has loaded
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # a GPU adds nothing here, and may be training
    start_tensorflow()
    from keras_covid.deploy.saved_model import export

    print(export(options.run, options.out))


if __name__ == "__main__":
    cli.run_module("export")
