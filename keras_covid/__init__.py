"""CNN + Transformer classifiers for chest CT. Research software, not a medical device."""

import importlib
from typing import TYPE_CHECKING, Any

from keras_covid.errors import UserError

if TYPE_CHECKING:
    from keras_covid.imaging.reader import read_scans
    from keras_covid.inference.predictor import load
    from keras_covid.lungs.finder import find_lungs
    from keras_covid.models.build import build_model
    from keras_covid.studies.hypermodel import CTHyperModel

__all__ = ["CTHyperModel", "UserError", "build_model", "find_lungs", "load", "read_scans"]

# Imported on first use, so that `--help` and `read_scans` do not wait for TensorFlow.
_MODULES = {
    "CTHyperModel": "keras_covid.studies.hypermodel",
    "build_model": "keras_covid.models.build",
    "find_lungs": "keras_covid.lungs.finder",
    "load": "keras_covid.inference.predictor",
    "read_scans": "keras_covid.imaging.reader",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)
