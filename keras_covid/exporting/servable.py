"""One version of a model, answering its signatures."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_covid.errors import UserError
from keras_covid.exporting import unpacking
from keras_covid.exporting.warm_up import read_warm_up
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.opening import open_classifier
from keras_covid.runtimes.saved_model import SavedModelClassifier
from keras_covid.runtimes.signatures import Arrays

INPUTS = {**unpacking.SPECS, "serving_default": (unpacking.IMAGES,)}  # of those that only classify


class Servable:
    """The SavedModel answers, unless the export has a faster runtime to classify with."""

    def __init__(self, folder: Path) -> None:
        self.classifier = own = open_classifier(folder)
        self.saved_model = (
            own if isinstance(own, SavedModelClassifier) else SavedModelClassifier(folder)
        )
        self.runtime, self.signatures = own.runtime, self.saved_model.signatures

    def call(self, signature: str, inputs: Arrays) -> Arrays:
        if self.classifier is not self.saved_model and signature in INPUTS:
            return {"probabilities": self.classifier.classify_batch(_read(signature, inputs))}
        outputs = self.saved_model.call(signature, inputs)
        if signature == "describe":
            outputs["runtime"] = np.full(len(inputs["rows"]), self.runtime.encode(), object)
        return outputs


def warmed(folder: Path) -> Servable:
    """Raises anything at all if the version is broken."""
    model = Servable(folder)
    for signature, inputs in read_warm_up(folder):
        if signature.startswith(("gradcam", "scan")):  # seldom called, and slow to optimise
            continue
        if not np.isfinite(model.call(signature, inputs).get("probabilities", 0)).all():
            raise UserError("its probabilities are not finite")
    return model


def _read(signature: str, inputs: Arrays) -> list[Slice]:
    """Checked and decoded by the same graph code as in the SavedModel."""
    for spec in INPUTS[signature]:
        if not spec.shape.is_compatible_with(inputs[spec.name].shape):
            raise ValueError(f"{spec.name} must have the shape {spec.shape}")
    rows = zip(*(inputs[spec.name] for spec in INPUTS[signature]), strict=True)
    return [Slice.of_windowed(_row_reader(signature)(*map(tf.constant, r)).numpy()) for r in rows]


@cache
def _row_reader(signature: str) -> Callable[..., tf.Tensor]:
    def read(*row: tf.Tensor) -> tf.Tensor:
        if signature in unpacking.SPECS:
            return unpacking.unpack(signature, *row)
        return unpacking.checked_images(row[0][None])[0, ..., 0]

    specs = [tf.TensorSpec(spec.shape[1:], spec.dtype) for spec in INPUTS[signature]]
    return tf.function(read, autograph=False).get_concrete_function(*specs)
