"""The display window. It loads no back end, so that readers and `audit` can share it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

# COVIDx CT's lung window, in Hounsfield units.
CENTRE = -600.0
WIDTH = 1500.0
# Many files stop here, while others pad the field of view with less; both must look the same.
FLOOR = -1024.0


def lung_window(hounsfield: Any, ops: Any = np) -> Any:
    """Hounsfield units to 0..1. `ops` is NumPy or `keras.ops`."""
    hounsfield = ops.maximum(hounsfield, FLOOR)
    return ops.clip((hounsfield - (CENTRE - WIDTH / 2)) / WIDTH, 0.0, 1.0)


def windowed(pixels: np.ndarray, hounsfield: bool) -> np.ndarray:
    """A scan's pixels as float32 in 0..1. 8-bit pixels were windowed by whoever made them."""
    pixels = pixels.astype(np.float32)
    return lung_window(pixels) if hounsfield else pixels / 255


def windowed_chunks(pixels: np.ndarray, hounsfield: bool) -> Iterator[tuple[slice, np.ndarray]]:
    """A few windowed slices at a time, with their place: a whole scan in float32 is large."""
    step = max(1, 16 * 512 * 512 // pixels[0].size)
    for first in range(0, len(pixels), step):
        yield slice(first, first + step), windowed(pixels[first : first + step], hounsfield)
