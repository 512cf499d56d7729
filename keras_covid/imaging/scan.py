"""What the readers find and return."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from keras_covid.errors import UserError
from keras_covid.imaging.files import File
from keras_covid.imaging.geometry import Geometry

MAX_SLICE_PIXELS = 4096 * 4096
MAX_SIDE = 8192  # resampling takes a matrix as long as a side
MAX_SCAN_PIXELS = 4096 * 512 * 512
PROTOCOL_TAGS = {
    "Manufacturer": "maker",
    "ManufacturerModelName": "scanner",
    "ConvolutionKernel": "kernel",
    "KVP": "kvp",
    "SliceThickness": "thickness",
}
NO_ORIENTATION = "its header states no orientation (qform and sform codes are 0)"


class NotAScanError(UserError):
    """The file is sound, but what it shows is no axial CT."""


@dataclass(frozen=True)
class Scan:
    """A DICOM series, a volume or a lone image."""

    name: str
    pixels: np.ndarray  # (slices, rows, columns), head to foot, in radiological orientation
    hounsfield: bool  # if not, the pixels are 8-bit and already windowed
    slice_names: tuple[str, ...]  # each slice's file
    colour: bool = False
    geometry: Geometry | None = None  # None for pictures, and where a header lacks it
    dicom_files: tuple[File, ...] = ()  # of each slice, if it is DICOM
    instances: tuple[int | None, ...] = ()  # each slice's InstanceNumber, if it is DICOM
    nifti_header: Any = None  # nibabel's, if it is NIfTI, NRRD or MetaImage
    states_orientation: bool = True  # if not, its header could have, and a guess stands in

    @property
    def spacing(self) -> tuple[float | None, float, float] | None:
        """The mm between slices (None for a lone one), rows and columns, if the file says."""
        if self.geometry is None or not self.geometry.to_scale:
            return None
        down, across = np.linalg.norm([self.geometry.down, self.geometry.across], axis=1).tolist()
        return self.geometry.slice_distance, down, across

    def instance(self, index: int) -> int | None:
        return self.instances[index] if self.instances else None

    def slice_title(self, index: int) -> str:
        return slice_title(index, self.instance(index))


def slice_title(index: int, instance: int | None) -> str:
    """A slice goes by its index everywhere. A viewer knows it by its InstanceNumber."""
    return f"slice {index}" + ("" if instance is None else f" (instance {instance})")


@dataclass(frozen=True, slots=True)
class Acquisition:
    """What a DICOM header says about a scan. The first three fields identify; never log them."""

    patient: str = ""
    site: str = ""
    study: str = ""
    tags: tuple[tuple[str, str], ...] = ()  # scanner and protocol
    sex: str = ""
    age: str = ""  # in years

    def facts(self) -> dict[str, str]:
        """What patients can be grouped by, under short names. A site goes by a code."""
        site = self.site and f"site-{hashlib.sha256(self.site.encode()).hexdigest()[:4]}"
        stated = {PROTOCOL_TAGS[tag]: value for tag, value in self.tags}
        stated |= {"sex": self.sex, "age": self.age, "site": site}
        return {name: value for name, value in stated.items() if value}


@dataclass(frozen=True, slots=True)
class ScanSource:
    """A scan that has been found but not yet decoded."""

    name: str
    files: tuple[File, ...]
    decode: Callable[["ScanSource", float | None], Scan]
    acquisition: Acquisition = Acquisition()

    def read(self, hu_offset: float | None = None) -> Scan:
        """Decodes the scan. For files that do not state their units, HU = value - `hu_offset`."""
        try:
            return self.decode(self, hu_offset)
        except UserError:
            raise
        except Exception as error:  # decoders raise anything at all on a damaged file
            raise UserError(unreadable(error)) from error


@dataclass(frozen=True)
class LeftOut:
    """A file or series that is in no scan, and why. `damaged` tells errors from refusals."""

    name: str
    reason: str
    damaged: bool = False

    @classmethod
    def because(cls, name: str, error: Exception) -> "LeftOut":
        reason = str(error) if isinstance(error, UserError) else unreadable(error)
        return cls(name, reason, damaged=not isinstance(error, NotAScanError))

    def as_record(self) -> dict[str, Any]:
        status = "error" if self.damaged else "refused"
        return {"input": self.name, "status": status, "reason": self.reason}

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


def unreadable(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"damaged or truncated ({' '.join(str(error).split())[:200]})"


def check_size(slices: int, rows: int, columns: int) -> None:
    """Refuses from the header alone, before any memory is spent."""
    if rows * columns > MAX_SLICE_PIXELS or max(rows, columns) > MAX_SIDE:
        side = math.isqrt(MAX_SLICE_PIXELS)
        raise UserError(f"a slice of {columns}x{rows} pixels is past the limit of {side}x{side}")
    if slices * rows * columns > MAX_SCAN_PIXELS:
        raise UserError(
            f"{slices} slices of {columns}x{rows} are past the limit of {MAX_SCAN_PIXELS:,} pixels"
        )
