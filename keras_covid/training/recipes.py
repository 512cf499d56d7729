"""Each paper's way of training, and ours."""

from typing import Any, Literal

from keras_covid.models.config import CNNConfig, NetworkConfig

Recipe = Literal["default", "paper"]
Values = dict[str, dict[str, Any]]

# The networks of Trans-CNN's paper. All others are in FCF's.
TRANS_CNN_PAPER = ("trans_cnn", "transformer", "vit_base", "vgg16", "vgg19")

FCF: Values = {
    "model": {"weights": "none"},
    "training": {"epochs": 200, "batch_size": 32, "optimizer": "adam", "learning_rate": 7e-5},
    "augment": {},
}
TRANS_CNN: Values = {
    "model": {},
    "training": {"epochs": 48, "batch_size": 128, "optimizer": "sgd", "learning_rate": 5e-4},
    "augment": {"angles": (15, 45, 90, 180)},
}
DEFAULT: Values = {
    "model": {"tissue_white": True, "lungs": True},
    "training": {
        "frozen_stages": 2,
        "learning_rate": 3e-4,
        "transformer_rate": 1 / 3,
        "schedule": "cosine",
        "clip_norm": 1,
        "label_smoothing": 0.05,
        "balance": True,
    },
    "augment": {
        "flip": True,
        "zoom": 0.25,
        "sharpness": 1,
        "noise": 0.06,
        "window": 1,
        "splice": 0.5,
    },
}
# VGG has no batch norm to absorb large steps.
DEFAULT_FOR_VGG = {"learning_rate": 1e-4, "transformer_rate": 1}
FINE_TUNING_RATE = 1e-4
STUDENT = "resnet10"
# A student answers as its teacher does only in windows that it has been taught in.
STUDENT_AUGMENT = {"gamma": 1.6}
# With half of its blocks cut out, its pretrained weights have further to go.
DEFAULT_FOR_STUDENT = {"learning_rate": 2e-3, "frozen_stages": 0}
# Larger steps undo what it has learnt.
DEFAULT_FOR_DINOV2 = {"transformer_rate": 0.1}


def recipe_values(recipe: Recipe, network: NetworkConfig) -> Values:
    if recipe == "paper":
        return TRANS_CNN if network.name in TRANS_CNN_PAPER else FCF
    training = dict(DEFAULT["training"])
    if isinstance(network, CNNConfig) and network.cnn.startswith("vgg"):
        training |= DEFAULT_FOR_VGG
    if network.name == STUDENT:
        training |= DEFAULT_FOR_STUDENT
    if getattr(network, "transformer", None):
        training |= DEFAULT_FOR_DINOV2
    return DEFAULT | {"training": training}
