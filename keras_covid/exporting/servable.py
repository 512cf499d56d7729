"""One version of a model, answering its signatures."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_covid.exporting import unpacking
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.opening import open_classifier
from keras_covid.runtimes.saved_model import SavedModelClassifier
from keras_covid.runtimes.signatures import Arrays


class Servable:
    """The SavedModel answers, unless the export has a faster runtime to classify with."""

    def __init__(self, folder: Path) -> None:
        self._classifier = own = open_classifier(folder)
        self._saved = own if isinstance(own, SavedModelClassifier) else SavedModelClassifier(folder)
        self.runtime, self.signatures = own.runtime, self._saved.signatures

    def call(self, signature: str, inputs: Arrays) -> Arrays:
        if self._classifier is not self._saved and signature in ROW_READERS:
            return {"probabilities": self._classifier.classify_batch(_read(signature, inputs))}
        outputs = self._saved.call(signature, inputs)
        if signature == "describe":
            outputs["runtime"] = np.full(len(inputs["rows"]), self.runtime.encode(), object)
        return outputs


def _read(signature: str, inputs: Arrays) -> list[Slice]:
    """Checked and decoded by the same graph code as in the SavedModel."""
    specs = unpacking.SPECS.get(signature, (unpacking.IMAGES,))
    for spec in specs:
        if not spec.shape.is_compatible_with(inputs[spec.name].shape):
            raise ValueError(f"{spec.name} must have the shape {spec.shape}")
    rows = zip(*(inputs[spec.name] for spec in specs), strict=True)
    return [Slice.of_windowed(ROW_READERS[signature](*map(tf.constant, r)).numpy()) for r in rows]


def _reader(function: Callable[..., tf.Tensor], *specs: tf.TensorSpec) -> Callable[..., tf.Tensor]:
    rows = [tf.TensorSpec(spec.shape[1:], spec.dtype) for spec in specs]
    return tf.function(function, autograph=False).get_concrete_function(*rows)


ROW_READERS = {
    form: _reader(partial(unpacking.unpack, form), *specs)
    for form, specs in unpacking.SPECS.items()
} | {
    "serving_default": _reader(
        lambda image: unpacking.checked_images(image[None])[0, ..., 0], unpacking.IMAGES
    )
}
