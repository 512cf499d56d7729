"""The stored preprocessing layers, compiled to run on their own."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from keras_covid.data.cache import Preprocess
from keras_covid.layers.preprocessing import BodyCrop, LungShare


def compile_preprocess(size: int) -> Preprocess:
    crop = _compiled(BodyCrop(size), None)
    return Preprocess(size, lambda images: crop(images)[..., 0], _compiled(LungShare(), size))


def _compiled(layer: keras.Layer, side: int | None) -> Callable[[np.ndarray], np.ndarray]:
    spec = tf.TensorSpec((None, side, side, 1))
    graph = tf.function(layer, autograph=False).get_concrete_function(spec)

    def run(images: np.ndarray) -> np.ndarray:
        with tf.device("CPU"):
            return graph(tf.constant(images[..., None])).numpy()

    return run
