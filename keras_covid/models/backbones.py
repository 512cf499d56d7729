"""ResNet, DenseNet and VGG on one grey channel, in five stages that a bridge can sit between.

Layers are padded and named as in timm (with `_` for `.`), so that its weights load by name.
"""

from collections.abc import Callable
from functools import partial
from itertools import count

import keras
from keras import layers

from keras_covid.layers.base import Tensor
from keras_covid.layers.batch_norm import BatchNorm
from keras_covid.layers.convolution import Conv2D

Stage = Callable[[Tensor], Tensor]
PREFIX = "backbone_"

RESNET_BLOCKS = {
    10: (1, 1, 1, 1),
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}
DENSENET_BLOCKS = {
    121: (6, 12, 24, 16),
    161: (6, 12, 36, 24),
    169: (6, 12, 32, 32),
    201: (6, 12, 48, 32),
}
VGG_BLOCKS = {16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}


def standardised(images: Tensor) -> Tensor:
    """By ImageNet's statistics, averaged over the three colours."""
    mean, deviation = 0.449, 0.226
    return layers.Rescaling(1 / deviation, -mean / deviation, dtype="float32")(images)


def cnn_stages(cnn: str) -> list[Stage]:
    family = cnn.rstrip("0123456789")
    stages = {"resnet": _resnet, "densenet": _densenet, "vgg": _vgg}[family]
    return [
        partial(_marked, stage, stage_name(number))
        for number, stage in enumerate(stages(int(cnn.removeprefix(family))), start=1)
    ]


def stage_name(number: int) -> str:
    """The layer that holds a stage's feature map."""
    return f"cnn_stage_{number}"


def _marked(stage: Stage, name: str, x: Tensor) -> Tensor:
    return layers.Identity(name=name)(stage(x))


def _conv(
    x: Tensor, filters: int, kernel: int, name: str, stride: int = 1, vgg: bool = False
) -> Tensor:
    # "same" pads a strided convolution unevenly, and on a map smaller than the kernel it sends
    # oneDNN to a reference routine that is twenty times slower.
    same = kernel > 1 and stride == 1 and x.shape[1] >= kernel
    if kernel > 1 and not same:
        x = layers.ZeroPadding2D(kernel // 2)(x)
    return Conv2D(
        filters,
        kernel,
        stride,
        padding="same" if same else "valid",
        use_bias=vgg,
        activation="relu" if vgg else None,
        kernel_initializer="he_normal",  # without it VGG, which has no batch norm, cannot start
        name=PREFIX + name,
    )(x)


def _norm(x: Tensor, name: str, relu: bool = True) -> Tensor:
    x = BatchNorm(name=PREFIX + name)(x)
    return layers.Activation("relu")(x) if relu else x


def _stem(filters: int, conv_name: str, norm_name: str, x: Tensor) -> Tensor:
    x = _norm(_conv(x, filters, 7, conv_name, stride=2), norm_name)
    return layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))


def _resnet(depth: int) -> list[Stage]:
    def stage(number: int, num_blocks: int, x: Tensor) -> Tensor:
        width = 32 * 2**number
        for block in range(num_blocks):
            name, shortcut = f"layer{number}_{block}", x
            stride = 2 if block == 0 and number > 1 else 1
            basic = [(width, 3, stride), (width, 3, 1)]
            bottleneck = [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
            plan = basic if depth < 50 else bottleneck
            for index, (filters, kernel, step) in enumerate(plan, start=1):
                x = _conv(x, filters, kernel, f"{name}_conv{index}", step)
                x = _norm(x, f"{name}_bn{index}", relu=index < len(plan))
            if shortcut.shape != x.shape:
                shortcut = _conv(shortcut, x.shape[-1], 1, f"{name}_downsample_0", stride)
                shortcut = _norm(shortcut, f"{name}_downsample_1", relu=False)
            x = layers.Activation("relu")(layers.Add()([x, shortcut]))
        return x

    body = [partial(stage, *blocks) for blocks in enumerate(RESNET_BLOCKS[depth], start=1)]
    return [partial(_stem, 64, "conv1", "bn1"), *body]


def _densenet(depth: int) -> list[Stage]:
    growth = 48 if depth == 161 else 32

    def stage(number: int, num_layers: int, x: Tensor) -> Tensor:
        for layer in range(1, num_layers + 1):
            name = f"features_denseblock{number}_denselayer{layer}"
            new = _conv(_norm(x, f"{name}_norm1"), 4 * growth, 1, f"{name}_conv1")
            new = _conv(_norm(new, f"{name}_norm2"), growth, 3, f"{name}_conv2")
            x = layers.Concatenate()([x, new])
        if number == 4:
            return _norm(x, "features_norm5")
        # Pooling commutes with the 1x1 convolution, which is then four times cheaper.
        x = layers.AveragePooling2D(2)(_norm(x, f"features_transition{number}_norm"))
        return _conv(x, x.shape[-1] // 2, 1, f"features_transition{number}_conv")

    body = [partial(stage, *blocks) for blocks in enumerate(DENSENET_BLOCKS[depth], start=1)]
    return [partial(_stem, 2 * growth, "features_conv0", "features_norm0"), *body]


def _vgg(depth: int) -> list[Stage]:
    def stage(number: int, x: Tensor) -> Tensor:
        # timm numbers each convolution, ReLU and pool in one sequence.
        positions = count(2 * sum(blocks[:number]) + number, 2)
        for _ in range(blocks[number]):
            x = _conv(x, min(64 * 2**number, 512), 3, f"features_{next(positions)}", vgg=True)
        return layers.MaxPooling2D(2)(x)

    blocks = VGG_BLOCKS[depth]
    return [partial(stage, number) for number in range(len(blocks))]


def backbone_layers(network: keras.Model) -> list[keras.Layer]:
    """The CNN's own layers with weights."""
    return [layer for layer in network.layers if layer.name.startswith(PREFIX)]
