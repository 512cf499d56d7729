"""MosMedData: `studies/CT-0/study_0001.nii.gz`, a label for each volume."""

from pathlib import Path

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import Dataset
from keras_covid.data.layouts.class_folders import read_classes, subfolders


def read(path: Path, config: DataConfig) -> Dataset | None:
    """Only `studies/` is read: the `masks/` beside it would pass for a class."""
    for studies in (path, path / "studies", *path.glob("COVID19_*/studies")):
        if any(studies.glob("CT-[0-4]/study_*.nii*")):
            return read_classes("MosMedData", {None: subfolders(studies)}, config)
    return None
