"""Classifies CT files, folders and ZIP archives: a result for each scan, and for its slices.

The exit status is 2 if an input could not be read, but the others are still answered.
"""

import argparse
import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from keras_covid import cli

log = logging.getLogger("keras_covid.predict")
Record = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a run or an export")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, folder or ZIP archive")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="a line of JSON for each scan")
    form.add_argument("--csv", action="store_true", help="a row for each scan")
    parser.add_argument("--slices", action="store_true", help="add a row for each slice with lung")
    cli.add_reading_options(parser)


def run(options: argparse.Namespace) -> int:
    from keras_covid.backend import start_tensorflow
    from keras_covid.inference.card import find_model

    _, card = find_model(options.model)  # a mistake shows before TensorFlow has loaded
    start_tensorflow()
    from tabulate import tabulate

    from keras_covid.inference.predictor import load
    from keras_covid.progress import progress_bar
    from keras_covid.storage import write_csv

    if card.synthetic:
        log.warning("This model was trained on synthetic phantoms: it knows nothing of real CT")
    statuses = set()

    def records() -> Iterator[Record]:
        found = load(options.model).records(options.inputs, options.hu_offset, bool(options.stack))
        for record in progress_bar(found, unit=" scans", delay=10, disable=None):
            statuses.add(record["status"])
            yield record

    if options.json:
        for record in records():
            print(json.dumps(record), flush=True)
    else:
        header = ["input", "slice", "status", "label", *card.classes, "note"]
        rows = _rows(records(), card.classes, options.slices)
        if options.csv:
            write_csv(sys.stdout, [header])
            write_csv(sys.stdout, rows)
        else:
            numbers = range(4, 4 + len(card.classes))
            table = [
                [f"{c:.3f}" if i in numbers and c is not None else c for i, c in enumerate(row)]
                for row in rows
            ]
            print(tabulate(table, header, disable_numparse=True))
    return 2 if "error" in statuses else 0


def _rows(
    records: Iterable[Record], classes: Sequence[str], with_slices: bool
) -> Iterator[list[Any]]:
    for record in records:
        if "reason" in record:
            yield [
                record["input"],
                None,
                record["status"],
                None,
                *[None] * len(classes),
                record["reason"],
            ]
            continue
        yield [record["input"], None, record["status"], *_verdict(record), _note(record)]
        if with_slices and len(record["slices"]) > 1:
            for each in record["slices"]:
                if each["lung"]:
                    yield [each["file"], each["index"], None, *_verdict(each), None]


def _verdict(result: Record) -> list[Any]:
    return [result["label"], *result["probabilities"].values()]


def _note(record: Record) -> str:
    slices, notes = record["slices"], [] if record["calibrated"] else ["uncalibrated"]
    if len(slices) > 1:
        own_files = slices[0]["file"] != slices[-1]["file"]
        worst = [
            os.path.basename(slices[index]["file"]) if own_files else str(index)
            for index in record["most_suspicious"][:3]
        ]
        notes.append(f"lung in {sum(each['lung'] for each in slices)} of {len(slices)} slices")
        notes.append(f"most suspicious: {', '.join(worst)}")
    return "; ".join(notes)


if __name__ == "__main__":
    cli.run_module("predict")
