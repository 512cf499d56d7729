"""A model's weights by name, so that they can move between the forms that it is built in."""

from collections.abc import Mapping
from typing import TypeVar

import keras
import numpy as np

from keras_covid.models.foreign import ForeignBackbone
from keras_covid.models.lung_crop import LungCrop

Weights = Mapping[str, np.ndarray]
Built = TypeVar("Built", bound=keras.Layer)


def named_weights(layer: keras.Layer, nested: bool = False) -> dict[str, keras.Variable]:
    """A nested model's have its name in front, since an ensemble's members are alike."""
    if isinstance(layer, LungCrop):
        return named_weights(layer.finder, nested=True)
    if isinstance(layer, ForeignBackbone):  # its own names need not differ, or stay the same
        return {f"{layer.name}/{number}": each for number, each in enumerate(layer.weights)}
    if not isinstance(layer, keras.Model):
        return {each.path[each.path.find(f"{layer.name}/") :]: each for each in layer.weights}
    prefix = f"{layer.name}/" * nested
    inner = (named_weights(each, nested=True) for each in layer.layers)
    return {prefix + name: weight for each in inner for name, weight in each.items()}


def weights_by_path(layer: keras.Layer) -> dict[str, np.ndarray]:
    return {name: weight.numpy() for name, weight in named_weights(layer).items()}


def assigned(layer: Built, weights: Weights) -> Built:
    for name, weight in named_weights(layer).items():
        weight.assign(weights[name])
    return layer
