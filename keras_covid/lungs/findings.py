"""What a scan's answer takes from the lung finder. `ops` is NumPy or, in an export, `keras.ops`."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from keras_covid.imaging.scan import Scan
from keras_covid.layers.window import windowed
from keras_covid.lungs.masks import Lungs

APPEARANCE_SLICES = 5
# Each measure, and a difference in it that is too small to mean another source.
APPEARANCE = {
    "grey of air": 0.02,
    "grey of tissue": 0.01,
    "share of tissue that is white": 0.05,
    "fine detail in air": 0.08,
    "fine detail in tissue": 0.08,
    "coarse detail in air": 0.06,
    "coarse detail in tissue": 0.06,
    "pixels a side": 0.1,
}


class Findings(NamedTuple):
    lung: Any  # pixels in each slice
    lesion: Any
    appearance: Any  # the `APPEARANCE` measures; zeros without lung

    @classmethod
    def of(cls, scan: Scan, lungs: Lungs, shape: Sequence[int] | None = None) -> Self:
        """`shape` is the file's rows and columns, if the scan is a box cut from it."""
        sides = np.array(shape or scan.pixels.shape[1:])
        chosen, times = np.unique(draw(lungs.areas, APPEARANCE_SLICES), return_counts=True)
        measures = [
            appearance(windowed(scan.pixels[i], scan.hounsfield), lungs.flags[i] > 0, sides)
            for i in chosen
        ]
        return cls(lungs.areas, lungs.lesion_areas, np.average(measures, 0, times))


def draw(amounts: Any, count: int, ops: Any = np) -> Any:
    """`count` slices in order, each standing for an equal share of the amounts. Some may repeat."""
    edges = ops.cumsum(amounts * np.float32(1))
    marks = edges[-1] * ((np.arange(count, dtype=np.float32) + 0.5) / count)
    return ops.sum(ops.where(edges < marks[:, None], 1, 0), axis=1)


def appearance(image: Any, lung: Any, sides: Any, ops: Any = np) -> Any:
    """How a windowed slice was scanned and displayed, from the plain air and tissue at its lungs.

    It is measured at the slice's own size, since resizing would hide the kernel and the dose.
    """
    one = np.float32(1)
    lung = ops.where(lung, one, 0 * one)
    near = _span(ops.max(lung, axis=1), ops)[:, None] * _span(ops.max(lung, axis=0), ops)
    smooth = _blurred(image, ops)
    smoother = _blurred(_blurred(smooth, ops), ops)
    fine, coarse = ops.abs(image - smooth), ops.abs(smooth - smoother)
    flat = ops.exp(-coarse / 0.015)  # away from vessels and edges
    air = lung * flat * ops.exp(-8 * smoother)
    tissue = (near - lung) * flat * ops.where(smoother > 0.5, one, 0 * one)

    def mean(values: Any, weights: Any) -> Any:
        return ops.sum(values * weights) / (ops.sum(weights) + 1e-6)

    greys = [
        mean(image, air),
        mean(image, tissue),
        mean(ops.where(image > 0.995, one, 0 * one), tissue),
    ]
    details = [ops.log(mean(d, part) + 0.002) for d in (fine, coarse) for part in (air, tissue)]
    return ops.stack([*greys, *details, ops.mean(ops.log(sides * one))])


def _span(line: Any, ops: Any) -> Any:
    """1 from the first 1 to the last."""
    return ops.minimum(ops.cumsum(line) * ops.cumsum(line[::-1])[::-1], 1)


def _blurred(image: Any, ops: Any) -> Any:
    wide = ops.pad(image, ((1, 1), (1, 1)), mode="symmetric")
    wide = wide[:-2] + wide[1:-1] + wide[2:]
    return (wide[:, :-2] + wide[:, 1:-1] + wide[:, 2:]) / 9
