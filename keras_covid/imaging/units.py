"""What the numbers mean in a file that does not say, or whose word is not to be trusted."""

import numpy as np

from keras_covid.errors import UserError

AIR_AND_LUNG = (-1100, -500)  # in Hounsfield units; padding mostly lies lower
DENSE = 800  # bone in Hounsfield units, and soft tissue in files that add 1024
OVERSHOOT = 16  # grey levels by which resampling may leave 0..255


def with_units(
    values: np.ndarray, hu_offset: float | None, claims_hounsfield: bool = False
) -> tuple[np.ndarray, bool]:
    """The pixels of a `Scan`, and whether they are in Hounsfield units.

    `hu_offset` wins unless it cannot be true, so that one folder may hold files with and without.
    """
    if values.dtype == np.uint8:
        return values, False
    low, high = values.min(), values.max()
    if not np.isfinite(low + 0.0 * high):
        raise UserError("holds pixels that are not finite numbers")
    if values.dtype.kind == "f" and low >= 0 and high <= 1:
        return np.round(values * 255).astype(np.uint8), False
    sample = values[:, ::2, ::2]
    count = np.count_nonzero(sample > DENSE)
    dense = count > 0.05 * sample.size
    air = _air(sample, least_varied=count / 4 if dense else 0)
    if hu_offset and (air is None or dense or air - hu_offset > AIR_AND_LUNG[0]):
        return compact(values.astype(np.float32) - np.float32(hu_offset)), True
    if air is not None or hu_offset == 0:
        return compact(values), True
    if low >= -OVERSHOOT and high <= 255 + OVERSHOOT:
        return np.round(values).clip(0, 255).astype(np.uint8), False
    if claims_hounsfield and not dense:
        return compact(values), True
    raise UserError(
        f"its values ({low:g} to {high:g}) are neither 8-bit nor Hounsfield units: give "
        "--hu-offset N, where HU = value - N (1024 for COVID-CTset, 32768 for DeepLesion)"
    )


def _air(sample: np.ndarray, least_varied: float) -> float | None:
    """The usual value of air and lung, if the pixels are Hounsfield units as they stand."""
    air = sample[(sample > AIR_AND_LUNG[0]) & (sample < AIR_AND_LUNG[1])]
    if air.size <= 0.01 * sample.size:
        return None
    # Padding is one value, and real air is noisy. A body of bone in such air has an offset.
    usual = np.median(air)
    return None if np.count_nonzero(air != usual) < least_varied else float(usual)


def compact(hounsfield: np.ndarray) -> np.ndarray:
    """int16 where that loses nothing, which halves a scan's memory; else float32."""
    with np.errstate(invalid="ignore"):
        small = hounsfield.astype(np.int16, copy=False)
    return small if np.array_equal(small, hounsfield) else hounsfield.astype(np.float32)
