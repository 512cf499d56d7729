"""A CSV or Excel table with a row for each file or scan: path, label, and optionally more."""

import os
import re
from collections import defaultdict
from decimal import Decimal
from functools import cache
from pathlib import Path

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import SPLIT_NAMES, Dataset, Item
from keras_covid.data.layouts.tables import Row, read_table, tables_in
from keras_covid.data.patients import Stated, patient_in_name, usable_ids
from keras_covid.errors import UserError
from keras_covid.imaging.files import walk
from keras_covid.imaging.reader import find_scans

COLUMNS = {
    "path": (
        "path",
        "filepath",
        "imagepath",
        "scanpath",
        "file",
        "filename",
        "image",
        "scan",
        "folder",
    ),
    "label": ("label", "class", "diagnosis", "finding", "category", "target"),
    "patient": ("patient", "patientid", "subject", "subjectid", "pid", "case", "caseid"),
    "site": ("site", "source", "hospital", "centre", "center", "institution"),
    "split": ("split", "set", "subset", "partition"),
}


def read(path: Path, config: DataConfig) -> Dataset | None:
    tables = {
        table: content
        for table in tables_in(path)
        if (content := read_table(table, COLUMNS, required=("path", "label"))) is not None
    }
    if not tables:
        if path.is_file() and tables_in(path):
            raise UserError(f"{path}: no header row names a 'path' and a 'label' column")
        return None
    if len(tables) > 1 and not all(table.stem.lower() in SPLIT_NAMES for table in tables):
        names = ", ".join(table.name for table in tables)
        raise UserError(f"{path}: holds several manifests ({names}); give one of them as --data")
    rows = [(table, number, row) for table in tables for number, row in tables[table]]
    for table, number, row in rows:
        if not row.get("split") and len(tables) > 1:
            row["split"] = table.stem
        _check(row, f"{table}, row {number}")
    _require_sites(rows)
    patients = usable_ids(
        [
            Stated(_patient(row), row["label"].casefold(), row.get("site", "").casefold())
            for *_, row in rows
        ]
    )
    by_name = cache(lambda: _unique_names(path if path.is_dir() else path.parent))
    items, left_out = [], []
    for (table, _, row), patient in zip(rows, patients, strict=True):
        file = os.path.normpath(table.parent / os.path.expanduser(row["path"].replace("\\", "/")))
        if not os.path.lexists(file):  # a bare name, of a file in some folder below
            file = by_name().get(row["path"], file)
        found = find_scans(file, config.stack)
        if patient and row.get("site"):
            patient = f"{row['site'].casefold()}/{patient}"
        label, split = _whole(row["label"]), SPLIT_NAMES.get(row.get("split", "").lower())
        left_out += found.left_out
        items += [
            Item(source, label, patient or patient_in_name(source.name), split)
            for source in found.sources
        ]
    return Dataset("manifest", items, left_out)


def _unique_names(folder: Path) -> dict[str, str]:
    places = defaultdict(list)
    for file in walk(str(folder)):
        places[os.path.basename(file.path)].append(file.path)
    return {name: paths[0] for name, paths in places.items() if len(paths) == 1}


def _check(row: Row, where: str) -> None:
    for column in ("path", "label"):
        if re.fullmatch(r"|nan|#?n/a|#\S+[!?]", row[column].casefold()):
            raise UserError(f"{where}: the {column} is empty")
    if row.get("split") and row["split"].lower() not in SPLIT_NAMES:
        raise UserError(f"{where}: the split {row['split']!r} is not train, val or test")


def _require_sites(rows: list[tuple[Path, int, Row]]) -> None:
    """Merged cells leave a site blank, which would make two patients of one."""
    with_site = {_patient(row) for *_, row in rows if row.get("site")} - {""}
    for table, number, row in rows:
        if not row.get("site") and _patient(row) in with_site:
            raise UserError(
                f"{table}, row {number}: the site is empty, but this patient has one elsewhere"
            )


def _whole(text: str) -> str:
    """Spreadsheets write the integer 70 as `70.0` or `7E+01`."""
    spelt = re.fullmatch(r"\d+\.0+|\d(\.\d+)?[eE]\+\d\d", text)
    return str(int(Decimal(text))) if spelt else text


def _patient(row: Row) -> str:
    """`P07` is `p07`, and `007` is the `7` that a spreadsheet makes of it."""
    patient = _whole(row.get("patient", "")).casefold()
    return str(int(patient)) if patient.isdecimal() else patient
