"""Trains a network on labelled chest CT. If it is stopped, the same command resumes it."""

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING

from keras_covid import cli
from keras_covid.options import add_training_options, training_choices

if TYPE_CHECKING:
    from keras_covid.runs.card import ModelCard


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training_options(parser, "RUN")


def run(options: argparse.Namespace) -> None:
    from keras_covid.backend import start_tensorflow
    from keras_covid.training.config import RunConfig

    started = time.monotonic()
    config = RunConfig.resolve(training_choices(options), str(options.config or "options"))
    start_tensorflow(training=True)
    from keras_covid.training.job import train

    card = train(config, options.out)
    print(_summary(card, options.out, time.monotonic() - started))


def _summary(card: "ModelCard", out: Path, seconds: float) -> str:
    import shlex

    name = card.network["name"]
    caveat = "" if card.patient_level else " (not patient-level: patient IDs are missing)"
    lines = [
        f"{name}: kept epoch {card.epoch}, after {seconds / 60:.1f} min",
        f"Classes: {', '.join(card.classes)}",
        f"Balanced accuracy on validation {card.labels}: "
        f"{card.validation['balanced_accuracy']:.1%}{caveat}",
        *["Synthetic data: this shows only that the plumbing works."] * card.synthetic,
        f"Next: keras-covid export {shlex.quote(str(out))} --out exports/{name} --int8",
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    cli.run_module("train")
