"""A folder for each class, optionally inside `train/`, `val/` and `test/`."""

import os
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import SPLIT_NAMES, Dataset, Item, Split
from keras_covid.data.layouts import ctset
from keras_covid.data.patients import patient_in_name
from keras_covid.errors import UserError
from keras_covid.imaging.files import is_hidden, walk
from keras_covid.imaging.pictures import decode_pictures
from keras_covid.imaging.reader import sort_files
from keras_covid.imaging.scan import LeftOut

Placed = tuple[Item, tuple[str, ...]]  # with its path below its class's folder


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
    classes: dict[str, list[Placed]] = defaultdict(list)
    left_out = []
    for split, root in roots.items():
        for folder in _subfolders(root):
            found = sort_files(walk(str(folder)), config.stack)
            left_out += found.left_out
            classes[folder.name.casefold()] += [
                (
                    Item(source, folder.name, split=split),
                    Path(source.files[0].name).relative_to(folder).parts,
                )
                for source in found.sources
            ]
    items = []
    for placed in classes.values():
        discs = {parts[0] for item, parts in placed if item.source.acquisition.tags}
        shared = _shared_levels(placed)
        for item, parts in placed:
            if parts[0] in discs and item.source.decode is decode_pictures:
                left_out.append(
                    LeftOut(item.source.name, "a picture beside DICOM, such as a viewer's")
                )
            else:
                item.patient = _patient(parts, shared)
                items.append(item)
    if not items and not left_out:
        return None
    from_ctset = all(ctset.SLICE_NAME.fullmatch(os.path.basename(i.source.name)) for i in items)
    return Dataset(layout, items, left_out, ctset.HU_OFFSET if from_ctset else None)


def _subfolders(path: Path) -> list[Path]:
    return sorted(each for each in path.iterdir() if each.is_dir() and not is_hidden(each.name))


def _shared_levels(placed: list[Placed]) -> int:
    """A folder that holds all of a class, as in `covid/images/`, tells no patient from another."""
    levels = zip(*(parts[:-1] for _, parts in placed if len(parts) > 1), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def _patient(parts: tuple[str, ...], shared: int) -> str:
    """A name that spells out a patient's number, or else the topmost folder."""
    *folders, name = parts
    named = (patient_in_name(each) for each in (name, *(f"{folder}." for folder in folders)))
    return next(filter(None, named), folders[shared].casefold() if len(folders) > shared else "")
