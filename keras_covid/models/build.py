"""From a config to a Keras functional model."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
from keras import layers, ops

from keras_covid.layers.base import Tensor
from keras_covid.layers.preprocessing import BodyCrop, TissueWhite
from keras_covid.lungs.finder import SHIPPED
from keras_covid.models import branches, foreign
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
from keras_covid.models.dinov2 import load_dinov2
from keras_covid.models.fcf import fcf
from keras_covid.models.losses import TrainingModel
from keras_covid.models.lung_crop import LungCrop
from keras_covid.models.lung_finder import load_lung_finder
from keras_covid.models.pretrained import load_backbone
from keras_covid.models.trans_cnn import trans_cnn
from keras_covid.models.weights import Weights, assigned

Crop = BodyCrop | LungCrop
MEMBER = "member_"


def build_model(
    name: str = "fcf_res",
    weights: str | os.PathLike[str] | None = "imagenet",
    *,
    training_heads: bool = False,
    **options: Any,
) -> keras.Model:
    """The network `name`, by default at its paper's image size and class count.

    It takes (batch, size, size, 1) slices in 0..1 and returns probabilities. With
    `training_heads` it returns a dictionary of logits instead, FCF-Net's auxiliary ones included,
    and brings its own loss. `weights` are the CNN's: "imagenet", None, or the path of a timm
    safetensors file.
    """
    if "cnn" in options:
        options["cnn"] = foreign.as_option(options["cnn"])
    config = network_config(name, weights=os.fspath(weights or "none"), **options)
    network = build_network(config)
    if training_heads:
        model = TrainingModel(network.input, network.output, name=name)
    else:
        model = keras.Model(network.input, _probabilities(network.output["logits"]), name=name)
    model.network_config = config
    return model


def build_network(config: NetworkConfig, load_weights: bool = True) -> keras.Model:
    """The model that is trained: cropped slices in, a dictionary of logits out."""
    images = _crops(config)
    network = keras.Model(images, _parts(images, config).heads, name=config.name)
    if load_weights and isinstance(config, CNNConfig) and config.weights != "none":
        if config.own_cnn:
            load_backbone(network, config)
        if getattr(config, "transformer", None):
            load_dinov2(network)
    return network


def new_crop(config: NetworkConfig, finder: str | None = None) -> Crop:
    """The first step of a new model, with the shipped lung finder's weights or `finder`'s."""
    crop = _crop(config)
    if isinstance(crop, LungCrop):
        with dtype_policy("float32"):
            crop.finder.set_weights(load_lung_finder(Path(finder or SHIPPED)).get_weights())
    return crop


def build_crop(config: NetworkConfig, weights: Weights) -> Crop:
    return assigned(_crop(config), weights)


def build_trained(
    config: NetworkConfig, temperature: float, weights: Weights, members: Sequence[float] = ()
) -> keras.Model:
    """From cropped slices to a dictionary of named outputs, in float32.

    `logits` are calibrated, and `features` are what they are read from. `cnn_map` and
    `transformer_map` are the branches' grids. The others are the inputs of attention layers.
    `members` are the temperatures of an ensemble's networks, whose maps end in their numbers.
    """
    with dtype_policy("float32"):
        crops = _crops(config)
        outputs = _outputs(crops, config, temperature, members, with_token_grid=True)
        return assigned(keras.Model(crops, outputs, name=config.name), weights)


def build_stored(
    config: NetworkConfig, temperature: float, weights: Weights, members: Sequence[float] = ()
) -> keras.Model:
    """A run's `model.keras`: windowed slices of any size in, probabilities out, in float32."""
    with dtype_policy("float32"):
        images = keras.Input((None, None, 1), name="images")
        logits = _outputs(_crop(config)(images), config, temperature, members)["logits"]
        return assigned(keras.Model(images, _probabilities(logits), name=config.name), weights)


def member_networks(network: keras.Model) -> list[keras.Model]:
    """Of an ensemble from `build_trained`. Any other network is its own only member."""
    return [each for each in network.layers if each.name.startswith(MEMBER)] or [network]


@contextmanager
def dtype_policy(name: str) -> Iterator[None]:
    """Layers made inside compute in this precision."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(name)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def _crop(config: NetworkConfig) -> Crop:
    if not config.lungs:
        return BodyCrop(config.image_size, name="body_crop")
    with dtype_policy("float32"):
        return LungCrop(config.image_size, name="lung_crop")


def _crops(config: NetworkConfig) -> Tensor:
    return keras.Input(config.input_shape, name="images")


def _probabilities(logits: Tensor) -> Tensor:
    return layers.Softmax(dtype="float32", name="probabilities")(logits)


def _outputs(
    crops: Tensor,
    config: NetworkConfig,
    temperature: float,
    members: Sequence[float] = (),
    with_token_grid: bool = False,
) -> dict[str, Tensor]:
    if members:
        outputs = _ensemble(crops, config, members, with_token_grid)
    else:
        parts = _parts(crops, config, with_token_grid)
        outputs = parts.inner | {"logits": parts.heads["logits"]}
    calibrate = layers.Rescaling(1 / temperature, name="temperature")
    return outputs | {"logits": calibrate(outputs["logits"])}


def _ensemble(
    crops: Tensor, config: NetworkConfig, temperatures: Sequence[float], with_token_grid: bool
) -> dict[str, Tensor]:
    """Probabilities are averaged, not logits, so that one member's dissent lowers the top one."""
    outputs: dict[str, Tensor] = {}
    found = []
    for number, temperature in enumerate(temperatures, start=1):
        own = _crops(config)
        inner = _outputs(own, config, temperature, with_token_grid=with_token_grid)
        found.append(keras.Model(own, inner, name=f"{MEMBER}{number}")(crops))
        outputs |= {f"{k}_{number}": v for k, v in found[-1].items() if k.endswith("_map")}
    mean = layers.Average()([ops.softmax(each["logits"]) for each in found])
    features = layers.Concatenate()([each["features"] for each in found])
    return outputs | {"logits": ops.log(mean + 1e-30), "features": features}


def _parts(images: Tensor, config: NetworkConfig, with_token_grid: bool = False) -> Parts:
    parts = Parts(with_token_grid)
    if config.lungs:
        images, parts.lesions = images[:, :, :, :1], images[:, :, :, 1:]
    if config.tissue_white:
        images = TissueWhite(name="tissue_white")(images)
    if isinstance(config, FCFConfig) and not config.own_cnn:
        with dtype_policy("float32"):
            parts.inner["cnn_map"] = foreign.foreign_backbone(config)(images)
    images = standardised(images)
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
