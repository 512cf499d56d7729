"""From a config to a Keras functional model."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
from keras import layers

from keras_covid.layers.base import Tensor
from keras_covid.layers.preprocessing import BodyCrop, TissueWhite
from keras_covid.models import branches
from keras_covid.models.backbones import standardised
from keras_covid.models.branches import Parts
from keras_covid.models.config import (
    CNNConfig,
    FCFConfig,
    NetworkConfig,
    T2TConfig,
    TransCNNConfig,
    ViTConfig,
    network_config,
)
from keras_covid.models.fcf import fcf
from keras_covid.models.pretrained import load_backbone
from keras_covid.models.trans_cnn import trans_cnn


def build_model(
    name: str = "fcf_res",
    weights: str | os.PathLike[str] | None = "imagenet",
    *,
    training_heads: bool = False,
    **options: Any,
) -> keras.Model:
    """The network `name`, by default at its paper's image size and class count.

    It takes (batch, size, size, 1) slices in 0..1 and returns probabilities. With
    `training_heads` it returns a dictionary of logits instead, FCF-Net's auxiliary ones included.
    `weights` are the CNN's: "imagenet", None, or the path of a timm safetensors file.
    """
    config = network_config(name, weights=os.fspath(weights or "none"), **options)
    network = build_network(config)
    if training_heads:
        return network
    return keras.Model(network.input, _probabilities(network.output["logits"]), name=name)


def build_network(config: NetworkConfig, load_weights: bool = True) -> keras.Model:
    """The model that is trained: cropped slices in, a dictionary of logits out."""
    images = keras.Input((config.image_size, config.image_size, 1), name="images")
    network = keras.Model(images, _parts(images, config).heads, name=config.name)
    if load_weights and isinstance(config, CNNConfig) and config.weights != "none":
        load_backbone(network, config)
    return network


def build_trained(
    config: NetworkConfig, temperature: float, weights: Mapping[str, np.ndarray]
) -> keras.Model:
    """From cropped slices to a dictionary of named outputs, in float32.

    `logits` are calibrated, and `features` are what they are read from. `cnn_map` and
    `transformer_map` are the branches' grids. The others are the inputs of attention layers.
    """
    with dtype_policy("float32"):
        crops = keras.Input((config.image_size, config.image_size, 1), name="images")
        parts = _parts(crops, config, with_token_grid=True)
        outputs = parts.inner | {"logits": _calibrated(parts, temperature)}
        return _assigned(keras.Model(crops, outputs, name=config.name), weights)


def build_stored(
    config: NetworkConfig, temperature: float, weights: Mapping[str, np.ndarray]
) -> keras.Model:
    """A run's `model.keras`: windowed slices of any size in, probabilities out, in float32."""
    with dtype_policy("float32"):
        images = keras.Input((None, None, 1), name="images")
        parts = _parts(BodyCrop(config.image_size, name="body_crop")(images), config)
        probabilities = _probabilities(_calibrated(parts, temperature))
        return _assigned(keras.Model(images, probabilities, name=config.name), weights)


def weights_by_path(model: keras.Model) -> dict[str, np.ndarray]:
    return {weight.path: weight.numpy() for weight in model.weights}


@contextmanager
def dtype_policy(name: str) -> Iterator[None]:
    """Layers made inside compute in this precision."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(name)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def _probabilities(logits: Tensor) -> Tensor:
    return layers.Softmax(dtype="float32", name="probabilities")(logits)


def _calibrated(parts: Parts, temperature: float) -> Tensor:
    return layers.Rescaling(1 / temperature, name="temperature")(parts.heads["logits"])


def _assigned(model: keras.Model, weights: Mapping[str, np.ndarray]) -> keras.Model:
    for weight in model.weights:
        weight.assign(weights[weight.path])
    return model


def _parts(images: Tensor, config: NetworkConfig, with_token_grid: bool = False) -> Parts:
    if config.tissue_white:
        images = TissueWhite(name="tissue_white")(images)
    images, parts = standardised(images), Parts(with_token_grid)
    match config:
        case FCFConfig():
            fcf(images, config, parts)
        case TransCNNConfig():
            trans_cnn(images, config, parts)
        case CNNConfig():
            parts.head(branches.cnn_features(images, config, parts), config.num_classes)
        case T2TConfig():
            parts.head(branches.t2t_features(images, config, parts), config.num_classes)
        case ViTConfig():
            parts.head(branches.vit_features(images, config, parts), config.num_classes)
    return parts
