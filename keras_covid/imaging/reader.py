"""Finds the scans at a path, whatever their formats."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from keras_covid.errors import UserError
from keras_covid.imaging.dicom_header import Header, read_header
from keras_covid.imaging.dicom_series import find_series
from keras_covid.imaging.files import File, members, natural_order, walk
from keras_covid.imaging.itk_volumes import itk_source
from keras_covid.imaging.nifti import decode_nifti
from keras_covid.imaging.pictures import decode_pictures
from keras_covid.imaging.scan import LeftOut, Scan, ScanSource, check_size
from keras_covid.imaging.units import with_units

log = logging.getLogger(__name__)

Input = str | os.PathLike[str] | Scan | np.ndarray


@dataclass
class Found:
    sources: list[ScanSource] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


class Scans(list[Scan]):
    """A list of scans that also tells what was `left_out`, and why."""

    left_out: list[LeftOut]


def read_scans(
    path: str | os.PathLike[str], *, hu_offset: float | None = None, stack: bool = False
) -> Scans:
    """Every scan in a file, folder or ZIP archive. Raises `UserError` if there is none.

    With `stack`, the numbered pictures in each folder are one scan. `hu_offset` is for 16-bit
    files that do not state their units: HU = value - hu_offset.
    """
    found = list(each_scan([path], hu_offset, stack))
    scans = Scans(each for each in found if isinstance(each, Scan))
    scans.left_out = [each for each in found if isinstance(each, LeftOut)]
    if not scans:
        raise UserError("; ".join(map(str, scans.left_out[:5])))
    if scans.left_out:
        log.warning("%d left out; the result's left_out says which and why", len(scans.left_out))
    return scans


def each_scan(
    inputs: Iterable[Input], hu_offset: float | None, stack: bool
) -> Iterator[Scan | LeftOut]:
    """Decodes one scan at a time."""
    for number, given in enumerate(inputs):
        if isinstance(given, Scan):
            yield given
        elif isinstance(given, np.ndarray):
            source = ScanSource(f"array {number}", (), partial(_from_array, given))
            yield from read_each(Found([source]), hu_offset)
        else:
            yield from read_each(find_scans(os.fspath(given), stack), hu_offset)


def read_each(found: Found, hu_offset: float | None) -> Iterator[Scan | LeftOut]:
    for source in found.sources:
        try:
            yield source.read(hu_offset)
        except UserError as error:
            yield LeftOut.because(source.name, error)
    yield from found.left_out


def find_scans(path: str, stack: bool = False) -> Found:
    """Reads headers only. A path that yields nothing at all is itself left out."""
    if os.path.basename(path).upper() == "DICOMDIR" and os.path.isfile(path):
        path = os.path.dirname(path) or "."
    found = sort_files(walk(path), stack)
    if not found.sources and not found.left_out:
        verb = "holds no" if os.path.isdir(path) else "is not a"
        reason = f"{verb} DICOM, NIfTI, NRRD, MetaImage, PNG, JPEG, TIFF or BMP file"
        found.left_out.append(LeftOut(path, reason, damaged=True))
    return found


def sort_files(files: Iterable[File], stack: bool) -> Found:
    """Groups files into scans. Files of no image format, such as notes, are passed over."""
    found = Found()
    headers: list[Header] = []
    pictures: dict[str, list[File]] = defaultdict(list)

    def sort(file: File) -> None:
        try:
            match file.format():
                case "zip":
                    for member in members(file):
                        sort(member)
                case "dicom":
                    headers.extend(filter(None, [read_header(file)]))
                case "nifti":
                    found.sources.append(ScanSource(file.name, (file,), decode_nifti))
                case "itk":
                    found.sources.append(itk_source(file))
                case "picture" if stack:
                    pictures[os.path.dirname(file.name)].append(file)
                case "picture":
                    found.sources.append(picture(file))
        except Exception as error:  # parsers raise anything at all on a damaged file
            found.left_out.append(LeftOut.because(file.name, error))

    for file in files:
        sort(file)
    for folder, slices in pictures.items():
        slices.sort(key=lambda file: natural_order(file.name))
        found.sources.append(ScanSource(folder or ".", tuple(slices), decode_pictures))
    series, strays = find_series(headers)
    found.sources += series
    found.left_out = _merged(found.left_out + strays)
    return found


def _merged(left_out: list[LeftOut]) -> list[LeftOut]:
    """One entry for a folder's files that are refused for one reason, such as an MR series."""
    alike = defaultdict(list)
    for each in left_out:
        alike[each.name if each.damaged else os.path.dirname(each.name), each.reason].append(each)
    return [
        replace(first, reason=f"{first.reason} (and {len(more)} more beside it)") if more else first
        for first, *more in alike.values()
    ]


def _from_array(array: np.ndarray, source: ScanSource, hu_offset: float | None) -> Scan:
    """Its units are judged as a file's are, if that states none."""
    pixels = array[..., 0] if array.ndim > 2 and array.shape[-1] == 1 else array
    pixels = pixels[None] if pixels.ndim == 2 else pixels
    if (
        pixels.ndim != 3
        or pixels.shape[-1] <= 4
        or not pixels.size
        or pixels.dtype.kind not in "iuf"
    ):
        raise UserError(
            f"has the shape {array.shape} and type {array.dtype}; give grey numbers as "
            "(rows, columns) or (slices, rows, columns)"
        )
    check_size(*pixels.shape)
    return Scan(source.name, *with_units(pixels, hu_offset), (source.name,) * len(pixels))


def picture(file: File) -> ScanSource:
    return ScanSource(file.name, (file,), decode_pictures)
