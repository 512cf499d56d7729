"""Finds the lungs and their opacities: masks, an overlay sheet, and volumes for each side.

It needs no trained run. The exit status is 2 if an input could not be read, but the others are
still segmented.
"""

import argparse
import json
from pathlib import Path

from keras_covid import cli
from keras_covid.options import add_reading_options

HEADER = ("input", "status", "mL", "involved", "right mL", "involved", "left mL", "involved")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, folder or ZIP archive")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--json", action="store_true", help="a line of JSON for each scan")
    add_reading_options(parser)


def run(options: argparse.Namespace) -> int:
    from tabulate import tabulate

    from keras_covid.imaging.reader import each_scan
    from keras_covid.lungs.finder import open_finder
    from keras_covid.progress import progress_bar
    from keras_covid.results.segmentation import measures, note, write_masks

    scans = each_scan(options.inputs, options.hu_offset, bool(options.stack))
    records = write_masks(scans, open_finder(options.finder), options.out)
    rows, failed = [], False
    for record in progress_bar(records, unit=" scans", delay=10, disable=None):
        failed |= record["status"] == "error" or "dicom_error" in record
        if options.json:
            print(json.dumps(record), flush=True)
            continue
        numbers = zip(measures(record), (".0f", ".1%") * 3, strict=True)
        cells = ["" if value is None else format(value, form) for value, form in numbers]
        rows.append([record["input"], record["status"], *cells, record.get("folder"), note(record)])
    if rows:
        print(tabulate(rows, [*HEADER, "folder", "note"], disable_numparse=True))
    return 2 if failed else 0


if __name__ == "__main__":
    cli.run_module("segment")
