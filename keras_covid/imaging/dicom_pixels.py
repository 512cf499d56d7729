"""A DICOM series' pixels, and their units."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import get_decoder

from keras_covid.errors import UserError
from keras_covid.imaging.dicom_codecs import CODECS, PLUGIN
from keras_covid.imaging.dicom_header import frame_value, oriented
from keras_covid.imaging.files import File
from keras_covid.imaging.scan import NotAScanError, unreadable
from keras_covid.imaging.units import compact, with_units
from keras_covid.threads import cores

AIR = -1024
RESCALE = "PixelValueTransformationSequence"
HOUNSFIELD = re.compile(r"|HU|HOUN.*")
UNSPECIFIED = ("US", "UNSPECIFIED")  # GDCM, and so ITK, writes this for Hounsfield units too


class Frames(NamedTuple):
    values: np.ndarray  # rescaled, if the file has a rescale
    rescaled: bool
    trusted: bool  # whether its tags alone show that the values are Hounsfield units
    grey: np.ndarray | None  # the stored values, if they can only be a windowed picture


def read_pixels(files: Sequence[File], hu_offset: float | None) -> tuple[list[np.ndarray], bool]:
    """Each file's frames in their stored order, oriented, and whether they are Hounsfield units."""

    def read(file: File) -> Frames:
        try:
            return _read_frames(file, hu_offset)
        except Exception as error:
            if len(files) == 1 or isinstance(error, NotAScanError):
                raise
            reason = error if isinstance(error, UserError) else unreadable(error)
            raise UserError(f"{os.path.basename(file.name)}: {reason}") from error

    with ThreadPoolExecutor(min(len(files), cores())) as pool:
        parts = list(pool.map(read, files))
    # A slice of air alone fits 8 bits too, and a slice of bone lacks air: the whole series decides.
    if len(greys := [each.grey for each in parts if each.grey is not None]) == len(parts):
        return greys, False
    rescaled, trusted = all(each.rescaled for each in parts), any(each.trusted for each in parts)
    values = [each.values for each in parts]
    if rescaled and trusted:
        return values, True
    unsure = [index for index, each in enumerate(parts) if not each.trusted]
    pixels, hounsfield = with_units(
        np.concatenate([values[n] for n in unsure]), hu_offset, rescaled
    )
    if trusted and not hounsfield:
        raise UserError("only some of its slices are in Hounsfield units")
    ends = np.cumsum([len(values[index]) for index in unsure])
    for index, own in zip(unsure, np.split(pixels, ends), strict=False):
        values[index] = own
    return values, hounsfield


def _read_frames(file: File, hu_offset: float | None) -> Frames:
    with file.open() as stream:
        data = pydicom.dcmread(stream, force=True)
    if "PixelData" not in data:
        raise UserError("truncated: its pixels are missing")
    unit = str(frame_value(data, 0, RESCALE, "RescaleType") or "").strip().upper()
    in_hounsfield = bool(HOUNSFIELD.fullmatch(unit))
    if not in_hounsfield and unit not in UNSPECIFIED and hu_offset is None:
        raise NotAScanError(
            f"not in Hounsfield units: its RescaleType is {unit[:16]} (--hu-offset 0 overrules it)"
        )
    syntax = data.file_meta.setdefault("TransferSyntaxUID", uid.ImplicitVRLittleEndian).value
    stored, _ = get_decoder(syntax).as_array(
        data, decoding_plugin=PLUGIN if syntax in CODECS else ""
    )
    stored = oriented(stored.reshape(-1, data.Rows, data.Columns), data)
    inverted = data.PhotometricInterpretation == "MONOCHROME1"
    if (rescale := _rescale(data, 0)) is None:
        if inverted:
            stored = ~stored if data.PixelRepresentation else 2**data.BitsStored - 1 - stored
        return Frames(stored, False, False, None)
    # MONOCHROME1 only changes how Hounsfield units are displayed.
    values = np.stack([_rescaled(data, index, frame) for index, frame in enumerate(stored)])
    darkest, brightest = sorted((rescale[1], rescale[1] + 255 * rescale[0]))
    grey = None
    if not darkest < -500 < brightest and stored.max() <= 255 and stored.min() >= 0:
        grey = (255 - stored if inverted else stored).astype(np.uint8)
    # Converters write a slope of 1 and an intercept of 0, whatever the values are.
    return Frames(values, True, in_hounsfield and rescale != (1, 0), grey)


def _rescale(data: pydicom.Dataset, frame: int) -> tuple[float, float] | None:
    slope, intercept = (
        frame_value(data, frame, RESCALE, name) for name in ("RescaleSlope", "RescaleIntercept")
    )
    return None if intercept is None else (float(slope or 1), float(intercept))


def _rescaled(data: pydicom.Dataset, frame: int, stored: np.ndarray) -> np.ndarray:
    if (rescale := _rescale(data, frame)) is None:
        raise UserError("only some of its frames have a rescale")
    values = stored.astype(np.float32) * rescale[0] + rescale[1]
    padding = data.get("PixelPaddingValue")
    if isinstance(padding, int):  # padding that is denser than air would pass for a body
        limit = data.get("PixelPaddingRangeLimit")
        bounds = np.array([padding, padding if limit is None else limit]).astype(stored.dtype)
        values[(stored >= bounds.min()) & (stored <= bounds.max()) & (values > AIR)] = AIR
    return compact(values)
