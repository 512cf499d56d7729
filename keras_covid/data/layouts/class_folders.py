"""A folder for each class, optionally inside `train/`, `val/` and `test/`."""

import os
from collections import defaultdict
from pathlib import Path

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import SPLIT_NAMES, Dataset, Item, Split
from keras_covid.data.layouts import ctset
from keras_covid.data.path_ids import Placed, identify_from_paths
from keras_covid.errors import UserError
from keras_covid.imaging.files import is_hidden, walk
from keras_covid.imaging.pictures import decode_pictures
from keras_covid.imaging.reader import sort_files
from keras_covid.imaging.scan import LeftOut

LAYOUT = "class folders"
MOST_UNCHECKED_CLASSES = 10


def read(path: Path, config: DataConfig) -> Dataset | None:
    if path.is_file():
        return None
    folders = subfolders(path)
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
    classes = {split: subfolders(root) for split, root in (roots or {None: path}).items()}
    return read_classes(LAYOUT, classes, config)


def read_classes(
    layout: str, folders: dict[Split | None, list[Path]], config: DataConfig
) -> Dataset | None:
    classes: dict[str, list[Placed]] = defaultdict(list)
    left_out = []
    for split, own in folders.items():
        for folder in own:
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
        identify_from_paths(placed, config.patient_rule, folders_are_patients=True)
        for item, parts in placed:
            if parts[0] in discs and item.source.decode is decode_pictures:
                left_out.append(
                    LeftOut(item.source.name, "a picture beside DICOM, such as a viewer's")
                )
            else:
                items.append(item)
    if not items and not left_out:
        return None
    from_ctset = all(ctset.SLICE_NAME.fullmatch(os.path.basename(i.source.name)) for i in items)
    offset, folder_rule = ctset.HU_OFFSET if from_ctset else None, "its folder"
    return Dataset(layout, items, left_out, offset, label_rule=folder_rule, split_rule=folder_rule)


def require_classes(dataset: Dataset, config: DataConfig) -> None:
    """Class names go into reports and exports, so patients' folders must not pass for classes."""
    people = {item.source.acquisition.patient or item.patient for item in dataset.items}
    by_path = {item.patient for item in dataset.items}
    count = len(dataset.classes)
    # An anonymiser's one ID for all says nothing.
    few = len(people if len(people) > 1 else by_path) < 2 * count
    if count > MOST_UNCHECKED_CLASSES and ("" in by_path or few):
        raise UserError(
            f"{config.path}: its {count} folders look like patients, not classes; give the folder "
            "above it, or a table with each one's label as --labels"
        )


def subfolders(path: Path) -> list[Path]:
    return sorted(each for each in path.iterdir() if each.is_dir() and not is_hidden(each.name))
