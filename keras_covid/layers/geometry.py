"""Resampling and morphology for batches of (rows, columns) images, each with a box of its own."""

from keras import ops

from keras_covid.layers.base import Tensor


def _weights(start: Tensor, stop: Tensor, length: Tensor, size: int, cubic: bool) -> Tensor:
    """(batch, size, length) matrices that resample start..stop, as shares of a line, to `size`."""
    extent = ops.cast(length, "float32")
    step = ((stop - start) * extent / size)[:, None, None]
    centres = start[:, None, None] * extent + step * (
        ops.arange(size, dtype="float32")[:, None] + 0.5
    )
    pixels = ops.cast(ops.arange(length), "float32") + 0.5
    # The filter widens when shrinking, which averages instead of aliasing.
    distance = ops.abs(centres - pixels) / ops.maximum(step, 1.0)
    weights = ops.relu(1 - distance)
    if cubic:  # Catmull-Rom
        tail = ops.relu(2 - distance)
        weights = (tail - 1) * tail * tail / 2 + (1 - 2 * weights) * weights * weights
    return weights / ops.sum(weights, axis=-1, keepdims=True)


def resample(images: Tensor, size: int, boxes: Tensor | None = None, cubic: bool = False) -> Tensor:
    """Each image's box (top, left, bottom, right, as shares of the image) at size x size."""
    if boxes is None:
        boxes = ops.convert_to_tensor([[0.0, 0.0, 1.0, 1.0]], "float32")
    shape = ops.shape(images)
    down = _weights(boxes[:, 0], boxes[:, 2], shape[1], size, cubic)
    across = _weights(boxes[:, 1], boxes[:, 3], shape[2], size, cubic)
    resampled = ops.matmul(ops.matmul(down, images), ops.swapaxes(across, 1, 2))
    return ops.reshape(resampled, (-1, size, size))


def dilate(masks: Tensor, width: int = 3) -> Tensor:
    return ops.max_pool(masks[..., None], width, 1, "same", "channels_last")[..., 0]


def erode(masks: Tensor, width: int = 3) -> Tensor:
    return 1 - dilate(1 - masks, width)


def as_mask(condition: Tensor) -> Tensor:
    return ops.cast(condition, "float32")


def bounding_boxes(masks: Tensor) -> Tensor:
    """(top, left, bottom, right) of each square mask as shares; an empty mask gives 0, 0, 1, 1."""
    lines = ops.stack([ops.max(masks, axis=2), ops.max(masks, axis=1)], axis=1)
    size = masks.shape[1]
    # Counted, not found by argmax, whose ties each runtime breaks in its own way.
    before, after = (
        ops.sum(as_mask(ops.cumsum(each, axis=2) == 0), axis=2) / size * ops.max(lines, axis=2)
        for each in (lines, ops.flip(lines, axis=2))
    )
    return ops.concatenate([before, 1 - after], axis=1)
