"""Scores models on patients that they have not seen: metrics.json, predictions.csv and report.html.

With several models, the report compares the others with the first.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from keras_covid import cli
from keras_covid.errors import UserError
from keras_covid.options import (
    LABELLING,
    MODEL_HELP,
    READING,
    add_data_options,
    add_server_options,
    connection,
    given,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help=MODEL_HELP)
    add("--data", dest="path", metavar="PATH", help="default: the first model's test patients")
    add("--out", required=True, type=Path, metavar="DIR")
    add("--split", choices=("test", "val"), help="default: test")
    add("--sensitivity", type=float, metavar="X", help="of the operating points, such as 0.9")
    add(
        "--stress-slices",
        type=int,
        metavar="N",
        help="for the stress checks; default 300, 0 is off",
    )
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
    from keras_covid.data.config import DataConfig, parse_map
    from keras_covid.evaluation.config import EvaluationConfig
    from keras_covid.runs.card import ModelCard
    from keras_covid.runs.folders import remember_run, trained_on
    from keras_covid.runtimes.opening import open_classifier

    class_map = parse_map(options.map or ())
    chosen = given(options, "split", "sensitivity", "stress_slices", "skip_seen", "unrelated_ids")
    config = EvaluationConfig.parse(chosen, "options")
    models = [open_classifier(e, start_tensorflow, **connection(options)) for e in options.models]
    for named in options.run:
        if ModelCard.load(named) not in [each.card for each in models]:
            raise UserError(f"{named}: is not the run that the model was made from")
        remember_run(named)
    values: dict[str, Any] = {}
    if first := models[0].run:
        own = trained_on(first)
        if options.path is None or DataConfig(path=options.path).whole_path == own.path:
            values = own.model_dump()
    elif options.path is None:
        raise UserError(
            f"{options.models[0]}: only its run knows its test patients; give that as --run, "
            "or other patients as --data"
        )
    if class_map:  # it speaks of the data's own classes, and so takes over from the run's
        class_map = parse_map(values.pop("map", None) or ()) | class_map
        config = config.model_copy(update={"class_map": class_map})
    reading = ("path", "skip_unreadable", "keep_refused", *READING, *LABELLING)
    data = DataConfig.parse(values | given(options, *reading), "options")
    start_tensorflow()  # heat maps need it under any runtime
    from keras_covid.evaluation.job import REPORT, evaluate

    print("\n".join(_lines(evaluate(models, data, options.out, config))))
    print(f"Report: {options.out / REPORT}")


def _lines(metrics: dict[str, Any]) -> Iterator[str]:
    from tabulate import tabulate

    def shown(value: float | None, low: float, high: float) -> str:
        return "undefined" if value is None else f"{value:.3f} ({low:.3f} to {high:.3f})"

    names = ("balanced_accuracy", "auc", "ece")
    rows = [
        [
            f"{number}. {each['model']['name']} ({each['model']['runtime']})",
            level,
            each[level]["count"],
        ]
        + [shown(**each[level][name]) for name in names]
        for number, each in enumerate([metrics, *metrics["comparison"]], start=1)
        for level in ("slice", "patient")
    ]
    yield tabulate(rows, ["model", "by", "count", "balanced accuracy", "AUC", "ECE"]) + "\n"
    yield from (f"{each['kind']}: {each['text']}" for each in metrics["caveats"])


if __name__ == "__main__":
    cli.run_module("evaluate")
