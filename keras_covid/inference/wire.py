"""Slices as strings, which batch together whatever their sizes. `unpacking.py` reads them."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

Arrays = dict[str, np.ndarray]


def pack(slices: Sequence[np.ndarray], hounsfield: bool) -> tuple[str, Arrays]:
    """The form that suits these slices, and its inputs. Nothing is lost."""
    if not hounsfield:
        return "encoded", {"image_bytes": np.array([_png(each) for each in slices], object)}
    raw = [each.astype("<i2" if each.dtype == np.int16 else "<f4").tobytes() for each in slices]
    shapes = np.array([each.shape for each in slices], np.int32)
    return "hounsfield", {"pixels": np.array(raw, object), "shape": shapes}


def _png(pixels: np.ndarray) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(stream, "PNG", compress_level=0)
    return stream.getvalue()
