"""Whether a scan holds the whole lungs, in a known orientation."""

import numpy as np

from keras_covid.imaging.scan import NO_ORIENTATION, Scan
from keras_covid.lungs.masks import Lungs

MAX_END_AREA = 0.15  # of the largest slice's lung, in the first and the last slice
MAX_DISTANCE = 15  # mm between slices; lesions can hide in more
MIN_SLICES = 12  # with lung, where distances are not known
MAX_EDGE = 0.15  # of a slice's side that the lungs may touch


def scan_doubt(scan: Scan, lungs: Lungs) -> str | None:
    """Why no result for this scan can be `ok`, if there is a reason."""
    mirrored = None if scan.states_orientation else f"{NO_ORIENTATION}, so it may be mirrored"
    return "; ".join(filter(None, (missing_lung(lungs), mirrored))) or None


def missing_lung(lungs: Lungs) -> str | None:
    """The reason why some of the lungs cannot be seen, if there is one. A lone slice has none."""
    if len(lungs.flags) == 1:
        return None
    return "; ".join(filter(None, (_gap(lungs), _cut_off(lungs)))) or None


def _gap(lungs: Lungs) -> str | None:
    geometry, first, last = lungs.geometry, lungs.slices[0], lungs.slices[-1]
    large = np.flatnonzero(lungs.areas > MAX_END_AREA * lungs.areas.max())
    if len(blank := np.flatnonzero(lungs.areas[large[0] : large[-1]] == 0)):
        return f"has a gap: slice {large[0] + blank[0]} shows no lung, but those around it do"
    if geometry is None or geometry.slice_distance is None:
        count = len(lungs.slices)
        return f"only {count} slices show lung" if count < MIN_SLICES else None
    for index in np.flatnonzero(geometry.gaps):
        if first - 1 <= index <= last:
            return f"has a gap of {geometry.distances[index]:.0f} mm after slice {index}"
    if geometry.slice_distance > MAX_DISTANCE:
        return f"has gaps: its slices are {geometry.slice_distance:.0f} mm apart"
    return None


def _cut_off(lungs: Lungs) -> str | None:
    ends = lungs.areas[[0, -1]] / lungs.areas.max()
    if cut := [
        name for name, area in zip(("first", "last"), ends, strict=True) if area > MAX_END_AREA
    ]:
        much = "most of the lungs are" if ends.max() > 0.9 else "part of the lungs is"
        return f"{much} missing: they reach beyond the scan's {' and '.join(cut)} slice"
    edges = (lungs.flags[:, [0, -1]], lungs.flags[:, :, [0, -1]].swapaxes(1, 2))
    if max((each > 0).mean(axis=2).max() for each in edges) > MAX_EDGE:
        return "part of the lungs is missing: they reach beyond the field of view"
    return None
