"""Scores models on patients that they have not seen: metrics.json, predictions.csv and report.html.

With several models, the report compares the others with the first.
"""

import argparse
from pathlib import Path
from typing import Any

from keras_covid import cli
from keras_covid.errors import UserError
from keras_covid.options import (
    DATA,
    MODEL_HELP,
    add_data_options,
    add_report_options,
    add_server_options,
    connection,
    given,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help=MODEL_HELP)
    add("--data", dest="path", metavar="PATH", help="default: the first model's test patients")
    add("--out", required=True, type=Path, metavar="DIR")
    add("--split", choices=("test", "val", "folds"), help="default: test; folds is for `crossval`")
    add_report_options(parser)
    add("--sensitivity", type=float, metavar="X", help="of the operating points, such as 0.9")
    switch: Any = {"action": "store_true", "default": None}
    add("--skip-seen", **switch, help="leave out patients that a run has seen, instead of refusing")
    add("--unrelated-ids", **switch, help="patient IDs shared with training are other people's")
    add(
        "--run",
        action="append",
        default=[],
        type=Path,
        help="the run that an export was made from, if it has moved",
    )
    add_data_options(
        parser, "what a class of the data means, as in CT-1=covid or other=normal+pneumonia"
    )
    add_server_options(parser)


def run(options: argparse.Namespace) -> None:
    from keras_covid.backend import start_tensorflow
    from keras_covid.runs.card import ModelCard
    from keras_covid.runs.folders import remember_run
    from keras_covid.runtimes.opening import open_classifier

    models = [open_classifier(e, start_tensorflow, **connection(options)) for e in options.models]
    for named in options.run:
        if ModelCard.load(named) not in [each.card for each in models]:
            raise UserError(f"{named}: is not the run that the model was made from")
        remember_run(named)
    start_tensorflow()  # heat maps need it under any runtime
    from keras_covid.evaluation.files import REPORT
    from keras_covid.evaluation.job import evaluate

    own = ("split", "by", "sensitivity", "stress_slices", "skip_seen", "unrelated_ids")
    print(evaluate(models, given(options, *own, *DATA), options.out))
    print(f"Report: {options.out / REPORT}")


if __name__ == "__main__":
    cli.run_module("evaluate")
