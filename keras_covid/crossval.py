"""Trains a network on each fold, and reports on every patient while unseen.

The folder is then a model too: the calibrated ensemble. If it is stopped, the same command resumes.
"""

import argparse
import logging

from keras_covid import cli
from keras_covid.options import add_report_options, add_training_options, given, training_choices

REPORTING = ("by", "stress_slices")


class FirstTimeOnly(logging.Filter):
    """Each fold reads the same data, and would warn of it again."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        new = record.getMessage() not in self.said
        self.said.add(record.getMessage())
        return new or record.levelno < logging.WARNING


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training_options(parser, "DIR")
    parser.add_argument(
        "--group-by", metavar="COLUMN", help="leave out one value at a time, such as a site"
    )
    add_report_options(parser)


def run(options: argparse.Namespace) -> None:
    from keras_covid.backend import start_tensorflow
    from keras_covid.evaluation.config import EvaluationConfig
    from keras_covid.training.config import RunConfig, laid_over

    choices = laid_over(training_choices(options, *REPORTING), {"cross_validated": True})
    config = RunConfig.resolve(choices, str(options.config or "options"))
    report = EvaluationConfig.parse(given(options, *REPORTING), "options")
    start_tensorflow(training=True)
    from keras_covid.evaluation.files import REPORT
    from keras_covid.studies.cross_validation import cross_validate

    for handler in logging.getLogger("keras_covid").handlers:
        handler.addFilter(FirstTimeOnly())
    if evaluation := cross_validate(config, options.out, report):
        print(evaluation)
    print(f"Report: {options.out / REPORT}")


if __name__ == "__main__":
    cli.run_module("crossval")
