"""The stored body crop, compiled by TensorFlow to run on its own."""

from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf

from keras_covid.data.cache import Preprocess
from keras_covid.layers.preprocessing import BodyCrop


def crop_slices(images: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Windowed (slices, rows, columns) as (slices, size, size, 1), and where each was cut."""
    with tf.device("CPU"):
        crops, boxes = _compiled(size)(tf.constant(images[..., None]))
    return crops.numpy(), boxes.numpy()


def crop_slice(image: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    crops, boxes = crop_slices(image[None], size)
    return crops[0], boxes[0]


def cache_preprocess(size: int) -> Preprocess:
    _compiled(size)  # before the cache's threads would each trace it
    return Preprocess(size, lambda images: crop_slices(images, size)[0][..., 0])


@cache
def _compiled(size: int) -> Any:
    function = tf.function(BodyCrop(size).with_boxes, autograph=False)
    return function.get_concrete_function(tf.TensorSpec((None, None, None, 1)))
