"""Recognises a data set from the way that its files are laid out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from keras_covid.data.config import PHANTOM, DataConfig, parse_map
from keras_covid.data.dataset import Dataset
from keras_covid.data.layouts import (
    class_folders,
    covidx,
    ctset,
    ictcf,
    manifest,
    mosmed,
    patient_table,
)
from keras_covid.data.layouts.tables import Table
from keras_covid.data.patients import identify_from_headers
from keras_covid.data.phantom import phantom_folder
from keras_covid.errors import UserError

# From the most particular to the most general. Each returns None for a layout not its own.
READERS = (covidx.read, mosmed.read, ictcf.read, ctset.read, manifest.read, class_folders.read)


def open_dataset(config: DataConfig) -> Dataset:
    path = phantom_folder() if config.path == PHANTOM else Path(config.whole_path)
    if not path.exists():
        raise UserError(f"{config.path}: no such file or folder")
    table = patient_table.read_patient_table(config) if config.labels else None
    dataset = _read(path, config, table)
    if dataset is None:
        if table:
            raise UserError(f"{config.labels}: {patient_table.NO_LABELS}")
        raise UserError(
            f"{config.path}: no data set recognised. Give an unpacked folder with a subfolder for "
            "each class, a .csv or .xlsx manifest, or COVIDx CT, COVID-CTset, MosMedData or iCTCF; "
            "or the patients' labels as --labels"
        )
    if table:
        dataset = patient_table.join(dataset, table, path if path.is_dir() else path.parent, config)
    identify_from_headers(dataset.items)
    if config.map:
        dataset = dataset.mapped(parse_map(config.map))
    if dataset.layout == class_folders.LAYOUT:
        class_folders.require_classes(dataset, config)
    return dataset if config.hu_offset is None else replace(dataset, hu_offset=config.hu_offset)


def _read(path: Path, config: DataConfig, table: Table | None) -> Dataset | None:
    readers: Sequence[Callable[[Path, DataConfig], Dataset | None]]
    if table is None:
        readers = (manifest.read,) if config.columns else READERS
    else:
        # The chosen columns are the table's. With labels of its own, it needs only the scans.
        config = config.model_copy(update={f"{name}_column": None for name in config.columns})
        readers = READERS
        if "label" in table.places and path.is_dir():
            readers = (*READERS[:-2], patient_table.unlabelled)
    return next(filter(None, (read(path, config) for read in readers)), None)
