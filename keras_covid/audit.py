"""Checks a data set for patients in two splits, copied slices, and shortcuts to the label."""

import argparse
import json
from collections.abc import Iterator, Sequence
from typing import Any

from keras_covid import cli
from keras_covid.options import (
    LABELLING,
    READING,
    add_labelling_options,
    add_reading_options,
    given,
)

SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", dest="path", required=True, metavar="PATH", help="as for train")
    parser.add_argument("--json", action="store_true", help="print every finding, as JSON")
    add_labelling_options(parser)
    add_reading_options(parser)


def run(options: argparse.Namespace) -> None:
    from keras_covid.data.audit import audit
    from keras_covid.data.config import DataConfig

    found = audit(DataConfig.parse(given(options, "path", "map", *READING, *LABELLING), "options"))
    print(json.dumps(found) if options.json else "\n".join(_lines(found)))


def _lines(found: dict[str, Any]) -> Iterator[str]:
    from tabulate import tabulate

    from keras_covid.data.shortcuts import Shortcut

    yield f"{found['layout']}, with labelled {found['labels']}"
    yield "".join(f"  {name}: {rule}\n" for name, rule in found["rules"].items())
    rows = [
        [split, *(f"{count['slices']:,} / {count['patients']:,}" for count in counts.values())]
        for split, counts in found["counts"].items()
    ]
    yield tabulate(rows, ["slices / patient IDs", *found["classes"]], disable_numparse=True)
    if not found["patient_level"]:
        yield "\nPatient IDs are missing, so no score on this data is patient-level."
    leaks = [
        f"{', '.join(e['patients'])}: {' and '.join(e['splits'])}" for e in found["across_splits"]
    ]
    yield from _section("Patients in several splits", leaks)
    yield from _section("One person under two IDs", [" and ".join(p) for p in found["same_person"]])
    twins = [
        " and ".join(each["inputs"]) + (" (labelled differently)" * (len(set(each["labels"])) > 1))
        for each in found["near_identical"]
    ]
    yield from _section("Near-identical slices under different IDs or none", twins, most=5)
    shortcuts = [
        f"{'SHORTCUT' if each['flagged'] else 'weak'}: {Shortcut(**each)}"
        for each in found["shortcuts"]
    ]
    yield from _section("Cues other than the disease", shortcuts)
    yield from _section("Left out", [f"{e['input']}: {e['reason']}" for e in found["left_out"]])


def _section(title: str, lines: Sequence[str], most: int = SHOWN) -> Iterator[str]:
    yield f"\n{title}: {len(lines) or 'none found'}"
    yield from (f"  {line}" for line in lines[:most])
    if len(lines) > most:
        yield f"  and {len(lines) - most} more, which --json lists"


if __name__ == "__main__":
    cli.run_module("audit")
