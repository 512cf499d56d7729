"""A folder for each class, optionally inside `train/`, `val/` and `test/`."""

import os
from itertools import takewhile
from pathlib import Path

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import SPLIT_NAMES, Dataset, Item, Split
from keras_covid.data.layouts import ctset
from keras_covid.data.patients import SOURCE_NAMES, patient_in_name
from keras_covid.errors import UserError
from keras_covid.imaging.files import is_hidden, walk
from keras_covid.imaging.reader import sort_files
from keras_covid.imaging.scan import ScanSource


def read(path: Path, config: DataConfig) -> Dataset | None:
    if path.is_file():
        return None
    folders = _subfolders(path)
    # An archive often unpacks into one folder that holds the classes.
    wrapped = len(folders) == 1 and folders[0].name.lower() not in SPLIT_NAMES
    if wrapped and (inner := read(folders[0], config)) and len(inner.classes) > 1:
        return inner
    roots: dict[Split | None, Path] = {
        SPLIT_NAMES[each.name.lower()]: each for each in folders if each.name.lower() in SPLIT_NAMES
    }
    if roots and len(roots) < len(folders):
        names = ", ".join(each.name for each in folders)
        raise UserError(f"{path}: mixes folders of splits with others ({names})")
    return read_classes("class folders", roots or {None: path}, config)


def read_classes(
    layout: str, roots: dict[Split | None, Path], config: DataConfig
) -> Dataset | None:
    items, left_out = [], []
    for split, root in roots.items():
        for folder in _subfolders(root):
            found = sort_files(walk(str(folder)), config.stack)
            left_out += found.left_out
            items += [
                Item(source, folder.name, patient, split)
                for source, patient in zip(
                    found.sources, _patients(found.sources, folder), strict=True
                )
            ]
    if not items and not left_out:
        return None
    from_ctset = all(ctset.SLICE_NAME.fullmatch(os.path.basename(i.source.name)) for i in items)
    return Dataset(layout, items, left_out, ctset.HU_OFFSET if from_ctset else None)


def _subfolders(path: Path) -> list[Path]:
    return sorted(each for each in path.iterdir() if each.is_dir() and not is_hidden(each.name))


def _patients(sources: list[ScanSource], folder: Path) -> list[str]:
    """A public data set's file name says who it is, then the folder, then any other file name."""
    paths = [Path(source.files[0].name).relative_to(folder).parts for source in sources]
    # A level that all share, as in `covid/images/`, tells no patient from another.
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    patients = []
    for *folders, name in paths:
        named = patient_in_name(name)
        if not SOURCE_NAMES.match(name) and len(folders) > shared:
            named = folders[shared].casefold()
        patients.append(named or (patient_in_name(f"{folders[-1]}.") if folders else ""))
    return patients
