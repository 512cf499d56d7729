"""Recognises a data set from the way that its files are laid out."""

from dataclasses import replace
from pathlib import Path

from keras_covid.data.config import PHANTOM, DataConfig, parse_map
from keras_covid.data.dataset import Dataset
from keras_covid.data.layouts import class_folders, covidx, ctset, ictcf, manifest, mosmed
from keras_covid.data.patients import identify_from_headers
from keras_covid.data.phantom import phantom_folder
from keras_covid.errors import UserError

# From the most particular to the most general. Each returns None for a layout not its own.
READERS = (covidx.read, mosmed.read, ictcf.read, ctset.read, manifest.read, class_folders.read)


def open_dataset(config: DataConfig) -> Dataset:
    path = phantom_folder() if config.path == PHANTOM else Path(config.whole_path)
    if not path.exists():
        raise UserError(f"{config.path}: no such file or folder")
    readers = (manifest.read,) if config.columns else READERS
    dataset = next(filter(None, (read(path, config) for read in readers)), None)
    if dataset is None:
        raise UserError(
            f"{config.path}: no data set recognised. Give an unpacked folder with a subfolder for "
            "each class, a .csv or .xlsx manifest, or COVIDx CT, COVID-CTset, MosMedData or iCTCF"
        )
    identify_from_headers(dataset.items)
    if config.map:
        dataset = dataset.mapped(parse_map(config.map))
    if dataset.layout == class_folders.LAYOUT:
        class_folders.require_classes(dataset, config)
    return dataset if config.hu_offset is None else replace(dataset, hu_offset=config.hu_offset)
