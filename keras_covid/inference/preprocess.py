"""The stored preprocessing layers, compiled to run on their own."""

from collections.abc import Callable
from functools import cache

import keras
import numpy as np
import tensorflow as tf

from keras_covid.data.cache import Preprocess
from keras_covid.layers.preprocessing import BodyCrop, LungShare, anatomy, body_boxes
from keras_covid.layers.window import windowed_chunks

_anatomy = tf.function(anatomy, input_signature=[tf.TensorSpec((None, None))], autograph=False)


@cache
def compile_preprocess(size: int) -> Preprocess:
    crop = _compiled(BodyCrop(size), None)
    return Preprocess(size, lambda images: crop(images)[..., 0], _compiled(LungShare(), size))


def lung_shares(pixels: np.ndarray, hounsfield: bool, size: int) -> np.ndarray:
    """Of each of a scan's slices, as the training cache has them for this image size."""
    preprocess = compile_preprocess(size)
    crops = (preprocess.crop(images) for _, images in windowed_chunks(pixels, hounsfield))
    return np.concatenate([preprocess.lung_share(each) for each in crops])


def slice_anatomy(image: np.ndarray) -> list[np.ndarray]:
    return [each.numpy() for each in _anatomy(image)]


def body_box(image: np.ndarray) -> np.ndarray:
    """Where a windowed slice is cropped: (top, left, bottom, right) as shares of it."""
    return body_boxes(image[None])[0].numpy()


def _compiled(layer: keras.Layer, side: int | None) -> Callable[[np.ndarray], np.ndarray]:
    spec = tf.TensorSpec((None, side, side, 1))
    graph = tf.function(layer, autograph=False).get_concrete_function(spec)

    def run(images: np.ndarray) -> np.ndarray:
        with tf.device("CPU"):
            return graph(tf.constant(images[..., None])).numpy()

    return run
