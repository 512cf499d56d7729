"""Typed options of each network, and the named presets. Loads no back end."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from keras_covid.errors import UserError
from keras_covid.settings import Settings

CNNName = Literal[
    "resnet10", "resnet18", "resnet34", "resnet50", "resnet101", "resnet152",
    "densenet121", "densenet161", "densenet169", "densenet201",
    "vgg16", "vgg19",
]  # fmt: skip
CNN_STAGES = 5


class NetworkConfig(Settings):
    name: str
    image_size: Annotated[int, Field(ge=32, le=1024)] = 256
    num_classes: Annotated[int, Field(ge=2)] = 2
    weights: str = "imagenet"
    tissue_white: bool = False


class CNNConfig(NetworkConfig):
    cnn: CNNName


class TransformerConfig(NetworkConfig):
    width: PositiveInt = 512
    num_layers: PositiveInt = 5
    num_heads: PositiveInt = 8
    mlp_ratio: PositiveInt = 4

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.num_heads:
            raise ValueError(f"num_heads = {self.num_heads} does not divide width = {self.width}")
        return self


class ViTConfig(TransformerConfig):
    post_norm: bool = False


class T2TConfig(TransformerConfig):
    mlp_ratio: PositiveInt = 2


class FCFConfig(T2TConfig, CNNConfig):
    fct: bool = True
    fct_tokens: PositiveInt = 2
    kl_weight: NonNegativeFloat = 0.6  # the paper's lambda
    cnn_loss_weight: NonNegativeFloat = 1.0

    @model_validator(mode="after")
    def _tokens_divide_features(self) -> Self:
        token_width, left = divmod(2 * self.width, self.fct_tokens)
        if left or token_width % min(self.num_heads, token_width):
            raise ValueError(
                f"fct_tokens = {self.fct_tokens} does not cut {2 * self.width} features "
                f"into tokens for {self.num_heads} heads"
            )
        return self


class TransCNNConfig(ViTConfig, CNNConfig):
    bridge_stage: Annotated[int, Field(ge=1, le=CNN_STAGES)] = 2
    bridge_encoder: PositiveInt = 1
    flatten: bool = False

    @model_validator(mode="after")
    def _bridge_is_on_an_encoder(self) -> Self:
        if self.bridge_encoder > self.num_layers:
            raise ValueError(
                f"bridge_encoder = {self.bridge_encoder}, but there are {self.num_layers} encoders"
            )
        return self


_TRANS_CNN_INPUT = {"image_size": 224, "num_classes": 3}
_TRANS_CNN_ENCODERS = _TRANS_CNN_INPUT | {"width": 128, "num_heads": 4, "post_norm": True}
_DEIT_B = {"width": 768, "num_layers": 12, "num_heads": 12}

PRESETS: dict[str, tuple[type[NetworkConfig], dict[str, Any]]] = {
    "fcf_res": (FCFConfig, {"cnn": "resnet50"}),
    "fcf_dense": (FCFConfig, {"cnn": "densenet121"}),
    "trans_cnn": (TransCNNConfig, {"cnn": "vgg19", **_TRANS_CNN_ENCODERS}),
    **{
        cnn: (CNNConfig, {"cnn": cnn, **(_TRANS_CNN_INPUT if cnn.startswith("vgg") else {})})
        for cnn in get_args(CNNName)
    },
    "t2t_vit_5": (T2TConfig, {}),
    "vit": (ViTConfig, {}),
    "vit_base": (ViTConfig, _TRANS_CNN_INPUT | _DEIT_B),
    "transformer": (ViTConfig, _TRANS_CNN_ENCODERS),
}


def network_config(name: str, **options: Any) -> NetworkConfig:
    """The preset `name` with `options` laid over it."""
    if name not in PRESETS:
        raise UserError(f"unknown model {name!r}: choose from {', '.join(PRESETS)}")
    kind, preset = PRESETS[name]
    if kind is CNNConfig and options.get("cnn", name) != name:
        raise UserError(f"model {name} is a CNN alone; for {options['cnn']}, choose that model")
    if not issubclass(kind, CNNConfig):
        if options.get("weights", "none") not in ("none", "imagenet"):
            raise UserError(f"model {name} has no CNN to take the weights {options['weights']}")
        options["weights"] = "none"
    return kind.parse({"name": name, **preset, **options}, f"model {name}")
