"""From DICOM files to series, ordered by position."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from keras_covid.imaging.dicom_header import Header
from keras_covid.imaging.dicom_pixels import read_pixels
from keras_covid.imaging.geometry import Geometry
from keras_covid.imaging.scan import LeftOut, Scan, ScanSource, check_size

MAX_STRAY = 0.1  # of a series: fewer slices of another size are no scan of their own


def find_series(headers: Iterable[Header]) -> tuple[list[ScanSource], list[LeftOut]]:
    series = _grouped(headers, lambda header: (header.series, header.shape, header.plane))
    for divide in (_by_folder, _by_pass, _by_reconstruction, _by_repeat):
        series = [part for whole in series for part in divide(whole)]
    series, left_out = _without_strays(series)
    names = [_name(members) for members in series]
    shared = {name for name, count in Counter(names).items() if count > 1}
    numbers: Counter[str] = Counter()
    sources = []
    for name, members in zip(names, series, strict=True):
        numbers[name] += 1
        members, unplaced = _in_order(_with_positions(members))
        left_out += [LeftOut(h.file.name, "has no position in its series") for h in unplaced]
        placed = all(header.depths for header in members)
        depths = np.array([depth for header in members for depth in header.depths if placed])
        instances = tuple(header.instance for header in members)
        sources.append(
            ScanSource(
                f"{name}#{numbers[name]}" if name in shared else name,
                tuple(header.file for header in members),
                partial(_decode, depths, members[0].shape, _geometry(members, depths), instances),
                members[0].acquisition,
            )
        )
    return sources, left_out


def _grouped(headers: Iterable[Header], key: Callable[[Header], Hashable]) -> list[list[Header]]:
    groups = defaultdict(list)
    for header in headers:
        groups[key(header)].append(header)
    return list(groups.values())


def _by_folder(series: list[Header]) -> list[list[Header]]:
    """Anonymisers give many scans one UID. Folders that repeat one another hold different scans."""
    parts = _grouped(series, lambda header: os.path.dirname(header.file.name))
    return parts if _repeats(parts, "depths") or _repeats(parts, "instance") else [series]


def _by_pass(series: list[Header]) -> list[list[Header]]:
    """Acquisitions are separate scans if they cover the same ground, not if they only adjoin."""
    parts = _grouped(series, lambda header: header.acquisition_number)
    return parts if _repeats(parts, "depths") > 0.3 * len(series) else [series]


def _by_reconstruction(series: list[Header]) -> list[list[Header]]:
    """Kernels or thicknesses are separate scans if their slices alternate along the body."""
    parts = _grouped(series, lambda header: header.reconstruction)
    order = sorted((h.depths, number) for number, part in enumerate(parts) for h in part)
    returns = sum(first[1] != second[1] for first, second in pairwise(order)) - (len(parts) - 1)
    alternate = returns > max(2, (len(series) - max(map(len, parts))) / 2)
    return parts if alternate or _repeats(parts, "depths") > 0.3 * len(series) else [series]


def _by_repeat(series: list[Header]) -> list[list[Header]]:
    """With nothing else to tell them apart, a second slice at each place is of a second scan."""
    if not all(header.geometry and header.instance is not None for header in series):
        return [series]
    copies = _grouped(series, lambda header: (header.uid or header.file, header.instance))
    series = [part[0] for same in copies for part in _grouped(same, lambda header: header.depths)]
    places = _grouped(sorted(series, key=lambda h: h.instance or 0), lambda header: header.depths)
    # Some converters give every slice one position.
    if (count := max(map(len, places))) > len(places) or len(places) > 0.7 * len(series):
        return [series]
    return [[place[n] for place in places if n < len(place)] for n in range(count)]


def _without_strays(series: list[list[Header]]) -> tuple[list[list[Header]], list[LeftOut]]:
    """A few slices of another size or plane, among the files of their series."""
    largest: dict[Hashable, list[Header]] = {}
    for part in sorted(series, key=_frames):
        largest |= {(h.series, os.path.dirname(h.file.name)): part for h in part}
    kept, left_out = [], []
    for part in series:
        own = part[0]
        main = largest[own.series, os.path.dirname(own.file.name)]
        differs = "size" if own.shape != main[0].shape else "plane" * (own.plane != main[0].plane)
        count, most = _frames(part), _frames(main)
        if differs and count < most and count <= max(2, MAX_STRAY * most):
            reason = f"differs in {differs} from the rest of its series, and is left out of it"
            left_out += [LeftOut(header.file.name, reason) for header in part]
        else:
            kept.append(part)
    return kept, left_out


def _frames(series: list[Header]) -> int:
    return sum(len(header.depths) or 1 for header in series)


def _repeats(parts: list[list[Header]], field: str) -> int:
    values = [{getattr(header, field) for header in part} - {None, ()} for part in parts]
    return sum(map(len, values)) - len(set().union(*values))


def _name(series: list[Header]) -> str:
    return os.path.commonpath([header.file.name for header in series]) or "."


def _with_positions(series: list[Header]) -> list[Header]:
    """A slice that states no position gets the one that its instance number implies."""
    known = {h.instance: h for h in series if h.geometry and h.instance is not None}
    lacking = [header for header in series if not header.geometry]
    regular = len(known) + len(lacking) == len(series) and None not in [h.instance for h in lacking]
    if not lacking or not regular or len(known) < 2 or any(len(h.depths) > 1 for h in series):
        return series
    from scipy.interpolate import make_interp_spline  # slow to import, and seldom needed

    places = {
        n: (*h.depths, *h.geometry.origins[0]) for n, h in sorted(known.items()) if h.geometry
    }
    line = make_interp_spline(list(places), list(places.values()), k=1)
    model = next(header.geometry for header in series if header.geometry)
    return list(known.values()) + [
        replace(header, depths=(float(depth),), geometry=replace(model, origins=np.array([origin])))
        for header in lacking
        for depth, *origin in [line(header.instance)]
    ]


def _in_order(series: list[Header]) -> tuple[list[Header], list[Header]]:
    """From head to foot, and the few slices that cannot be placed."""
    placed = sorted((h for h in series if h.depths), key=lambda h: (h.depths[0], h.instance or 0))
    if 2 * len(placed) > len(series):
        return placed, [header for header in series if not header.depths]
    upwards = len(placed) > 1 and (placed[0].instance or 0) > (placed[-1].instance or 0)
    return sorted(series, key=lambda header: header.instance or 0, reverse=upwards), []


def _geometry(series: list[Header], depths: np.ndarray) -> Geometry | None:
    known = [header.geometry for header in series if header.geometry]
    if len(known) < len(series):
        return None
    origins = np.concatenate([each.origins for each in known])
    return replace(known[0], origins=origins[np.argsort(depths, kind="stable")])


def _decode(
    depths: np.ndarray,
    shape: tuple[int, int],
    geometry: Geometry | None,
    instances: tuple[int | None, ...],
    source: ScanSource,
    hu_offset: float | None,
) -> Scan:
    check_size(max(len(depths), len(source.files)), *shape)
    parts, hounsfield = read_pixels(source.files, hu_offset)
    by_file = zip(source.files, instances, parts, strict=True)
    slices = [(frame, file, instance) for file, instance, frames in by_file for frame in frames]
    if len(depths):
        slices = [slices[index] for index in np.argsort(depths, kind="stable")]
    frames, files, numbers = zip(*slices, strict=True)
    names = tuple(file.name for file in files)
    return Scan(
        source.name,
        np.stack(frames),
        hounsfield,
        names,
        geometry=geometry,
        dicom_files=files,
        instances=numbers,
    )
