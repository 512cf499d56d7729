"""iCTCF: `Patient N/CT/*.jpg`, with a table of each patient's finding and affected slices."""

import re
from pathlib import Path

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import Dataset, Item
from keras_covid.data.layouts.tables import read_table, tables_in
from keras_covid.errors import UserError
from keras_covid.imaging.files import PICTURE_SUFFIXES, walk
from keras_covid.imaging.reader import picture
from keras_covid.imaging.scan import LeftOut

COLUMNS = {
    "patient": ("pid", "patient", "patientid"),
    "slices": ("sliceindices",),
    "label": ("finding", "label"),
}


def read(path: Path, config: DataConfig) -> Dataset | None:
    folder = path.parent if path.is_file() else path
    if not any(folder.glob("Patient */CT")):
        return None
    for table in tables_in(path):
        if (rows := read_table(table, COLUMNS, required=tuple(COLUMNS))) is not None:
            break
    else:
        return None
    items, left_out = [], []
    for number, row in rows:
        scan = folder / row["patient"] / "CT"
        files = sorted(f for f in walk(str(scan)) if f.path.lower().endswith(PICTURE_SUFFIXES))
        ranges = _ranges(row["slices"], f"{table}, row {number}") or [range(len(files))]
        if not files or max(span.stop for span in ranges) > len(files):
            reason = f"has {len(files)} slices, but row {number} lists {row['slices'] or 'it'}"
            left_out.append(LeftOut(str(scan), reason, damaged=True))
            continue
        for index in sorted({index for span in ranges for index in span}):
            items.append(Item(picture(files[index]), row["label"], row["patient"]))
    return Dataset("iCTCF", items, left_out)


def _ranges(text: str, where: str) -> list[range]:
    """`25:26/29:37` lists inclusive ranges of the sorted files, from 0."""
    spans = [re.fullmatch(r"\s*(\d+)(?::(\d+))?\s*", part) for part in text.split("/") if text]
    if not all(spans):
        raise UserError(f"{where}: slice indices {text!r} do not read like 25:26/29:37")
    return [range(int(span[1]), int(span[2] or span[1]) + 1) for span in spans if span]
