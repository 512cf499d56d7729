"""From a windowed slice to a network's input."""

from typing import Any

import keras
from keras import ops

from keras_covid.layers import geometry
from keras_covid.layers.base import Shape, Tensor, register

GRID = 64  # the body is found on a GRID x GRID copy, whose cells are wider than the table's shell


def density(images: Tensor) -> Tensor:
    """Coarse copies of images with air at 0 and soft tissue at 1, whatever their display window."""
    coarse = geometry.resample(images, GRID)
    air, tissue = _levels(coarse)
    return (coarse - air) / ops.maximum(tissue - air, 0.05)


def _levels(coarse: Tensor) -> tuple[Tensor, Tensor]:
    """The greys of air and of soft tissue in each image.

    Air is a low quantile of the dark cells: below diseased lung, but above the black outside the
    field of view. Tissue is the median of the bright cells.
    """
    count = GRID * GRID
    values = ops.sort(ops.reshape(coarse, (-1, count)), axis=1)
    middle = (values[:, count // 50, None] + values[:, count * 9 // 10, None]) / 2
    dark = ops.sum(geometry.as_mask(values < middle), axis=1, keepdims=True)
    ranks = ops.floor(ops.stack([0.25 * dark, (dark + count - 1) / 2], axis=1))
    # Not `take_along_axis`, whose kernel in OpenVINO gives wrong values here, or crashes.
    chosen = geometry.as_mask(ops.equal(ranks, ops.arange(count, dtype="float32")))
    levels = ops.sum(chosen * values[:, None, :], axis=2)
    return levels[:, :1, None], levels[:, 1:, None]


def tissue_grey(images: Tensor) -> Tensor:
    """(batch, 1, 1), from (batch, rows, columns)."""
    return _levels(geometry.resample(images, GRID))[1]


def body_mask(densities: Tensor) -> Tensor:
    """The tissue, without table, cables and blankets, which are too thin to survive erosion."""
    tissue = geometry.as_mask(densities > 0.6)
    body = geometry.erode(tissue, 5)
    for _ in range(8):  # grow back along the tissue, to regain a thin chest wall
        body = geometry.dilate(body) * tissue
    return body


def body_boxes(images: Tensor) -> Tensor:
    """Each body's (top, left, bottom, right) as shares of its image, with a cell's margin."""
    solid = geometry.erode(body_mask(density(images)))
    return geometry.bounding_boxes(geometry.dilate(solid, 5))


@register
class BodyCrop(keras.Layer):
    """Crops slices of any size to the body, and resizes them to size x size."""

    def __init__(self, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.size = size

    def call(self, images: Tensor) -> Tensor:
        return self.with_boxes(images)[0]

    def with_boxes(self, images: Tensor) -> tuple[Tensor, Tensor]:
        boxes = body_boxes(images[..., 0])
        crops = geometry.resample(images[..., 0], self.size, boxes, cubic=True)
        return ops.clip(crops, 0, 1)[..., None], boxes

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (shape[0], self.size, self.size, 1)


@register
class TissueWhite(keras.Layer):
    """Scales each slice so that its soft tissue is white, as many display windows show it anyway.

    Otherwise, whether a window saturates the tissue tells the network where a slice came from.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})

    def call(self, images: Tensor) -> Tensor:
        tissue = tissue_grey(ops.stop_gradient(images[..., 0]))
        return ops.minimum(images / ops.maximum(tissue[..., None], 0.3), 1)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return shape
