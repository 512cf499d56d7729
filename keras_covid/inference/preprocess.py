"""The stored preprocessing layers, compiled to run on their own."""

import numpy as np
import tensorflow as tf

from keras_covid.data.cache import Preprocess
from keras_covid.layers.preprocessing import BodyCrop, LungShare


def compile_preprocess(size: int) -> Preprocess:
    crop, lung_share = BodyCrop(size), LungShare()

    def graph(images: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        cropped = crop(images[..., None])
        return cropped[..., 0], lung_share(cropped)

    compiled = tf.function(graph, autograph=False).get_concrete_function(tf.TensorSpec((None,) * 3))

    def run(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with tf.device("CPU"):
            cropped, shares = compiled(tf.constant(images))
        return cropped.numpy(), shares.numpy()

    return Preprocess(size, run)
