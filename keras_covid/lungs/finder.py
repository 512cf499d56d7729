"""Runs the lung finder's network over a scan, without TensorFlow.

A first pass over a few whole slices tells what they show, and where the lungs are. The second runs
on every slice, cropped to the lungs.
"""

import hashlib
import os
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.special import softmax

from keras_covid.errors import UserError
from keras_covid.imaging.scan import NO_ORIENTATION, LeftOut, NotAScanError, Scan
from keras_covid.layers.window import windowed
from keras_covid.lungs.masks import LEFT, LESION, LUNG, Lungs
from keras_covid.openvino.engine import Compiled, in_parallel

SHIPPED = Path(__file__).with_name("weights")
GRAPH, WEIGHTS, NOTICE = "finder.xml", "finder.safetensors", "NOTICE.txt"
SIZE = 160
MASKS = ("lung", "lesion", "left")
LOGIT_SCALE = 8  # logits are kept as int8
MIN_SIDE = 32
FIRST_PASS_SLICES = 24
MARGIN = 0.1  # around the lungs, as a share of their extent
MIN_CROP = 0.45  # of a side; a closer view of an apex would lack context
MAX_CROP = 0.7  # of a slice; a larger one shows nothing that the first pass missed
MIN_UPRIGHT = 0.9  # validation slices score over 0.95, and turned ones and photographs under this
MIN_LUNG = 0.002  # of a slice
MIN_COMPONENT = 0.02  # of all the lung that was found
Box = tuple[int, int, int, int]  # left, top, right, bottom
Network = Callable[[np.ndarray], Sequence[np.ndarray]]  # from images to `masks` and `view` logits
ACCELERATOR_BATCH = 32


class View(IntEnum):
    UPRIGHT = 0  # an axial slice of the neck or trunk, with or without lung
    TURNED = 1
    OTHER = 2


NO_LUNG = "shows no lung"
REFUSALS = {
    View.TURNED: "is upside down or on its side: the spine must be at the bottom",
    View.OTHER: "does not look like axial chest CT in a lung window",
}


class NoLungError(NotAScanError):
    """It is axial CT of the neck or trunk, but shows no lung."""


class LungFinder:
    def __init__(self, folder: Path, network: Network | None = None) -> None:
        """Without `network`, which takes batches, OpenVINO runs the folder's a slice at a time."""
        if not (folder / GRAPH).is_file():
            raise UserError(f"{folder}: holds no lung finder; give the --out of `train-finder`")
        self._network = network or Compiled(folder / GRAPH)
        self._batch = ACCELERATOR_BATCH if network else 1
        self.digest = hashlib.sha256((folder / GRAPH).with_suffix(".bin").read_bytes()).hexdigest()

    def find(self, scan: Scan) -> Lungs:
        """Raises `NotAScanError` unless the scan is upright axial CT that shows lung."""
        box, logits = self.locate(scan)
        if logits is None:
            logits, _ = self._run(scan, range(len(scan.pixels)), box)
        lungs = Lungs(_at_full_size(_cleaned(logits), box, scan.pixels.shape), scan.geometry)
        if not lungs.areas.any():
            raise NoLungError(NO_LUNG)
        return lungs

    def screen(self, scan: Scan | LeftOut) -> tuple[Scan, Lungs] | LeftOut:
        """As `find`, but a refusal is returned."""
        if isinstance(scan, LeftOut):
            return scan
        try:
            return scan, self.find(scan)
        except NotAScanError as error:
            return LeftOut.because(scan.name, error)

    def locate(self, scan: Scan) -> tuple[Box, np.ndarray | None]:
        """The first pass: where to crop, and its logits if a second pass would add nothing."""
        count, rows, columns = scan.pixels.shape
        if scan.colour:
            raise NotAScanError("a colour picture, not CT")
        if min(rows, columns) < MIN_SIDE:
            raise NotAScanError(f"smaller than {MIN_SIDE} pixels a side")
        whole = (0, 0, columns, rows)
        chosen = np.unique(np.linspace(0, count - 1, FIRST_PASS_SLICES).round().astype(int))
        logits, views = self._run(scan, chosen.tolist(), whole)
        lung = _cleaned(logits)[..., 0] > 0
        shares = lung.mean(axis=(1, 2))
        has_lung = shares.max() >= MIN_LUNG
        # Without lung it is refused anyway, and the view only tells a neck from what is not CT.
        view = np.average(views, axis=0, weights=shares + 1e-4)
        cause = "" if scan.states_orientation else f"; {NO_ORIENTATION}"
        if view[View.UPRIGHT] < (MIN_UPRIGHT if has_lung else 0.1):
            raise NotAScanError(REFUSALS[max(REFUSALS, key=view.__getitem__)] + cause)
        if not has_lung:
            raise NoLungError(NO_LUNG + cause)
        edges = crop_around(lung.max(axis=0), MARGIN)
        if len(chosen) == count and np.prod(edges[2:] - edges[:2]) > MAX_CROP:
            return whole, logits
        left, top, right, bottom = np.round(edges * (columns, rows, columns, rows)).astype(int)
        return (left, top, right, bottom), None

    def _run(self, scan: Scan, indices: Sequence[int], box: Box) -> tuple[np.ndarray, np.ndarray]:
        """These slices' masks, as logits, and the probabilities of their views."""
        left, top, right, bottom = box

        def shrunk(index: int) -> np.ndarray:
            image = windowed(scan.pixels[index, top:bottom, left:right], scan.hounsfield)
            return np.asarray(Image.fromarray(image).resize((SIZE,) * 2, Image.Resampling.BILINEAR))

        def run(first: int) -> tuple[np.ndarray, np.ndarray]:
            images = np.stack([*map(shrunk, indices[first : first + self._batch])])
            masks, views = self._network(images[..., None])
            return np.rint(masks * LOGIT_SCALE).clip(-127, 127).astype(np.int8), views

        masks, views = zip(*in_parallel(run, range(0, len(indices), self._batch)), strict=True)
        return np.concatenate(masks), softmax(np.concatenate(views), axis=1)


