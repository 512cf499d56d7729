"""From a windowed slice to a network's input, by way of the lung finder."""

from typing import Any

import keras
from keras import ops

from keras_covid.layers import geometry
from keras_covid.layers.base import Shape, Tensor, register
from keras_covid.layers.preprocessing import body_boxes, tissue_grey
from keras_covid.lungs.finder import SIZE
from keras_covid.models.lung_finder import build_lung_finder

CELL = 5  # of the finder's pixels; the lungs' outline is this coarse, which smooths its errors
MARGIN_CELLS = 2  # of chest wall and heart; the crop keeps one
MIN_SIDE = 0.5  # of the body's; a closer view of an apex would lack context


@register
class LungCrop(keras.Layer):
    """Crops slices of any size to the lungs, at size x size, with two channels.

    The first is the slice, with plain soft tissue in place of all but the lungs and a margin: body
    and table tell the scanner, not the disease. The second is the probability of a lesion.
    """

    def __init__(self, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32", "trainable": False})
        self.size = size
        self.finder = build_lung_finder()
        self.finder.trainable = False
        self.built = True

    def call(self, images: Tensor) -> Tensor:
        return self.with_boxes(images)[0]

    def with_boxes(self, images: Tensor) -> tuple[Tensor, Tensor]:
        bodies = body_boxes(images[..., 0])
        body = geometry.resample(images[..., 0], SIZE, bodies)
        masks = ops.sigmoid(self.finder(body[..., None], training=False)["masks"])
        lung, lesion = masks[..., 0], masks[..., 0] * masks[..., 1]
        # No threshold here or in the box, so that runtimes which round differently still agree.
        cells = ops.clip((geometry.resample(lung, SIZE // CELL) - 0.2) / 0.3, 0, 1)
        within, cells = _boxes(geometry.dilate(cells)), geometry.dilate(cells, 2 * MARGIN_CELLS + 1)
        corner, extent = (
            ops.tile(e, (1, 2)) for e in (bodies[:, :2], bodies[:, 2:] - bodies[:, :2])
        )
        boxes = corner + within * extent
        crops = ops.clip(geometry.resample(images[..., 0], self.size, boxes, cubic=True), 0, 1)
        kept, lesion = (geometry.resample(each, self.size, within) for each in (cells, lesion))
        return ops.stack([kept * crops + (1 - kept) * tissue_grey(body), lesion], axis=-1), boxes

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (shape[0], self.size, self.size, 2)


def _boxes(masks: Tensor) -> Tensor:
    """(top, left, bottom, right) around soft square masks, as shares."""
    lines = ops.stack([ops.max(masks, axis=2), ops.max(masks, axis=1)], axis=1)
    before, after = (
        ops.mean(1 - ops.minimum(ops.cumsum(each, axis=2), 1), axis=2)
        for each in (lines, ops.flip(lines, axis=2))
    )
    side = ops.maximum(1 - before - after, MIN_SIDE)
    start = ops.minimum(ops.relu((1 + before - after - side) / 2), 1 - side)
    return ops.concatenate([start, start + side], axis=1)
