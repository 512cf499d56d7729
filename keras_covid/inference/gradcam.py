"""Grad-CAM as a graph that can be exported, and how the branches' maps make one."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from keras_covid.inference.taps import branches, cornered
from keras_covid.layers.base import Tensor
from keras_covid.layers.geometry import resample

MAP_SIZE = 64


def evidence(logits: Tensor, targets: Tensor) -> Tensor:
    """Each target's logit above the mean of all, since what raises all alike decides nothing."""
    return tf.gather(logits, targets, batch_dims=1) - tf.reduce_mean(logits, axis=1)


def strength(maps: Tensor) -> Tensor:
    """The peak of each raw Grad-CAM map in logits per image, which grids of any size share."""
    return tf.reduce_max(maps, axis=(1, 2), keepdims=True) * maps.shape[1] * maps.shape[2]


def spread(maps: Tensor, cornered: bool = False) -> Tensor:
    """(batch, side, side) at MAP_SIZE, each from 0 to 1 unless it is flat."""
    side, box = maps.shape[1], None
    if cornered:  # half a cell up and left, with the last cells repeated to fill the gap
        maps = tf.pad(maps, ((0, 0), (0, 1), (0, 1)), "SYMMETRIC")
        box = tf.constant([[0.5, 0.5, side + 0.5, side + 0.5]]) / (side + 1)
    smooth = tf.nn.relu(resample(maps, MAP_SIZE, box, cubic=True))
    smooth -= tf.reduce_min(smooth, axis=(1, 2), keepdims=True)
    return tf.math.divide_no_nan(smooth, tf.reduce_max(smooth, axis=(1, 2), keepdims=True))


def combine(maps: Sequence[Tensor], strengths: Sequence[Tensor]) -> Tensor:
    """Of spread maps. A branch that hardly moves the decision hardly shows."""
    return spread(sum(each * by for each, by in zip(maps, strengths, strict=True)))


def gradcam(network: keras.Model, crops: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """The logits and the combined maps. A target of -1 means the likeliest class."""
    taps = [network.get_layer(name).output for name in branches(network).values()]
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(crops)
        logits, *features = keras.Model(network.input, [network.output, *taps])(crops)
        likeliest = tf.argmax(logits, axis=1, output_type=tf.int32)
        scores = evidence(logits, tf.where(targets < 0, likeliest, targets))
    maps = [
        tf.nn.relu(tf.reduce_sum(each * tf.reduce_mean(gradient, (1, 2), keepdims=True), axis=3))
        for each, gradient in zip(features, tape.gradient(scores, features), strict=True)
    ]
    wide = [spread(m, cornered(network, b)) for m, b in zip(maps, branches(network), strict=True)]
    return logits, combine(wide, [strength(each) for each in maps])
