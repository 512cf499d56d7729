"""A stored classifier's network, opened at the feature map of each of its branches."""

import math
from typing import Any

import keras
from keras import layers

from keras_covid.layers.attention import EncoderBlock
from keras_covid.layers.base import Tensor
from keras_covid.models.backbones import PREFIX, stage_name
from keras_covid.models.config import CNN_STAGES

# Branch: the layer that holds its map.
TAPS = {"cnn": "cnn_map", "transformer": "transformer_map"}
LEAST_SIDE = 7  # as at 224 px; in a coarser map each cell has seen the whole slice


def tapped(classifier: keras.Model) -> keras.Model:
    """From cropped slices to calibrated logits, on the classifier's own weights.

    The Transformer is tapped before its last encoder, after which only the class token counts.
    """
    names = {layer.name for layer in classifier.layers}
    stages = [name for n in range(1, CNN_STAGES + 1) if (name := stage_name(n)) in names]
    fine = [name for name in stages if classifier.get_layer(name).output.shape[1] >= LEAST_SIDE]
    last = [layer for layer in classifier.layers if isinstance(layer, EncoderBlock)][-1:]

    def call(layer: keras.Operation, *arguments: Any, **options: Any) -> Tensor:
        if layer.name in ("body_crop", "probabilities"):
            return arguments[0]
        if layer.name in fine[-1:]:
            return layers.Identity(name=TAPS["cnn"])(arguments[0])
        if layer in last:
            return layer(_through_grid(*arguments))
        return layer(*arguments, **options)

    size = classifier.get_layer("body_crop").size
    return keras.models.clone_model(
        classifier, keras.Input((size, size, 1)), lambda layer: layer, call
    )


def _through_grid(tokens: Tensor) -> Tensor:
    # All are named, since a name that Keras makes up may be taken in a model that was loaded.
    _, count, width = tokens.shape
    side = math.isqrt(count - 1)
    first = layers.Cropping1D((0, count - 1), name="tap_class_token")(tokens)
    patches = layers.Cropping1D((1, 0), name="tap_patches")(tokens)
    grid = layers.Reshape((side, side, width), name=TAPS["transformer"])(patches)
    patches = layers.Reshape((count - 1, width), name="tap_sequence")(grid)
    return layers.Concatenate(axis=1, name="tap_tokens")([first, patches])


def branches(network: keras.Model) -> dict[str, str]:
    """Those of `TAPS` that a tapped network has."""
    names = {layer.name for layer in network.layers}
    return {branch: name for branch, name in TAPS.items() if name in names}


def cornered(network: keras.Model, branch: str) -> bool:
    """Whether the branch's cells are centred on their squares' top left corners.

    Padded strides, as in ResNet and T2T-ViT, put them there; pooling and plain patches do not.
    """
    telling = {"cnn": f"{PREFIX}conv1", "transformer": "performer_1"}[branch]
    return any(layer.name == telling for layer in network.layers)
