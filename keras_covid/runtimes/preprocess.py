"""A model's crop and the lung finder, compiled by TensorFlow to run on their own."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from keras_covid.backend import at_least_two
from keras_covid.data.cache import Preprocess
from keras_covid.lungs.finder import SHIPPED, Network
from keras_covid.models.build import Crop, dtype_policy, new_crop
from keras_covid.models.config import NetworkConfig
from keras_covid.models.lung_finder import load_lung_finder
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
    network = finder_network(finder) if tf.config.get_visible_devices("GPU") else None
    return Preprocess(config.input_shape, lambda images: crop(images)[0], network)


def finder_network(finder: str | None = None) -> Network:
    """On a CPU, OpenVINO's is the faster."""

    @once
    def graph() -> Any:
        with dtype_policy("float32"):
            network = load_lung_finder(Path(finder or SHIPPED))
        function = tf.function(lambda images: network(images, training=False), autograph=False)
        return function.get_concrete_function(tf.TensorSpec(network.input.shape))

    def run(images: np.ndarray) -> list[np.ndarray]:
        found = graph()(tf.constant(images))
        return [found[name].numpy() for name in ("masks", "view")]

    return run


@cache
def _shipped(config: NetworkConfig) -> CompiledCrop:
    return CompiledCrop(new_crop(config))
