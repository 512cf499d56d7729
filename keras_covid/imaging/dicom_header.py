"""One DICOM file: whether it is axial CT, where its frames lie, and their Hounsfield values."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import get_decoder

from keras_covid.errors import UserError
from keras_covid.imaging.dicom_codecs import CODECS, PLUGIN
from keras_covid.imaging.files import File
from keras_covid.imaging.geometry import Geometry
from keras_covid.imaging.scan import Acquisition, NotAScanError, check_size
from keras_covid.imaging.units import compact, with_units

AIR = -1024
UPRIGHT = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
MIN_AXIAL_COSINE = 0.8  # gantries tilt by up to 30 degrees
PROTOCOL_TAGS = (
    "Manufacturer",
    "ManufacturerModelName",
    "ConvolutionKernel",
    "KVP",
    "SliceThickness",
)
MODALITY_NOTES = {"CR": " (a radiograph)", "DX": " (a radiograph)", "SR": " (a report)"}

# Anonymisers leave invalid UIDs and dates. pydicom's warnings about them quote the values.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE
warnings.filterwarnings("ignore", module="pydicom")


@dataclass(frozen=True, slots=True)
class Header:
    file: File
    series: tuple[Any, ...]  # equal for the files of one series
    shape: tuple[int, int]
    acquisition: Acquisition
    acquisition_number: str
    instance: int | None
    depths: tuple[float, ...]  # of each frame, growing towards the feet; empty if not stated
    geometry: Geometry | None  # of its frames, once they are oriented


def read_header(file: File) -> Header | None:
    """None for a DICOMDIR, which only lists the files beside it."""
    with file.open() as stream:
        data = pydicom.dcmread(stream, stop_before_pixels=True, force=True)
    if "DirectoryRecordSequence" in data:
        return None
    _require_axial_ct(data)
    cosines = _cosines(data)
    rows, columns, frames = int(data.Rows), int(data.Columns), int(data.get("NumberOfFrames") or 1)
    check_size(frames, rows, columns)
    acquisition = Acquisition(
        patient=_text(data, "PatientID"),
        site=_text(data, "IssuerOfPatientID") or _text(data, "InstitutionName"),
        study=_text(data, "StudyInstanceUID"),
        tags=tuple((tag, _text(data, tag)) for tag in PROTOCOL_TAGS),
    )
    numbers = (_text(data, "SeriesInstanceUID"), _text(data, "SeriesNumber"))
    positions, layout = _positions(data, frames), (rows, columns, *np.round(cosines, 1).flat)
    instance = data.get("InstanceNumber")
    return Header(
        file,
        (acquisition.patient, acquisition.study, numbers, layout),
        (rows, columns),
        acquisition,
        _text(data, "AcquisitionNumber"),
        int(instance) if isinstance(instance, int) else None,
        _depths(positions, cosines),
        _geometry(data, positions, cosines),
    )


def read_frames(file: File, hu_offset: float | None) -> tuple[np.ndarray, bool]:
    """The file's frames in their stored order, oriented, and whether they are Hounsfield units."""
    with file.open() as stream:
        data = pydicom.dcmread(stream, force=True)
    if "PixelData" not in data:
        raise UserError("truncated: its pixels are missing")
    syntax = data.file_meta.setdefault("TransferSyntaxUID", uid.ImplicitVRLittleEndian).value
    stored, _ = get_decoder(syntax).as_array(
        data, decoding_plugin=PLUGIN if syntax in CODECS else ""
    )
    stored = stored.reshape(-1, data.Rows, data.Columns)
    if _frame_value(data, 0, "PixelValueTransformationSequence", "RescaleIntercept") is not None:
        # MONOCHROME1 only changes how Hounsfield units are displayed.
        frames = np.stack([_hounsfield(data, index, frame) for index, frame in enumerate(stored)])
        return _oriented(frames, _cosines(data)), True
    if data.PhotometricInterpretation == "MONOCHROME1":
        stored = ~stored if data.PixelRepresentation else 2**data.BitsStored - 1 - stored
    frames, hounsfield = with_units(stored, hu_offset)
    return _oriented(frames, _cosines(data)), hounsfield


def _require_axial_ct(data: pydicom.Dataset) -> None:
    modality = _text(data, "Modality").upper()
    storage = uid.UID(_text(data, "SOPClassUID"))
    kinds = _text(data, "ImageType").upper()
    if modality not in ("CT", ""):
        raise NotAScanError(f"modality is {modality}{MODALITY_NOTES.get(modality, '')}, not CT")
    if "Rows" not in data or "Columns" not in data:
        if not storage or "Image" in storage.name:
            raise UserError("damaged or truncated: its DICOM header is incomplete")
        raise NotAScanError(f"holds no image ({storage.name})")
    if any(word in kinds for word in ("LOCALIZER", "SCOUT", "TOPOGRAM")):
        raise NotAScanError("a scout (localizer), not an axial slice")
    captured = "Secondary Capture" in storage.name and "ImageOrientationPatient" not in data
    if captured or any(word in kinds for word in ("DOSE", "SCREEN SAVE", "PROT'")):
        raise NotAScanError("a dose report or screen capture, not a slice")
    if data.get("SamplesPerPixel", 1) != 1:
        raise NotAScanError("a colour rendering, not a slice")
    normal = np.abs(np.cross(*_cosines(data)))
    if normal[2] < MIN_AXIAL_COSINE:
        plane = ("sagittal", "coronal", "oblique")[normal.argmax()]
        raise NotAScanError(f"not axial: its plane is {plane}")


