"""A model's crop, compiled by TensorFlow to run on its own."""

from functools import cache

import numpy as np
import tensorflow as tf

from keras_covid.backend import at_least_two
from keras_covid.data.cache import Preprocess
from keras_covid.models.build import Crop, new_crop
from keras_covid.models.config import NetworkConfig
from keras_covid.threads import once


class CompiledCrop:
    def __init__(self, layer: Crop) -> None:
        self.layer = layer
        function = tf.function(layer.with_boxes, autograph=False)
        self._graph = once(
            lambda: function.get_concrete_function(tf.TensorSpec((None, None, None, 1)))
        )

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Windowed (slices, rows, columns) as a network's input, and where each was cut."""
        given = at_least_two(images) if self.layer.weights else images
        crops, boxes = self._graph()(tf.constant(given[..., None]))
        return crops.numpy()[: len(images)], boxes.numpy()[: len(images)]

    def one(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        crops, boxes = self(image[None])
        return crops[0], boxes[0]


def first_crop(config: NetworkConfig, finder: str | None = None) -> CompiledCrop:
    """That of a model that is about to be trained."""
    plain = NetworkConfig(name="", image_size=config.image_size, lungs=config.lungs)
    return CompiledCrop(new_crop(plain, finder)) if finder else _shipped(plain)


def cache_preprocess(config: NetworkConfig, finder: str | None = None) -> Preprocess:
    crop = first_crop(config, finder)
    return Preprocess(config.input_shape, lambda images: crop(images)[0])


@cache
def _shipped(config: NetworkConfig) -> CompiledCrop:
    return CompiledCrop(new_crop(config))
