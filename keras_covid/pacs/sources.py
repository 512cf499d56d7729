"""What all DICOM results take from their source images."""

from importlib import metadata
from typing import Any

import highdicom as hd
import pydicom

from keras_covid.errors import UserError
from keras_covid.imaging.files import File
from keras_covid.imaging.scan import Scan

WARNING = "RESEARCH ONLY, NOT FOR DIAGNOSIS"
# DICOM requires these, if only empty.
REQUIRED = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "StudyID", "StudyDate"),
    *("StudyTime", "AccessionNumber", "ReferringPhysicianName"),
)
REFERENCE = ("SeriesInstanceUID", "SOPInstanceUID")
Headers = dict[File, pydicom.Dataset]


def source_headers(scan: Scan) -> Headers:
    """In the scan's order. Empty unless the scan belongs to a DICOM study."""
    headers = {file: _header(file) for file in dict.fromkeys(scan.dicom_files)}
    return headers if headers and headers[scan.dicom_files[0]].get("StudyInstanceUID") else {}


def can_be_referenced(source: pydicom.Dataset) -> bool:
    """Anonymisers leave UIDs empty or invalid, and readers reject a report that cites those."""
    return all(pydicom.uid.UID(source.get(keyword) or "").is_valid for keyword in REFERENCE)


def reference(source: pydicom.Dataset) -> pydicom.Dataset:
    """Its UIDs alone: highdicom rejects, and quotes, names and dates that are not well formed."""
    bare = pydicom.Dataset()
    for keyword in REQUIRED:
        setattr(bare, keyword, None)
    for keyword in ("StudyInstanceUID", "SOPClassUID", *REFERENCE):
        setattr(bare, keyword, source.get(keyword) or "")
    return bare


def equipment() -> dict[str, Any]:
    return {
        "sop_instance_uid": hd.UID(),
        "manufacturer": "keras_covid",
        "software_versions": metadata.version("keras_covid"),
        "specific_character_set": "ISO_IR 192",
    }


def safe_reason(error: Exception) -> str:
    """A header can hold anything, and a library's message might quote it."""
    return str(error) if isinstance(error, UserError | OSError) else type(error).__name__


def _header(file: File) -> pydicom.Dataset:
    with file.open() as stream:
        header = pydicom.dcmread(stream, stop_before_pixels=True, force=True)
    header.decode()  # names are written again as UTF-8
    header.SOPClassUID = header.get("SOPClassUID") or pydicom.uid.CTImageStorage
    return header
