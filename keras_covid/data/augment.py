"""Random changes to training slices that leave the anatomy, and so the label, as it was."""

import math
from collections.abc import Callable

from keras import ops

from keras_covid.data.config import AugmentConfig
from keras_covid.layers.base import Shape, Tensor
from keras_covid.layers.geometry import resample

# Gives new uniform numbers in -1..1 at each call. The caller seeds it, so that a batch depends
# on its place in the run alone.
Draw = Callable[[Shape], Tensor]


def augment(images: Tensor, config: AugmentConfig, draw: Draw) -> Tensor:
    """Changes each of (batch, size, size, channels) images in 0..1 in its own way.

    A second channel is a lesion map, which only moves along with the first.
    """
    each = (images.shape[0], 1, 1, 1)
    if config.angles or config.rotation:
        images = _rotate(images, config, draw)
    if config.zoom:
        images = _crop(images, config.zoom, draw)
    if config.flip:
        images = ops.where(draw(each) < 0, ops.flip(images, axis=2), images)
    images, lesions = images[..., :1], images[..., 1:]
    if config.sharpness:  # scanners' reconstruction kernels
        detail = images - ops.average_pool(images, 3, 1, "same", "channels_last")
        images = images + config.sharpness * draw(each) * detail
    if config.noise:  # dose
        images = images + config.noise * ops.relu(draw(each)) * draw(tuple(images.shape))
    if config.window:
        strength = config.window * (draw(each) + 1) / 2  # so that many slices change only a little
        black = strength * 0.2 * draw(each)
        white = 1 + strength * (0.375 * draw(each) - 0.175)
        gamma = ops.exp(strength * 0.5 * draw(each))
        images = ops.power(ops.clip((images - black) / (white - black), 0, 1), gamma)
    if config.gamma:
        images = ops.power(ops.clip(images, 0, 1), config.gamma ** draw(each))
    return ops.clip(ops.concatenate([images, lesions], axis=-1), 0, 1)


def splice(images: Tensor, partners: Tensor, share: float, draw: Draw) -> Tensor:
    """Takes the left or right half of some images from their partners, of the same class."""
    each, size = (images.shape[0], 1, 1, 1), images.shape[2]
    side = ops.logical_xor(ops.arange(size)[:, None] < size // 2, draw(each) < 0)
    return ops.where(ops.logical_and(side, (draw(each) + 1) / 2 < share), partners, images)


def _crop(images: Tensor, zoom: float, draw: Draw) -> Tensor:
    count, size = images.shape[:2]
    cut = zoom * (draw((count, 1)) + 1) / 2 * (1 + 0.3 * draw((count, 2))) / 1.3
    start = cut * (draw((count, 2)) + 1) / 2
    boxes = ops.concatenate([start, start + 1 - cut], axis=1)
    channels = ops.unstack(images, axis=-1)
    return ops.stack([resample(each, size, boxes, cubic=True) for each in channels], axis=-1)


def _rotate(images: Tensor, config: AugmentConfig, draw: Draw) -> Tensor:
    count, size = images.shape[:2]
    angles = (0.0, *config.angles)
    choice = ops.cast((draw((count,)) + 1) / 2 * len(angles), "int32")
    degrees = ops.take(ops.array(angles, "float32"), ops.minimum(choice, len(angles) - 1))
    radians = (degrees + config.rotation * draw((count,))) * math.pi / 180
    cos, sin, zero = ops.cos(radians), ops.sin(radians), ops.zeros_like(radians)
    centre = (size - 1) / 2
    # These map an output pixel (x, y, 1) to the place that it is read from.
    to_x = [cos, -sin, centre * (1 - cos + sin)]
    to_y = [sin, cos, centre * (1 - cos - sin)]
    transforms = ops.stack([*to_x, *to_y, zero, zero], axis=1)
    return ops.image.affine_transform(
        images, transforms, fill_mode="nearest", data_format="channels_last"
    )
