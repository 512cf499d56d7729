"""Grad-CAM as a graph that can be exported, and how the branches' maps make one."""

from collections.abc import Mapping
from typing import NamedTuple

import keras
import tensorflow as tf

from keras_covid.layers.base import Tensor
from keras_covid.layers.geometry import resample
from keras_covid.models.config import CNNConfig, NetworkConfig, T2TConfig

MAP_SIZE = 64
BRANCHES = ("cnn", "transformer")


class GradCAM(NamedTuple):
    logits: Tensor
    branches: dict[str, Tensor]  # (batch, MAP_SIZE, MAP_SIZE), in 0..1
    strengths: dict[str, Tensor]  # each map's peak in logits per image, which any two grids share

    @property
    def combined(self) -> Tensor:
        return combine(self.branches, self.strengths)


def gradcam(network: keras.Model, config: NetworkConfig, crops: Tensor, targets: Tensor) -> GradCAM:
    """A target of -1 means the likeliest class."""
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(crops)
        outputs = network(crops)
        likeliest = tf.argmax(outputs["logits"], axis=1, output_type=tf.int32)
        scores = evidence(outputs["logits"], tf.where(targets < 0, likeliest, targets))
    # An ensemble has a map for each member.
    features = {n: [v for k, v in outputs.items() if k.startswith(f"{n}_map")] for n in BRANCHES}
    features = {name: maps for name, maps in features.items() if maps}
    found = GradCAM(outputs["logits"], {}, {})
    # In a graph, the tape would add the unused way back to the crops, which is slow to load.
    differentiate = tape.gradient if tf.executing_eagerly() else tf.gradients
    gradients = tf.nest.pack_sequence_as(features, differentiate(scores, tf.nest.flatten(features)))
    for name, maps in features.items():
        # Under lesion pooling a channel counts only where a lesion is, so each cell keeps its own
        # gradient, as in HiResCAM, and its place in the lesion map.
        by_cell = name == "cnn" and config.lungs
        weights = tf.concat(gradients[name], 3)
        weights = weights if by_cell else tf.reduce_mean(weights, (1, 2), keepdims=True)
        cells = tf.nn.relu(tf.reduce_sum(tf.concat(maps, 3) * weights, axis=3))
        found.branches[name] = spread(cells, corner_centred(config, name) and not by_cell)
        found.strengths[name] = tf.reduce_max(cells, (1, 2), keepdims=True) * cells.shape[1] ** 2
    return found


def evidence(logits: Tensor, targets: Tensor) -> Tensor:
    """Each target's logit above the mean of all, since what raises all alike decides nothing."""
    return tf.gather(logits, targets, batch_dims=1) - tf.reduce_mean(logits, axis=1)


def corner_centred(config: NetworkConfig, branch: str) -> bool:
    """Whether the branch's cells are centred on their squares' top left corners.

    Padded strides, as in ResNet and T2T-ViT, put them there; pooling and plain patches do not.
    """
    if branch == "cnn":
        return isinstance(config, CNNConfig) and config.cnn.startswith("resnet")
    return isinstance(config, T2TConfig) and not getattr(config, "transformer", None)


def spread(maps: Tensor, corner_centred: bool = False) -> Tensor:
    """(batch, side, side) at MAP_SIZE, each from 0 to 1 unless it is flat."""
    side, box = maps.shape[1], None
    if corner_centred:  # half a cell up and left, with the last cells repeated to fill the gap
        maps = tf.pad(maps, ((0, 0), (0, 1), (0, 1)), "SYMMETRIC")
        box = tf.constant([[0.5, 0.5, side + 0.5, side + 0.5]]) / (side + 1)
    smooth = tf.nn.relu(resample(maps, MAP_SIZE, box, cubic=True))
    smooth -= tf.reduce_min(smooth, axis=(1, 2), keepdims=True)
    return tf.math.divide_no_nan(smooth, tf.reduce_max(smooth, axis=(1, 2), keepdims=True))


def combine(maps: Mapping[str, Tensor], strengths: Mapping[str, Tensor]) -> Tensor:
    """Of spread maps. A branch that hardly moves the decision hardly shows."""
    return spread(sum(each * strengths[name] for name, each in maps.items()))
