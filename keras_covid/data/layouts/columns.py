"""Which of a manifest's columns holds the path, the label, the patient, the site and the split."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from keras_covid.data.config import NO_COLUMN, DataConfig
from keras_covid.data.dataset import SPLIT_NAMES, plain_name
from keras_covid.data.layouts.tables import Table, read_table
from keras_covid.errors import UserError

REQUIRED = ("path", "label")
FORMAT_1_HEADINGS = {
    "path": "path filepath imagepath scanpath file filename image scan folder",
    "label": "label class diagnosis finding category target",
    "patient": "patient patientid subject subjectid pid case caseid",
    "site": "site source hospital centre center institution",
    "split": "split set subset partition",
}
HEADINGS = FORMAT_1_HEADINGS | {
    "patient": "patient patientid subject subjectid pid mrn medicalrecordnumber patientmrn "
    "patientno patientnumber patientcode patid ptid participant participantid case caseid",
    # Not `source`, which is as often a scanner or an archive, and would part one patient.
    "site": "site hospital centre center institution",
}
# These as often hold a contrast phase or a collection, so their values decide.
MAYBE_SPLIT = ("phase", "dataset", "traintest", "trainvaltest", "datasplit", "usage")


def read_manifest(
    path: Path, config: DataConfig, required: Sequence[str] = REQUIRED
) -> Table | None:
    """The user's choice of a column wins over its heading. None if it is no manifest."""
    known = FORMAT_1_HEADINGS if config.format_1_rules else HEADINGS
    columns: dict[str, Sequence[str]] = {name: each.split() for name, each in known.items()}
    if "path" not in required:  # a table of patients
        columns |= {"path": [], "patient": [*columns["patient"], "id", "studyid", "folder"]}
        columns["label"] = [*columns["label"], "dx", "group"]
    named = {name: plain_name(heading) for name, heading in config.columns.items()}
    for name, headings in columns.items():
        columns[name] = [each for each in headings if each not in named.values()]
    columns |= {name: [] if each == NO_COLUMN else [each] for name, each in named.items()}
    if (table := read_table(path, columns, required)) is None:
        return None
    for name, heading in config.columns.items():
        if name not in table.places and named[name] != NO_COLUMN:
            there = ", ".join(filter(None, table.header))
            raise UserError(f"{path}: has no column {heading!r} for --{name}-column, only {there}")
    if "split" not in table.places | named and not config.format_1_rules:
        table.places |= _split_by_values(table, path)
    return table


def is_blank(cell: str) -> bool:
    """Also if it is a spreadsheet's error."""
    return bool(re.fullmatch(r"|nan|#?n/a|#\S+[!?]", cell.casefold()))


def whole_number(text: str) -> str:
    """Spreadsheets write the integer 70 as `70.0` or `7E+01`."""
    spelt = re.fullmatch(r"\d+\.0+|\d(\.\d+)?[eE]\+\d\d", text)
    return str(int(Decimal(text))) if spelt else text


def plain_id(typed: str) -> str:
    """`P07` is `p07`, and `007` is the `7` that a spreadsheet makes of it."""
    patient = whole_number(typed).casefold()
    return str(int(patient)) if patient.isdecimal() else patient


def _split_by_values(table: Table, path: Path) -> dict[str, int]:
    found = {}
    for place, heading in table.unread().items():
        splits = tuple(SPLIT_NAMES.get(each.lower()) for each in table.column(place))
        named = [each for each in splits if each]
        mostly = len(named) > len(splits) / 2 and len(set(named)) > 1
        if mostly or (named and plain_name(heading) in MAYBE_SPLIT):
            found[splits] = place
    if len(found) > 1:
        first, second, *_ = (table.header[place] for place in found.values())
        raise UserError(
            f"{path}: {first!r} and {second!r} give different splits; choose with --split-column"
        )
    return {"split": found.popitem()[1]} if found else {}
