"""COVIDx CT, all versions: `train_COVIDx_CT-2A.txt` and its fellows beside `2A_images/`."""

import re
from collections.abc import Iterator
from pathlib import Path

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import COVIDX_CLASSES, SPLIT_NAMES, Dataset, Item, Split
from keras_covid.data.layouts.tables import text_lines
from keras_covid.data.path_ids import patient_in_name
from keras_covid.data.patients import person_ties
from keras_covid.errors import UserError
from keras_covid.imaging.files import PICTURE_SUFFIXES, File
from keras_covid.imaging.reader import picture

LIST_NAME = re.compile(r"(train|val|test)_covidx[-_]ct-?(\w*)\.txt", re.IGNORECASE)
SEPARATORS = r"[\s,;|\"]+"
ROW = re.compile(
    rf"(.+?(?:{'|'.join(map(re.escape, PICTURE_SUFFIXES))}))(?:{SEPARATORS}(.*))?", re.IGNORECASE
)


def read(path: Path, config: DataConfig) -> Dataset | None:
    """`path` is the folder, or any one list of the version that is wanted."""
    chosen = LIST_NAME.fullmatch(path.name)
    if path.is_file() and not chosen:
        return None
    folder = path.parent if path.is_file() else path
    lists = {file: found for file in folder.iterdir() if (found := LIST_NAME.fullmatch(file.name))}
    versions = sorted({found[2].upper() for found in ([chosen] if chosen else lists.values())})
    if not versions:
        return None
    if len(versions) > 1:
        raise UserError(
            f"{path}: holds COVIDx CT {' and '.join(versions)}; give one's train list as --data"
        )
    images = _image_folders(folder, versions[0])
    items = [
        item
        for file, found in sorted(lists.items())
        if found[2].upper() == versions[0]
        for item in _read_list(file, SPLIT_NAMES[found[1].lower()], images)
    ]
    return Dataset("COVIDx CT", items)


def _image_folders(folder: Path, version: str) -> list[Path]:
    """A B version adds a folder of images to its A version's."""
    subfolders = {each.name.lower(): each for each in sorted(folder.iterdir()) if each.is_dir()}
    names = dict.fromkeys((f"{version[:1]}a_images", f"{version.lower()}_images", "images"))
    own = [subfolders[name] for name in names if name in subfolders]
    return own or [each for name, each in subfolders.items() if "images" in name] or [folder]


def _read_list(path: Path, split: Split, folders: list[Path]) -> Iterator[Item]:
    started = False
    for number, line in enumerate(text_lines(path), start=1):
        line = line.strip().strip(',;|"').strip()
        row = ROW.fullmatch(line)
        if not line or line.startswith("#") or (not row and not started):  # blanks and titles
            continue
        started = True
        fields = re.split(SEPARATORS, row[2] or "") if row else []
        if (
            not row
            or len(fields) not in (1, 5)
            or not all(re.fullmatch(r"\d+(\.0*)?", f) for f in fields)
        ):
            raise UserError(f"{path}, line {number}: expected 'name class xmin ymin xmax ymax'")
        label, *box = (int(float(field)) for field in fields)
        if label >= len(COVIDX_CLASSES):
            raise UserError(f"{path}, line {number}: class {label} is not 0, 1 or 2")
        if box and (box[0] >= box[2] or box[1] >= box[3]):
            raise UserError(f"{path}, line {number}: the box is empty")
        holder = next((each for each in folders[1:] if (each / row[1]).exists()), folders[0])
        patient = patient_in_name(row[1])
        yield Item(
            picture(File(f"{holder}/{row[1]}")),
            COVIDX_CLASSES[label],
            patient,
            split,
            (box[0], box[1], box[2], box[3]) if box else None,
            ties=person_ties(patient),
        )
    if not started and path.stat().st_size > 2:
        raise UserError(f"{path}: no line reads 'name class xmin ymin xmax ymax'")
