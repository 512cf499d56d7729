"""COVID-CTset: 16-bit TIFFs named `..._patientN_SR_...`, listed in `filename,class` tables."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import SPLIT_NAMES, Dataset, Item, Split
from keras_covid.data.layouts.tables import read_table, tables_in
from keras_covid.data.path_ids import patient_in_name
from keras_covid.errors import UserError
from keras_covid.imaging.files import File, walk
from keras_covid.imaging.reader import picture

HU_OFFSET = 1024
SLICE_NAME = re.compile(r"\w+_patient\d+_SR_\d+_IM\d+\.tiff?", re.IGNORECASE)
FOLD_NAME = re.compile(r"(train|validation|test)(\d+)", re.IGNORECASE)
LIST_FOLDER = re.compile(r"csv|labels?\W*(and)?\W*detaile?s", re.IGNORECASE)
COLUMNS = {"name": ("filename",), "label": ("class",)}


def read(path: Path, config: DataConfig) -> Dataset | None:
    nearby = [path] if path.is_file() else [path, *_list_folders(path)]
    # A download may hold the same lists twice.
    by_name = {table.name.lower(): table for place in nearby[::-1] for table in tables_in(place)}
    tables = {table: rows for table in sorted(by_name.values()) if (rows := _rows(table))}
    if not tables:
        return None
    folds = {table: found for table in tables if (found := FOLD_NAME.fullmatch(table.stem))}
    splits: dict[Path, Split | None] = dict.fromkeys(tables)
    if folds and path.is_dir():
        # The makers' validation list is part of their test list, so we draw our own from train.
        # Cross-validation deals all patients into its own folds, and any one fold lists them all.
        fold = 1 if config.cross_validated else config.fold or 1
        splits = {
            table: None if config.cross_validated else SPLIT_NAMES[found[1].lower()]
            for table, found in folds.items()
            if int(found[2]) == fold and found[1].lower() != "validation"
        }
        if not splits:
            raise UserError(f"{path}: has no lists for fold {fold}")
    folder = path.parent if path.is_file() else path
    while LIST_FOLDER.fullmatch(folder.resolve().name):  # the images lie beside it
        folder = Path(os.path.normpath(folder / ".."))
    places = {os.path.basename(file.path): file for file in walk(str(folder))}
    items = [
        Item(
            picture(places.get(name) or File(str(folder / name))),
            label,
            patient_in_name(name),
            split,
        )
        for table, split in splits.items()
        for name, label in tables[table]
    ]
    return Dataset("COVID-CTset", items, hu_offset=HU_OFFSET)


def _list_folders(path: Path) -> Iterator[Path]:
    """`CSV/`, or Kaggle's `Labels&Detailes/`, which may lie inside a folder of the set's name."""
    for each in sorted(path.iterdir()):
        if (LIST_FOLDER.fullmatch(each.name) or "ctset" in each.name.lower()) and each.is_dir():
            yield each
            yield from _list_folders(each)


def _rows(path: Path) -> list[tuple[str, str]]:
    table = read_table(path, COLUMNS, required=tuple(COLUMNS))
    rows = [row for _, row in table.rows()] if table else []
    if not all(SLICE_NAME.fullmatch(row["name"]) and row["label"] for row in rows):
        return []
    return [(row["name"], row["label"]) for row in rows]
