"""Scores runs on patients that they have not seen: metrics.json, predictions.csv and report.html.

With several runs, the report compares the others with the first.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from keras_covid import cli
from keras_covid.errors import UserError
from keras_covid.options import add_reading_options, given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", type=Path, metavar="RUN", help="a finished run's folder")
    add("--data", dest="path", metavar="PATH", help="default: the first run's test patients")
    add("--out", required=True, type=Path, metavar="DIR")
    add(
        "--map",
        nargs="+",
        action="extend",
        default=[],
        metavar="DATA=MODEL",
        help="what a class of the data means, as in CT-1=covid or other=normal+pneumonia",
    )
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
    add("--skip-unreadable", **switch, help="go on without such files")
    add_reading_options(parser)


def run(options: argparse.Namespace) -> None:
    from keras_covid.backend import start_tensorflow
    from keras_covid.data.config import DataConfig
    from keras_covid.evaluation.config import EvaluationConfig
    from keras_covid.inference.card import ModelCard, trained_on

    for each in options.runs:
        ModelCard.load(each)  # a mistake shows before TensorFlow has loaded
    if wrong := [each for each in options.map if "=" not in each]:
        raise UserError(f"--map {wrong[0]}: write DATA=MODEL, as in CT-1=covid")
    chosen = given(options, "split", "sensitivity", "stress_slices", "skip_seen", "unrelated_ids")
    class_map = dict(each.rsplit("=", 1) for each in options.map)
    config = EvaluationConfig.parse(chosen | {"class_map": class_map}, "options")
    own, reading = trained_on(options.runs[0]), ("path", "hu_offset", "stack", "skip_unreadable")
    same = options.path is None or DataConfig(path=options.path).whole_path == own.path
    values = (own.model_dump() if same else {}) | given(options, *reading)
    data = DataConfig.parse(values, "options")
    start_tensorflow()
    from keras_covid.evaluation.job import REPORT, evaluate

    print("\n".join(_lines(evaluate(options.runs, data, options.out, config))))
    print(f"Report: {options.out / REPORT}")


def _lines(metrics: dict[str, Any]) -> Iterator[str]:
    from tabulate import tabulate

    def shown(value: float | None, low: float, high: float) -> str:
        return "undefined" if value is None else f"{value:.3f} ({low:.3f} to {high:.3f})"

    names = ("balanced_accuracy", "auc", "ece")
    rows = [
        [f"{number}. {each['model']['name']}", level, each[level]["count"]]
        + [shown(**each[level][name]) for name in names]
        for number, each in enumerate([metrics, *metrics["comparison"]], start=1)
        for level in ("slice", "patient")
    ]
    yield tabulate(rows, ["run", "by", "count", "balanced accuracy", "AUC", "ECE"]) + "\n"
    yield from (f"{each['kind']}: {each['text']}" for each in metrics["caveats"])


if __name__ == "__main__":
    cli.run_module("evaluate")