def _text(data: pydicom.Dataset, keyword: str) -> str:
    return str(data.get(keyword) or "").strip()


def _frame_value(data: pydicom.Dataset, frame: int, group: str, keyword: str) -> Any:
    """An attribute, which Enhanced CT keeps in a functional group of the frame's or of all."""
    own = data.get("PerFrameFunctionalGroupsSequence", [])[frame : frame + 1]
    for groups in (*own, *data.get("SharedFunctionalGroupsSequence", [])):
        if groups.get(group) and keyword in groups.get(group)[0]:
            return groups.get(group)[0].get(keyword)
    return data.get(keyword)


def _cosines(data: pydicom.Dataset) -> np.ndarray:
    """The patient directions (left, back, head) along a row, and down a column."""
    stated = _frame_value(data, 0, "PlaneOrientationSequence", "ImageOrientationPatient")
    return np.array(stated or UPRIGHT, dtype=float).reshape(2, 3)


def _positions(data: pydicom.Dataset, frames: int) -> np.ndarray:
    """(frames, 3), or no rows unless every frame states its own."""
    positions = [
        _frame_value(data, frame, "PlanePositionSequence", "ImagePositionPatient")
        for frame in range(frames)
    ]
    return np.array(positions, dtype=float) if all(positions) else np.empty((0, 3))


def _depths(positions: np.ndarray, cosines: np.ndarray) -> tuple[float, ...]:
    normal = np.cross(*cosines)
    return tuple((positions @ (-normal * np.sign(normal[2]))).round(3).tolist())


def _geometry(data: pydicom.Dataset, positions: np.ndarray, cosines: np.ndarray) -> Geometry | None:
    if not len(positions):
        return None
    try:
        spacing = np.array(_frame_value(data, 0, "PixelMeasuresSequence", "PixelSpacing"), float)
    except ValueError:  # the pixels are still good
        spacing = np.zeros(2)
    to_scale = spacing.shape == (2,) and bool((spacing > 0).all())
    spacing = spacing if to_scale else np.ones(2)
    # The offsets in mm of the four corners, turned as the pixels are.
    steps, last = cosines[::-1] * spacing[:, None], np.array([data.Rows, data.Columns]) - 1
    corners = _oriented(np.einsum("kij,k,kd->dij", np.indices((2, 2)), last, steps), cosines)
    lengths = np.maximum(last[::-1] if _transposed(cosines) else last, 1)
    origin = corners[:, 0, 0]
    down, across = ([corners[:, 1, 0], corners[:, 0, 1]] - origin) / lengths[:, None]
    return Geometry(positions + origin, down, across, to_scale)


def _hounsfield(data: pydicom.Dataset, frame: int, stored: np.ndarray) -> np.ndarray:
    slope, intercept = (
        _frame_value(data, frame, "PixelValueTransformationSequence", keyword)
        for keyword in ("RescaleSlope", "RescaleIntercept")
    )
    values = stored.astype(np.float32) * float(slope or 1) + float(intercept)
    padding = data.get("PixelPaddingValue")
    if isinstance(padding, int):  # padding that is denser than air would pass for a body
        limit = data.get("PixelPaddingRangeLimit")
        bounds = np.array([padding, padding if limit is None else limit]).astype(stored.dtype)
        values[(stored >= bounds.min()) & (stored <= bounds.max()) & (values > AIR)] = AIR
    return compact(values)


def as_stored(mask: np.ndarray, sources: Sequence[pydicom.Dataset]) -> np.ndarray:
    """A scan's mask in the layout of its files' pixels, and in the order of their frames."""
    cosines = _cosines(sources[0])
    positions = [_positions(each, int(each.get("NumberOfFrames") or 1)) for each in sources]
    if not all(map(len, positions)):
        raise UserError("some of its headers lack the slice's position")
    order = np.argsort(_depths(np.concatenate(positions), cosines), kind="stable")
    mask = _flipped(mask[np.argsort(order)], cosines)
    return mask.swapaxes(1, 2) if _transposed(cosines) else mask


def _oriented(frames: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    return _flipped(frames.swapaxes(1, 2) if _transposed(cosines) else frames, cosines)


def _transposed(cosines: np.ndarray) -> bool:
    return abs(cosines[0, 1]) > abs(cosines[0, 0])


def _flipped(frames: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    across, down = cosines[::-1] if _transposed(cosines) else cosines
    return frames[:, :: 1 if down[1] > 0 else -1, :: 1 if across[0] > 0 else -1]
