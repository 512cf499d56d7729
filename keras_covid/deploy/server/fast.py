"""An export whose classifying signatures are answered by its fast model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_covid.inference import unpacking
from keras_covid.inference.fast import FastModel
from keras_covid.inference.runtime import in_parallel
from keras_covid.inference.stored import ExportedModel
from keras_covid.inference.wire import Arrays


class FastExport(ExportedModel):
    """Requests are checked and decoded by the same graph code as in the SavedModel."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        fast = FastModel(folder)
        self.graphs, self.runtime = fast.graphs, fast.runtime

    def call(self, signature: str, inputs: Arrays) -> Arrays:
        if signature == "describe":
            runtime = np.full(len(inputs["rows"]), self.runtime.encode(), object)
            return super().call(signature, inputs) | {"runtime": runtime}
        if signature not in ROW_READERS:
            return super().call(signature, inputs)
        read = ROW_READERS[signature]
        specs = unpacking.SPECS.get(signature, (unpacking.IMAGES,))
        for spec in specs:
            if not spec.shape.is_compatible_with(inputs[spec.name].shape):
                raise ValueError(f"{spec.name} must have the shape {spec.shape}")
        # All are read first, so that a bad row fails its batch before any is classified.
        rows = zip(*(inputs[spec.name] for spec in specs), strict=True)
        images = [read(*map(tf.constant, row)).numpy() for row in rows]
        return {"probabilities": np.array(in_parallel(self.graphs.classify, images))}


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
