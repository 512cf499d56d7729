"""A CSV or Excel table with a row for each file or scan: path, label, and optionally more."""

import os
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import SPLIT_NAMES, Dataset, Item
from keras_covid.data.layouts.columns import (
    REQUIRED,
    is_blank,
    plain_id,
    read_manifest,
    whole_number,
)
from keras_covid.data.layouts.tables import Row, Table, tables_in
from keras_covid.data.path_ids import Placed, identify_from_paths
from keras_covid.data.patients import Stated, usable_ids
from keras_covid.errors import UserError
from keras_covid.imaging.files import walk
from keras_covid.imaging.reader import find_scans


def read(path: Path, config: DataConfig) -> Dataset | None:
    if not (tables := _tables(path, config)):
        return None
    rows = [(table, number, row) for table in tables for number, row in tables[table].rows()]
    for table, number, row in rows:
        if not row.get("split") and len(tables) > 1:
            row["split"] = table.stem
        _check(row, f"{table}, row {number}")
    _require_sites(rows)
    stated = [
        Stated(_patient(row), row["label"].casefold(), row.get("site", "").casefold())
        for *_, row in rows
    ]
    sites = Counter(patient for patient, _ in {(each.id, each.site) for each in stated})
    rules = {name: _rule(tables, name) for name in ("label", "patient", "site", "split")}
    by_name = cache(lambda: _unique_names(path if path.is_dir() else path.parent))
    items, left_out = [], []
    unnamed: dict[str, list[Placed]] = defaultdict(list)
    others = [columns for table in tables.values() for columns in table.columns_of_rows()]
    for (table, _, row), patient, columns in zip(rows, usable_ids(stated), others, strict=True):
        file = os.path.normpath(table.parent / os.path.expanduser(row["path"].replace("\\", "/")))
        if not os.path.lexists(file):  # a bare name, of a file in some folder below
            file = by_name().get(row["path"], file)
        found = find_scans(file, config.stack)
        left_out += found.left_out
        label, split = whole_number(row["label"]), SPLIT_NAMES.get(row.get("split", "").lower())
        for source in found.sources:
            items.append(item := Item(source, label, patient, split, columns=columns or None))
            if not patient:
                parts = Path(os.path.relpath(source.name, table.parent)).parts or (".",)
                folders = (each for each in parts[:-1] if each.lower() not in SPLIT_NAMES)
                unnamed[label.casefold()].append((item, (*folders, parts[-1])))
                continue
            item.typed_id, item.patient_rule = row["patient"], rules["patient"]
            if site := row.get("site"):
                item.patient = f"{site.casefold()}/{patient}"
                item.typed_id = f"{site}/" * (sites[patient] > 1) + item.typed_id
                item.patient_rule += f" within {rules['site']}"
    for placed in unnamed.values():
        identify_from_paths(placed, config.patient_rule, folders_are_patients=False)
    unread = dict.fromkeys(name for each in tables.values() for name in each.unread().values())
    return Dataset(
        "manifest",
        items,
        left_out,
        label_rule=rules["label"],
        split_rule=rules["split"] or "its table's name",
        unread_columns=tuple(filter(None, unread)),
    )


def _tables(path: Path, config: DataConfig) -> dict[Path, Table]:
    found = {each: table for each in tables_in(path) if (table := read_manifest(each, config))}
    if not found and (config.columns or (path.is_file() and tables_in(path))):
        first, second = (config.columns.get(name, name) for name in REQUIRED)
        raise UserError(
            f"{path}: no header row names a {first!r} and a {second!r} column; "
            "--path-column and --label-column take a manifest's own headings"
        )
    # An export of the manifest as text often lies beside it.
    found = {k: v for k, v in found.items() if k.suffix.lower() != ".txt"} or found
    if len(found) > 1 and not all(table.stem.lower() in SPLIT_NAMES for table in found):
        names = ", ".join(table.name for table in found)
        raise UserError(f"{path}: holds several manifests ({names}); give one of them as --data")
    return found


def _rule(tables: dict[Path, Table], name: str) -> str:
    headings = {each.header[each.places[name]] for each in tables.values() if name in each.places}
    return " or ".join(f"the column {heading!r}" for heading in sorted(headings))


def _unique_names(folder: Path) -> dict[str, str]:
    places = defaultdict(list)
    for file in walk(str(folder)):
        places[os.path.basename(file.path)].append(file.path)
    return {name: paths[0] for name, paths in places.items() if len(paths) == 1}


def _check(row: Row, where: str) -> None:
    for column in ("path", "label"):
        if is_blank(row[column]):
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


def _patient(row: Row) -> str:
    return plain_id(row.get("patient", ""))
