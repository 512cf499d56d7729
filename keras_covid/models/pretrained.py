"""ImageNet weights for the CNN branch, from timm's safetensors files."""

import logging
import os
from pathlib import Path

import keras
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from keras_covid.errors import UserError
from keras_covid.models.backbones import PREFIX, backbone_layers, stage_name
from keras_covid.models.config import CNN_STAGES, CNNConfig

log = logging.getLogger(__name__)

FILE_NAME = "model.safetensors"
TIMM_NAMES = {
    "kernel": "weight",
    "gamma": "weight",
    "bias": "bias",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}
CLASSIFIER = ("fc.", "classifier.", "head.", "pre_logits.")
SECOND_BLOCKS = ("layer1.1.", "layer2.1.", "layer3.1.", "layer4.1.")


def repository(cnn: str) -> str:
    if cnn == "resnet10":  # it takes the first block of each of ResNet-18's stages
        return repository("resnet18")
    # torchvision's first weights ("tv") fine-tune better than timm's own in a short run.
    tags = {"resnet18": "a1", "resnet34": "a1", "densenet121": "ra"}
    return f"timm/{cnn}.{tags.get(cnn, 'tv')}_in1k"


def weights_file(config: CNNConfig) -> Path:
    """The local file that `config.weights` means, downloaded first if need be."""
    if config.weights == "imagenet":
        return download(repository(config.cnn))
    path = Path(config.weights).expanduser()
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise UserError(f"{path}: no such file; --weights takes imagenet, none or a path")
    return path


def download(name: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the hub's client is imported
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(name, FILE_NAME)
    if isinstance(cached, str):
        return Path(cached)
    log.info("Downloading pretrained weights from huggingface.co/%s", name)
    try:
        return Path(huggingface_hub.hf_hub_download(name, FILE_NAME))
    except Exception as error:  # the hub, its HTTP client and the disk share no base class
        raise UserError(
            f"could not fetch the pretrained weights {name} ({type(error).__name__}): train from "
            f"scratch with --weights none, or give a copy of its {FILE_NAME} with --weights PATH"
        ) from error


def load_backbone(network: keras.Model, config: CNNConfig) -> None:
    """Sets every weight of the network's CNN. The first kernel is summed over its colours."""
    path = weights_file(config)
    try:
        tensors = load_file(path)
    except SafetensorError as error:
        raise UserError(f"{path}: not a safetensors file ({error})") from error
    unused = CLASSIFIER + (SECOND_BLOCKS if config.cnn == "resnet10" else ())
    stored = {
        PREFIX + key.replace(".", "_"): value
        for key, value in tensors.items()
        if not key.startswith(unused) and not key.endswith("num_batches_tracked")
    }
    wanted = {
        f"{layer.name}_{TIMM_NAMES[weight.name]}": weight
        for layer in backbone_layers(network)
        for weight in layer.weights
    }
    mismatch = UserError(f"{path}: these are not timm's weights for {config.cnn}")
    if stage_name(CNN_STAGES) not in {layer.name for layer in network.layers}:
        stored = {key: value for key, value in stored.items() if key in wanted}  # the first stages
    if stored.keys() != wanted.keys():
        raise mismatch
    for key, weight in wanted.items():
        value = stored[key].astype("float32")
        if value.ndim == 4:
            value = np.transpose(value, (2, 3, 1, 0))
            value = value.sum(axis=2, keepdims=True) if weight.shape[2] == 1 else value
        if value.shape != weight.shape:
            raise mismatch
        weight.assign(value)
