"""The display window. It loads no back end, so that readers and `audit` can share it."""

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
