"""Changes to a windowed slice that leave its anatomy, and so the right answer, as they were."""

import io
import zlib
from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy import ndimage

from keras_covid.runtimes.classifier import Slice

Change = Callable[[np.ndarray], np.ndarray]
FRAGILE_DROP = 0.1  # in balanced accuracy


def _noise(image: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(zlib.crc32(image.tobytes()))
    return image + rng.normal(0, 0.03, image.shape)


def _jpeg(image: np.ndarray) -> np.ndarray:
    stream = io.BytesIO()
    Image.fromarray(np.round(image * 255).astype(np.uint8)).save(stream, "JPEG", quality=50)
    return np.asarray(Image.open(stream)) / 255


def _crop(image: np.ndarray) -> np.ndarray:
    rows, columns = (round(0.07 * side) for side in image.shape)
    return image[rows : image.shape[0] - rows, columns : image.shape[1] - columns]


WINDOWS: dict[str, Change] = {
    "narrow window": lambda x: (x - 0.05) / 0.65,
    "wide window": lambda x: 0.08 + 0.8 * x,
    "dark window": lambda x: x**1.5,
}
CHANGES: dict[str, Change] = WINDOWS | {
    "blur": lambda x: ndimage.gaussian_filter(x, max(x.shape) / 160),
    "noise": _noise,
    "JPEG": _jpeg,
    "crop": _crop,
}


def changed(one: Slice, change: Change) -> Slice:
    return Slice.of_windowed(np.clip(change(one.windowed()), 0, 1).astype(np.float32))
