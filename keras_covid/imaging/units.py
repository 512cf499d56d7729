"""What the numbers mean in a file that does not say."""

import numpy as np

from keras_covid.errors import UserError

AIR_AND_LUNG = (-1100, -500)  # in Hounsfield units; padding lies lower


def with_units(values: np.ndarray, hu_offset: float | None) -> tuple[np.ndarray, bool]:
    """The pixels of a `Scan`, and whether they are in Hounsfield units."""
    if values.dtype == np.uint8:
        return values, False
    low, high = values.min(), values.max()
    if not np.isfinite(low + 0.0 * high):
        raise UserError("holds pixels that are not finite numbers")
    if np.mean((values > AIR_AND_LUNG[0]) & (values < AIR_AND_LUNG[1])) > 0.01:
        return compact(values), True
    if values.dtype.kind == "f" and low >= 0 and high <= 1:
        return np.round(values * 255).astype(np.uint8), False
    if hu_offset is None:
        raise UserError(
            f"its values ({low:g} to {high:g}) are neither 8-bit nor Hounsfield units: give "
            "--hu-offset N, where HU = value - N (1024 for COVID-CTset, 32768 for DeepLesion)"
        )
    return compact(values.astype(np.float32) - np.float32(hu_offset)), True


def compact(hounsfield: np.ndarray) -> np.ndarray:
    """int16 where that loses nothing, which halves a scan's memory; else float32."""
    with np.errstate(invalid="ignore"):
        small = hounsfield.astype(np.int16, copy=False)
    return small if np.array_equal(small, hounsfield) else hounsfield.astype(np.float32)
