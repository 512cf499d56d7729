"""The lung finder's network: a ResNet encoder, a top-down decoder, and a head for the view."""

from pathlib import Path

import keras
from keras import layers
from safetensors.numpy import load_file

from keras_covid.layers.base import Tensor
from keras_covid.layers.batch_norm import BatchNorm
from keras_covid.lungs.finder import MASKS, SIZE, WEIGHTS, View
from keras_covid.models.backbones import cnn_stages, standardised
from keras_covid.models.config import CNNName

ENCODER: CNNName = "resnet10"


def build_lung_finder() -> keras.Model:
    """From windowed slices to the logits of `masks` and of the `view`."""
    images = keras.Input((SIZE, SIZE, 1), name="images")
    x = standardised(images)
    # ResNet's stem ends at a quarter of the size, too coarse for the lungs' outline.
    skips = [_block(x, 16, "edges", kernel=4, stride=2)]
    stem, *stages = cnn_stages(ENCODER)[:4]
    x = stem(x)
    for stage in stages:
        skips.append(x := stage(x))

    x = _block(_block(x, 96, "context_1", stride=2), 96, "context_2")
    # Whether a dark patch is lung or bowel gas shows only in the whole slice.
    whole = layers.Concatenate()(
        [layers.GlobalAveragePooling2D()(each) for each in (x, skips[-1], skips[-2])]
    )
    whole = layers.Dense(96, activation="relu", name="whole_slice")(whole)
    x = layers.Add()([x, layers.Reshape((1, 1, 96))(whole)])

    for level, width in zip((3, 2, 1, 0), (64, 48, 32, 16), strict=True):
        coarse = layers.Conv2D(width, 1, use_bias=False, name=f"up_{level}")(x)
        fine = layers.Conv2D(width, 1, use_bias=False, name=f"skip_{level}")(skips[level])
        x = layers.Add()([layers.UpSampling2D(interpolation="bilinear")(coarse), fine])
        x = _block(x, width, f"decoder_{level}")
    prior = keras.initializers.Constant([-1, -4, 0])  # lesions are rare
    masks = layers.Conv2DTranspose(len(MASKS), 2, 2, bias_initializer=prior, name="masks")(x)
    view = layers.Dense(len(View), name="view")(whole)
    return keras.Model(images, {"masks": masks, "view": view}, name="lung_finder")


def load_lung_finder(folder: Path) -> keras.Model:
    network, stored = build_lung_finder(), load_file(folder / WEIGHTS)
    for weight in network.weights:
        weight.assign(stored[weight.path].astype("float32"))
    return network


def _block(x: Tensor, width: int, name: str, kernel: int = 3, stride: int = 1) -> Tensor:
    x = layers.Conv2D(width, kernel, stride, "same", use_bias=False, name=name)(x)
    return layers.Activation("relu")(BatchNorm(name=f"{name}_norm")(x))
