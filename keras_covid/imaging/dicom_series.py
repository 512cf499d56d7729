"""From DICOM files to series, ordered by position."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from keras_covid.errors import UserError
from keras_covid.imaging.dicom_header import Header, read_frames
from keras_covid.imaging.files import File
from keras_covid.imaging.geometry import Geometry
from keras_covid.imaging.scan import Scan, ScanSource, check_size, unreadable
from keras_covid.threads import cores


def find_series(headers: Iterable[Header]) -> list[ScanSource]:
    series = _grouped(headers, lambda header: header.series)
    series = [part for whole in series for scan in _by_folder(whole) for part in _by_pass(scan)]
    names = [_name(members) for members in series]
    shared = {name for name, count in Counter(names).items() if count > 1}
    numbers: Counter[str] = Counter()
    sources = []
    for name, members in zip(names, series, strict=True):
        numbers[name] += 1
        members = _with_positions(members)
        members.sort(key=lambda header: (header.depths[:1], header.instance or 0))
        placed = all(header.depths for header in members)
        if not placed:
            members.sort(key=lambda header: header.instance or 0)
        depths = np.array([depth for header in members for depth in header.depths if placed])
        sources.append(
            ScanSource(
                f"{name}#{numbers[name]}" if name in shared else name,
                tuple(header.file for header in members),
                partial(_decode, depths, members[0].shape, _geometry(members, depths)),
                members[0].acquisition,
            )
        )
    return sources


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


def _repeats(parts: list[list[Header]], field: str) -> int:
    values = [{getattr(header, field) for header in part} - {None, ()} for part in parts]
    return sum(map(len, values)) - len(set().union(*values))


def _name(series: list[Header]) -> str:
    return os.path.commonpath([header.file.name for header in series]) or "."


def _with_positions(series: list[Header]) -> list[Header]:
    """A slice that states no position gets the one that its instance number implies."""
    known = {h.instance: h for h in series if h.geometry and h.instance is not None}
    lacking = [header for header in series if not header.geometry]
    regular = len(known) + len(lacking) == len(series) and all(h.instance for h in lacking)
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
    source: ScanSource,
    hu_offset: float | None,
) -> Scan:
    def read(file: File) -> tuple[np.ndarray, bool]:
        try:
            return read_frames(file, hu_offset)
        except Exception as error:
            if len(source.files) == 1:
                raise
            reason = error if isinstance(error, UserError) else unreadable(error)
            raise UserError(f"{os.path.basename(file.name)}: {reason}") from error

    check_size(max(len(depths), len(source.files)), *shape)
    with ThreadPoolExecutor(min(len(source.files), cores())) as pool:
        parts = list(pool.map(read, source.files))
    if len({hounsfield for _, hounsfield in parts}) > 1:
        raise UserError("only some of its slices are in Hounsfield units")
    slices = [
        (frame, file)
        for file, (frames, _) in zip(source.files, parts, strict=True)
        for frame in frames
    ]
    if len(depths):
        slices = [slices[index] for index in np.argsort(depths, kind="stable")]
    frames, files = zip(*slices, strict=True)
    names = tuple(file.name for file in files)
    return Scan(
        source.name, np.stack(frames), parts[0][1], names, geometry=geometry, dicom_files=files
    )