def find_lungs(scan: Scan, finder: str | os.PathLike[str] | None = None) -> Lungs:
    """The lungs and lesions in one of `read_scans`'s scans. Raises `UserError` if it is no chest.

    `finder` is a folder from `train-finder`, in place of the shipped weights.
    """
    return open_finder(finder).find(scan)


def open_finder(
    folder: str | os.PathLike[str] | None = None, network: Network | None = None
) -> LungFinder:
    return LungFinder(Path(folder or SHIPPED), network) if folder or network else _shipped()


def crop_around(mask: np.ndarray, margin: float | np.ndarray) -> np.ndarray:
    """(left, top, right, bottom) as shares of a 2-D mask that is not empty."""
    places = [np.flatnonzero(mask.any(axis=axis)) for axis in (0, 1)]
    low, high = np.array([(each[0], each[-1] + 1) for each in places]).T / mask.shape[::-1]
    return widened(low, high, margin)


def widened(low: Any, high: Any, margin: Any, ops: Any = np) -> Any:
    """A box's two corners in one row. `ops` is NumPy or `keras.ops`."""
    reach = ops.maximum((high - low) * (0.5 + margin), MIN_CROP / 2)
    return ops.clip(ops.concatenate([(low + high) / 2 - reach, (low + high) / 2 + reach]), 0, 1)


@cache
def _shipped() -> LungFinder:
    return LungFinder(SHIPPED)


def _cleaned(logits: np.ndarray) -> np.ndarray:
    """Without small patches of "lung" that join the rest in no slice, such as bowel gas."""
    components, _ = ndimage.label(logits[..., 0] > 0)
    sizes = np.bincount(components.ravel())
    stray = sizes < MIN_COMPONENT * sizes[1:].sum()
    stray[0] = False
    logits[..., 0][stray[components]] = -127
    return logits


def _at_full_size(logits: np.ndarray, box: Box, shape: tuple[int, ...]) -> np.ndarray:
    left, top, right, bottom = box
    flags = np.zeros(shape, np.uint8)

    def enlarge(index: int) -> None:
        small = Image.fromarray(logits[index].view(np.uint8) ^ 128)  # 128 is a logit of 0
        large = small.resize((right - left, bottom - top), Image.Resampling.BILINEAR)
        lung, lesion, on_left = (np.asarray(band) > 128 for band in large.split())
        bits = np.uint8(LESION) * lesion | np.uint8(LEFT) * on_left | np.uint8(LUNG)
        flags[index, top:bottom, left:right] = bits * lung

    in_parallel(enlarge, np.flatnonzero((logits[..., 0] > 0).any(axis=(1, 2))).tolist())
    return flags
