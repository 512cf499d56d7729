"""CNN + Transformer classifiers for chest CT. Research software, not a medical device."""

import importlib
from typing import TYPE_CHECKING, Any

from keras_covid.errors import UserError

if TYPE_CHECKING:
    from keras_covid.api.datasets import load_dataset, save_run
    from keras_covid.api.model import Model, load
    from keras_covid.api.training import cross_validate, fit
    from keras_covid.imaging.reader import read_scans
    from keras_covid.lungs.finder import find_lungs
    from keras_covid.models.build import build_model
    from keras_covid.studies.hypermodel import CTHyperModel

__version__ = "0.2.0"
__all__ = [
    "CTHyperModel", "Model", "UserError", "build_model", "cross_validate", "find_lungs", "fit",
    "load", "load_dataset", "read_scans", "save_run",
]  # fmt: skip

# Imported on first use, so that `--help` and `read_scans` do not wait for TensorFlow.
_MODULES = {
    "CTHyperModel": "keras_covid.studies.hypermodel",
    "Model": "keras_covid.api.model",
    "build_model": "keras_covid.models.build",
    "cross_validate": "keras_covid.api.training",
    "find_lungs": "keras_covid.lungs.finder",
    "fit": "keras_covid.api.training",
    "load": "keras_covid.api.model",
    "load_dataset": "keras_covid.api.datasets",
    "read_scans": "keras_covid.imaging.reader",
    "save_run": "keras_covid.api.datasets",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
