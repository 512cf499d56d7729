"""iCTCF: its labelled slices in `pCT/`, `nCT/` and `NiCT/`, or its patients with a table."""

import re
from pathlib import Path

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import UNINFORMATIVE, Dataset, Item
from keras_covid.data.layouts.class_folders import read_classes, subfolders
from keras_covid.data.layouts.columns import read_manifest
from keras_covid.data.layouts.tables import read_table, tables_in
from keras_covid.data.path_ids import FOLDER
from keras_covid.errors import UserError
from keras_covid.imaging.files import PICTURE_SUFFIXES, walk
from keras_covid.imaging.reader import picture
from keras_covid.imaging.scan import LeftOut

SLICE_CLASSES = ("pct", "nct", UNINFORMATIVE)  # positive, negative, and neither
BESIDE = re.compile(r"patient|preprocessed", re.IGNORECASE)
COLUMNS = {
    "patient": ("pid", "patient", "patientid"),
    "slices": ("sliceindices",),
    "label": ("finding", "label"),
}


def read(path: Path, config: DataConfig) -> Dataset | None:
    return (_labelled_slices(path, config) if path.is_dir() else None) or _patients(path)


def _labelled_slices(path: Path, config: DataConfig) -> Dataset | None:
    """The patients' folders beside these, and Kaggle's preprocessed copy, are not read."""
    inner = (each for each in subfolders(path) if re.search("original|ictcf", each.name, re.I))
    for root in (path, *inner):
        folders = [each for each in subfolders(root) if not BESIDE.match(each.name)]
        if len({each.name.lower() for each in folders} & set(SLICE_CLASSES)) > 1:
            listed = any(read_manifest(table, config) for table in tables_in(path))
            return None if listed else read_classes("iCTCF", {None: folders}, config)
    return None


def _patients(path: Path) -> Dataset | None:
    """`Patient N/CT/*.jpg`, with a table of each patient's finding and affected slices."""
    folder = path.parent if path.is_file() else path
    if not any(folder.glob("Patient */CT")):
        return None
    for table in tables_in(path):
        if content := read_table(table, COLUMNS, required=tuple(COLUMNS)):
            break
    else:
        return None
    items, left_out = [], []
    for number, row in content.rows():
        scan = folder / row["patient"] / "CT"
        files = sorted(f for f in walk(str(scan)) if f.path.lower().endswith(PICTURE_SUFFIXES))
        ranges = _ranges(row["slices"], f"{table}, row {number}") or [range(len(files))]
        if not files or max(span.stop for span in ranges) > len(files):
            reason = f"has {len(files)} slices, but row {number} lists {row['slices'] or 'it'}"
            left_out.append(LeftOut(str(scan), reason, damaged=True))
            continue
        for index in sorted({index for span in ranges for index in span}):
            items.append(
                Item(picture(files[index]), row["label"], row["patient"], patient_rule=FOLDER)
            )
    return Dataset("iCTCF", items, left_out)


def _ranges(text: str, where: str) -> list[range]:
    """`25:26/29:37` lists inclusive ranges of the sorted files, from 0."""
    spans = [re.fullmatch(r"\s*(\d+)(?::(\d+))?\s*", part) for part in text.split("/") if text]
    if not all(spans):
        raise UserError(f"{where}: slice indices {text!r} do not read like 25:26/29:37")
    return [range(int(span[1]), int(span[2] or span[1]) + 1) for span in spans if span]
