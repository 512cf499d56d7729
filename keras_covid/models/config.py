"""Typed options of each network, and the named presets. Loads no back end."""

import re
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
FOREIGN = re.compile(r"^[A-Z]|[/_]|\.keras$")  # an application's name, a preset or a file
DINOV2_SMALL = {"width": 384, "num_heads": 6, "mlp_ratio": 4}
DINOV2_LAYERS = 12


class NetworkConfig(Settings):
    name: str
    image_size: Annotated[int, Field(ge=32, le=1024)] = 256
    num_classes: Annotated[int, Field(ge=2)] = 2
    weights: str = "imagenet"
    tissue_white: bool = False
    lungs: bool = False  # it sees the lungs alone, with the lung finder's lesion map

    @property
    def input_shape(self) -> tuple[int, int, int]:
        return self.image_size, self.image_size, 1 + self.lungs


class CNNConfig(NetworkConfig):
    cnn: str

    @property
    def own_cnn(self) -> bool:
        """Whether it is one of `backbones.py`, in stages."""
        return self.cnn in get_args(CNNName) and not getattr(self, "architecture", None)

    @model_validator(mode="after")
    def _cnn_is_known(self) -> Self:
        foreign = isinstance(self, FCFConfig) and (self.architecture or FOREIGN.search(self.cnn))
        if not self.own_cnn and not foreign:
            raise ValueError(
                f"cnn = {self.cnn!r}: choose from {', '.join(get_args(CNNName))}. FCF-Net also "
                "takes a Keras application (EfficientNetB0), a KerasHub preset or a .keras file"
            )
        return self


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


class DualBranchConfig(TransformerConfig, CNNConfig):
    transformer: Literal["dinov2"] | None = None  # None: the paper's, from scratch

    @model_validator(mode="after")
    def _fits_dinov2(self) -> Self:
        altered = any(getattr(self, name) != value for name, value in DINOV2_SMALL.items())
        altered |= self.num_layers > DINOV2_LAYERS or getattr(self, "post_norm", False)
        if self.transformer and altered:
            raise ValueError(
                f"of dinov2's shape, only num_layers can be set, up to {DINOV2_LAYERS}"
            )
        return self


class FCFConfig(T2TConfig, DualBranchConfig):
    architecture: str | None = None  # of a foreign CNN, as JSON; a finished run has it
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


class TransCNNConfig(ViTConfig, DualBranchConfig):
    bridge_stage: Annotated[int, Field(ge=0, le=CNN_STAGES)] = 2  # 0: no bridge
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
    if options.get("transformer") and issubclass(kind, DualBranchConfig):
        preset = {key: value for key, value in preset.items() if key != "post_norm"}
        preset |= DINOV2_SMALL | {"num_layers": DINOV2_LAYERS}
    return kind.parse({"name": name, **preset, **options}, f"model {name}")
