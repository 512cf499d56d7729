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
from typing import TYPE_CHECKING, Any

from keras_covid import cli
from keras_covid.options import MODEL_HELP, add_reading_options, add_server_options, connection

if TYPE_CHECKING:
    from keras_covid.inference.predictor import Result

log = logging.getLogger("keras_covid.predict")
Record = dict[str, Any]
YES_OR_NO = {True: "yes", False: "no", None: None}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, folder or ZIP archive")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="a line of JSON for each scan")
    form.add_argument("--csv", action="store_true", help="a row for each scan")
    parser.add_argument("--slices", action="store_true", help="add a row for each slice with lung")
    parser.add_argument(
        "--dicom-out",
        type=Path,
        metavar="DIR",
        help="write a report and heat maps for each DICOM scan, under its patient's identity",
    )
    add_reading_options(parser)
    add_server_options(parser)


def run(options: argparse.Namespace) -> int:
    from tabulate import tabulate

    from keras_covid.backend import start_tensorflow
    from keras_covid.inference.predictor import Predictor
    from keras_covid.progress import progress_bar
    from keras_covid.runtimes.opening import open_classifier
    from keras_covid.storage import write_csv

    convert = not options.dicom_out  # heat maps need TensorFlow anyway
    classifier = open_classifier(options.model, start_tensorflow, convert, **connection(options))
    predictor = Predictor(classifier, options.finder)
    if options.dicom_out:
        options.dicom_out.mkdir(parents=True, exist_ok=True)
        start_tensorflow()  # for heat maps
    card, statuses = predictor.card, set()
    if not options.json:  # where each record names it
        log.info("Runtime: %s", classifier.runtime)
    if card.synthetic:
        log.warning("This model was trained on synthetic phantoms: it knows nothing of real CT")

    def finished(result: "Result") -> Record:
        record = result.record
        if options.dicom_out and result.scan:
            record |= _to_dicom(result, options.dicom_out)
        statuses.add("error" if "dicom_error" in record else record["status"])
        return record

    # Not a loop, whose variable would hold one scan's pixels while the next two are read.
    reading = options.inputs, options.hu_offset, bool(options.stack)
    found = map(finished, predictor.results(*reading, slices=options.json or options.slices))
    records = progress_bar(found, unit=" scans", delay=10, disable=None)
    if options.json:
        for record in records:
            print(json.dumps(record), flush=True)
    else:
        header = ["input", "slice", "status", "label", *card.classes, "note", "flagged", "familiar"]
        rows = _rows(records, card.classes, options.slices)
        if options.csv:
            write_csv(sys.stdout, [header])
            write_csv(sys.stdout, rows)
        else:
            numbers = range(4, 4 + len(card.classes))
            table = [
                [f"{c:.3f}" if i in numbers and c is not None else c for i, c in enumerate(row)]
                for row in rows
            ]
            # The long note goes last. In CSV it keeps its place, and new columns follow it.
            header, *table = ([*row[:-3], *row[-2:], row[-3]] for row in (header, *table))
            print(tabulate(table, header, disable_numparse=True))
    return 2 if "error" in statuses else 0


def _to_dicom(result: "Result", out: Path) -> Record:
    from keras_covid.pacs.results import write_dicom
    from keras_covid.pacs.sources import safe_reason

    try:
        folder = write_dicom(result, out)
    except Exception as error:
        return {"dicom_out": None, "dicom_error": safe_reason(error)}
    return {"dicom_out": folder and str(folder)}


def _rows(
    records: Iterable[Record], classes: Sequence[str], with_slices: bool
) -> Iterator[list[Any]]:
    for record in records:
        if "label" not in record:
            blank = [None] * (1 + len(classes))
            yield [record["input"], None, record["status"], *blank, record["reason"], None, None]
            continue
        more = _note(record), " ".join(record["flagged"]), YES_OR_NO[record["familiar"]]
        yield [record["input"], None, record["status"], *_verdict(record, classes), *more]
        if with_slices and len(record["slices"]) > 1:
            for each in record["slices"]:
                if each["lung"]:
                    yield [each["file"], each["index"], None, *_verdict(each, classes), *[None] * 3]


def _verdict(result: Record, classes: Sequence[str]) -> list[Any]:
    return [result["label"], *map(result["probabilities"].get, classes)]


def _note(record: Record) -> str:
    slices, notes = record["slices"], [] if record["calibrated"] else ["uncalibrated"]
    if len(slices) > 1:
        worst = [_named(slices, index) for index in record["most_suspicious"][:3]]
        notes.append(f"lung in {sum(each['lung'] for each in slices)} of {len(slices)} slices")
        notes.append(f"most suspicious: {', '.join(worst)}")
    notes.append(f"{record['lungs']['involvement']:.1%} of the lungs involved")
    if "reason" in record:
        notes.append(record["reason"])
    if "dicom_out" in record:
        folder, why = record["dicom_out"], record.get("dicom_error", "it is in no study")
        notes.append(f"DICOM in {folder}" if folder else f"no DICOM written: {why}")
    return "; ".join(notes)


def _named(slices: Sequence[Record], index: int) -> str:
    from keras_covid.imaging.scan import slice_title

    own = slices[index]
    stacked = own["instance"] is None and slices[0]["file"] != slices[-1]["file"]
    return slice_title(index, own["instance"]) + f" ({os.path.basename(own['file'])})" * stacked


if __name__ == "__main__":
    cli.run_module("predict")
