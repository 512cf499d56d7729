"""A backbone from `keras.applications`, KerasHub or a `.keras` file, as FCF-Net's CNN branch."""

import hashlib
import importlib
import json
import logging
import math
import os
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from keras_covid import storage
from keras_covid.errors import UserError
from keras_covid.layers.base import Tensor, register
from keras_covid.models.config import FCFConfig

log = logging.getLogger(__name__)

NAME = "foreign_backbone"
IMAGENET_MEAN, IMAGENET_DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])


@register
class ForeignBackbone(keras.Layer):
    """From grey slices in 0..1 to a feature map. `black` and `white` are its input's, by colour.

    A `pretrained` one keeps its batch statistics, which would follow a short training too slowly.
    """

    def __init__(
        self,
        backbone: keras.Model,
        black: list[float],
        white: list[float],
        pretrained: bool,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.backbone, self.black, self.white, self.pretrained = backbone, black, white, pretrained
        self.built = True

    def call(self, images: Tensor, training: bool | None = None) -> Tensor:
        _, rows, columns, channels = self.backbone.inputs[0].shape
        if rows and (rows, columns) != tuple(images.shape[1:3]):
            images = ops.image.resize(images, (rows, columns))
        black, white = (np.array(each[:channels], np.float32) for each in (self.black, self.white))
        given = keras.tree.pack_sequence_as(self.backbone.input, [images * (white - black) + black])
        found = self.backbone(given, training=bool(training) and not self.pretrained)
        features = keras.tree.flatten(found)[-1]
        if len(features.shape) == 4:
            return features
        if len(features.shape) == 2:
            return features[:, None, None, :]
        side = math.isqrt(features.shape[1])  # a class token, if any, comes before the patches
        return ops.reshape(features[:, -side * side :, :], (-1, side, side, features.shape[-1]))

    def get_config(self) -> dict[str, Any]:
        own = {"black": self.black, "white": self.white, "pretrained": self.pretrained}
        return own | {
            "name": self.name,
            "backbone": keras.saving.serialize_keras_object(self.backbone),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(
            **config | {"backbone": keras.saving.deserialize_keras_object(config["backbone"])}
        )


def foreign_backbone(config: FCFConfig) -> ForeignBackbone:
    """With its first weights, unless it is rebuilt from a stored `architecture`."""
    if config.architecture:
        return ForeignBackbone.from_config(json.loads(config.architecture))
    if config.weights not in ("imagenet", "none"):
        raise UserError(f"--weights {config.weights}: {config.cnn} takes imagenet or none")
    pretrained = config.weights != "none"
    try:
        backbone = _opened(config.cnn, config.image_size, pretrained)
    except UserError:
        raise
    except Exception as error:  # Keras, the hubs and their HTTP clients share no base class
        cause = str(error).strip().split("\n")[0][:200]
        raise UserError(f"--cnn {config.cnn}: cannot be opened: {cause}") from error
    if len(backbone.inputs) != 1 or backbone.inputs[0].shape[3:] not in ((1,), (3,)):
        raise UserError(f"--cnn {config.cnn}: must take images with one or three channels, last")
    black, white = _input_range(backbone).tolist()
    return ForeignBackbone(backbone, black, white, pretrained, name=NAME)


def described(network: keras.Model) -> dict[str, str]:
    """The options that rebuild a network's foreign backbone, if it has one, without its source."""
    own = [each for each in network.layers if isinstance(each, ForeignBackbone)]
    if not own:
        return {}
    return {"cnn": own[0].backbone.name, "architecture": json.dumps(own[0].get_config())}


def as_option(cnn: object) -> str:
    """A config is text, so a model goes into it as the path of a copy in the cache."""
    if not isinstance(cnn, keras.Model):
        return os.fspath(cnn) if isinstance(cnn, os.PathLike) else str(cnn)
    digest = hashlib.sha256(f"{cnn.name} {len(cnn.layers)} {cnn.inputs[0].shape}".encode())
    for weight in cnn.get_weights():
        digest.update(weight.tobytes())
    path = storage.cache_root() / f"backbone-{digest.hexdigest()[:24]}.keras"
    with storage.atomic(path) as partial:
        cnn.save(partial)
    return str(path)


def _opened(name: str, size: int, pretrained: bool) -> keras.Model:
    if name.endswith(".keras"):
        return keras.saving.load_model(Path(name).expanduser(), compile=False)
    if pretrained:
        log.info("Downloading the weights of %s, unless Keras has cached them", name)
    elif not name.isalnum():
        log.info("Downloading the architecture of %s, unless KerasHub has it", name)
    if name[0].isupper() and (make := getattr(keras.applications, name, None)):
        weights = "imagenet" if pretrained else None
        return make(include_top=False, weights=weights, input_shape=(size, size, 3))
    if name.isalnum():
        raise UserError(f"--cnn {name}: keras.applications has no such model")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        import keras_hub
    except ImportError:
        raise UserError(f"--cnn {name}: a KerasHub preset needs `pip install keras-hub`") from None
    return keras_hub.models.Backbone.from_preset(name, load_weights=pretrained)


def _application(name: str) -> Any:
    """From its model's name: `MobileNetV2` makes `mobilenetv2_1.00_224`."""
    functions = {n.lower(): f for n, f in vars(keras.applications).items() if n[0].isupper()}
    plain = name.lower().replace("_", "").replace("-", "")
    return functions.get(max((n for n in functions if plain.startswith(n)), key=len, default=""))


def _input_range(backbone: keras.Model) -> np.ndarray:
    """Black and white in each colour: as an application's own preprocessing gives them."""
    extremes = np.array([[0.0] * 3, [1.0] * 3])
    if not (make := _application(backbone.name)) or type(backbone).__module__.startswith("keras_"):
        return (extremes - IMAGENET_MEAN) / IMAGENET_DEVIATION
    preprocess = importlib.import_module(make.__module__).preprocess_input
    return np.asarray(preprocess(255 * extremes[None, None]))[0, 0]
