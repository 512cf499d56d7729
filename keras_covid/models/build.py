"""From a config to a Keras functional model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras
from keras import layers

from keras_covid.layers.base import Tensor
from keras_covid.layers.preprocessing import BodyCrop, TissueWhite
from keras_covid.models import branches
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

# ImageNet's statistics, averaged over the three colours.
GREY_MEAN = 0.449
GREY_STD = 0.226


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
    network = keras.Model(images, _logits(images, config), name=config.name)
    if load_weights and isinstance(config, CNNConfig) and config.weights != "none":
        load_backbone(network, config)
    return network


def build_classifier(
    config: NetworkConfig, trained: keras.Model, temperature: float
) -> keras.Model:
    """The model that is stored and served: windowed slices of any size in, probabilities out.

    It is float32 whatever `trained` computed in, and has no auxiliary heads.
    """
    with dtype_policy("float32"):
        images = keras.Input((None, None, 1), name="images")
        logits = _logits(BodyCrop(config.image_size, name="body_crop")(images), config)["logits"]
        calibrated = layers.Rescaling(1 / temperature, name="temperature")(logits)
        classifier = keras.Model(images, _probabilities(calibrated), name=config.name)
    for layer in classifier.layers:
        if layer.weights:
            layer.set_weights(trained.get_layer(layer.name).get_weights())
    return classifier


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


def _logits(images: Tensor, config: NetworkConfig) -> dict[str, Tensor]:
    if config.tissue_white:
        images = TissueWhite(name="tissue_white")(images)
    images = layers.Rescaling(1 / GREY_STD, -GREY_MEAN / GREY_STD, dtype="float32")(images)
    match config:
        case FCFConfig():
            return fcf(images, config)
        case TransCNNConfig():
            return trans_cnn(images, config)
        case CNNConfig():
            features = branches.cnn_features(images, config)
        case T2TConfig():
            features = branches.t2t_features(images, config)
        case ViTConfig():
            features = branches.vit_features(images, config)
    return {"logits": branches.logits(features, config.num_classes)}
