"""One DICOM file: whether it is axial CT, and where its frames lie."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pydicom
from pydicom import uid

from keras_covid.errors import UserError
from keras_covid.imaging.files import File
from keras_covid.imaging.geometry import Geometry
from keras_covid.imaging.scan import PROTOCOL_TAGS, Acquisition, NotAScanError, check_size

UPRIGHT = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
MIN_AXIAL_COSINE = 0.8  # gantries tilt by up to 30 degrees
MODALITY_NOTES = {"CR": " (a radiograph)", "DX": " (a radiograph)", "SR": " (a report)"}
PROJECTIONS = {
    "maximum": re.compile(r"(?<![A-Z])(MIP|MAX[ _]?IP|MAXIMUM)(?![A-Z])"),
    "minimum": re.compile(r"(?<![A-Z])(MIN[ _]?IP|MINIMUM)(?![A-Z])"),
}

# Anonymisers leave invalid UIDs and dates. pydicom's warnings about them quote the values.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE
warnings.filterwarnings("ignore", module="pydicom")


@dataclass(frozen=True, slots=True)
class Header:
    file: File
    series: tuple[Any, ...]  # equal for the files of one series
    shape: tuple[int, int]
    plane: tuple[float, ...]  # its direction cosines, rounded
    reconstruction: tuple[str, ...]
    uid: str
    acquisition: Acquisition
    acquisition_number: str
    instance: int | None
    depths: tuple[float, ...]  # of each frame, growing towards the feet; empty if not stated
    geometry: Geometry | None  # of its frames, once they are oriented


def read_header(file: File) -> Header | None:
    """None for a DICOMDIR, which only lists the files beside it."""
    with file.open() as stream:
        return parse_header(stream, file)


def parse_header(stream: IO[bytes], file: File) -> Header | None:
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
        sex=_text(data, "PatientSex"),
        age=_years(_text(data, "PatientAge")),
    )
    numbers = (_text(data, "SeriesInstanceUID"), _text(data, "SeriesNumber"))
    positions, instance = _positions(data, frames), data.get("InstanceNumber")
    return Header(
        file,
        (acquisition.patient, acquisition.study, numbers),
        (rows, columns),
        tuple(np.round(cosines, 1).flat),
        tuple(_text(data, tag) for tag in ("ConvolutionKernel", "SliceThickness", "ImageType")),
        _text(data, "SOPInstanceUID"),
        acquisition,
        _text(data, "AcquisitionNumber"),
        int(instance) if isinstance(instance, int) else None,
        _depths(positions, cosines),
        _geometry(data, positions, cosines),
    )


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
    derivation = _derivation(data)
    for kind, pattern in PROJECTIONS.items():
        if pattern.search(derivation):
            raise NotAScanError(f"a {kind}-intensity projection, not a slice")
    normal = np.abs(np.cross(*_cosines(data)))
    if normal[2] < MIN_AXIAL_COSINE:
        plane = ("sagittal", "coronal", "oblique")[normal.argmax()]
        raise NotAScanError(f"not axial: its plane is {plane}")


def _derivation(data: pydicom.Dataset) -> str:
    """The thin slices behind a projection are often named after it, so their names do not count."""
    keywords = ["ImageType", "VolumeBasedCalculationTechnique"]
    if "ORIGINAL" not in _text(data, "ImageType").upper():
        keywords += ["SeriesDescription", "DerivationDescription"]
    return " ".join(_text(data, keyword) for keyword in keywords).upper()


def _text(data: pydicom.Dataset, keyword: str) -> str:
    return str(data.get(keyword) or "").strip()


def _years(age: str) -> str:
    """DICOM writes `045Y`, and an infant's age in days, weeks or months."""
    found = re.fullmatch(r"([0-9]+)([DWMY]?)", age.upper())
    return str(int(found[1]) // {"D": 365, "W": 52, "M": 12}.get(found[2], 1)) if found else ""


def frame_value(data: pydicom.Dataset, frame: int, group: str, keyword: str) -> Any:
    """An attribute, which Enhanced CT keeps in a functional group of the frame's or of all."""
    own = data.get("PerFrameFunctionalGroupsSequence", [])[frame : frame + 1]
    for groups in (*own, *data.get("SharedFunctionalGroupsSequence", [])):
        if groups.get(group) and keyword in groups.get(group)[0]:
            return groups.get(group)[0].get(keyword)
    return data.get(keyword)


def _cosines(data: pydicom.Dataset) -> np.ndarray:
    """The patient directions (left, back, head) along a row, and down a column."""
    stated = frame_value(data, 0, "PlaneOrientationSequence", "ImageOrientationPatient")
    return np.array(stated or UPRIGHT, dtype=float).reshape(2, 3)


def _positions(data: pydicom.Dataset, frames: int) -> np.ndarray:
    """(frames, 3), or no rows unless every frame states its own."""
    positions = [
        frame_value(data, frame, "PlanePositionSequence", "ImagePositionPatient")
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
        spacing = np.array(frame_value(data, 0, "PixelMeasuresSequence", "PixelSpacing"), float)
    except ValueError:  # the pixels are still good
        spacing = np.zeros(2)
    to_scale = spacing.shape == (2,) and bool((spacing > 0).all())
    spacing = spacing if to_scale else np.ones(2)
    # The offsets in mm of the four corners, turned as the pixels are.
    steps, last = cosines[::-1] * spacing[:, None], np.array([data.Rows, data.Columns]) - 1
    corners = oriented(np.einsum("kij,k,kd->dij", np.indices((2, 2)), last, steps), data)
    lengths = np.maximum(last[::-1] if _transposed(cosines) else last, 1)
    origin = corners[:, 0, 0]
    down, across = ([corners[:, 1, 0], corners[:, 0, 1]] - origin) / lengths[:, None]
    return Geometry(positions + origin, down, across, to_scale)


def as_stored(mask: np.ndarray, sources: Sequence[pydicom.Dataset]) -> np.ndarray:
    """A scan's mask in the layout of its files' pixels, and in the order of their frames."""
    cosines = _cosines(sources[0])
    positions = [_positions(each, int(each.get("NumberOfFrames") or 1)) for each in sources]
    if not all(map(len, positions)):
        raise UserError("some of its headers lack the slice's position")
    order = np.argsort(_depths(np.concatenate(positions), cosines), kind="stable")
    mask = _flipped(mask[np.argsort(order)], cosines)
    return mask.swapaxes(1, 2) if _transposed(cosines) else mask


def oriented(frames: np.ndarray, data: pydicom.Dataset) -> np.ndarray:
    cosines = _cosines(data)
    return _flipped(frames.swapaxes(1, 2) if _transposed(cosines) else frames, cosines)


def _transposed(cosines: np.ndarray) -> bool:
    return abs(cosines[0, 1]) > abs(cosines[0, 0])


def _flipped(frames: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    across, down = cosines[::-1] if _transposed(cosines) else cosines
    return frames[:, :: 1 if down[1] > 0 else -1, :: 1 if across[0] > 0 else -1]
