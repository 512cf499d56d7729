"""Writes the masks of scans, and their table."""

import gzip
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from keras_covid.errors import UserError
from keras_covid.imaging.nifti import mask_image
from keras_covid.imaging.scan import LeftOut, Scan
from keras_covid.lungs.coverage import scan_doubt
from keras_covid.lungs.finder import LungFinder
from keras_covid.lungs.masks import Lungs
from keras_covid.results.folders import ScanFolders
from keras_covid.results.scan_page import PAGE, scan_page
from keras_covid.results.segmentation_sheet import overlay_sheet
from keras_covid.threads import ahead

Record = dict[str, Any]
MEASURES = tuple(
    f"{side}{name}" for side in ("", "right_", "left_") for name in ("volume_ml", "involvement")
)


def write_masks(scans: Iterable[Scan | LeftOut], finder: LungFinder, out: Path) -> Iterator[Record]:
    """The next scan is decoded and segmented while one is written."""
    folders = ScanFolders(out, "volumes.csv", ("input", "status", *MEASURES, "reason"))
    for found in ahead(map(finder.screen, scans), 1):
        record = found.as_record() if isinstance(found, LeftOut) else _segmented(*found, folders)
        folder = Path(record["folder"]) if "folder" in record else None
        folders.list(folder, record["input"], record["status"], *measures(record), note(record))
        yield record


def measures(record: Record) -> list[float | None]:
    """In the order of `MEASURES`."""
    lungs = record.get("lungs", {})
    sides = (lungs, lungs.get("right", {}), lungs.get("left", {}))
    return [side.get(name) for side in sides for name in ("volume_ml", "involvement")]


def note(record: Record) -> str:
    failure = record.get("dicom_error") and f"no DICOM SEG: {record['dicom_error']}"
    return "; ".join(filter(None, (record.get("reason"), failure)))


def _segmented(scan: Scan, lungs: Lungs, folders: ScanFolders) -> Record:
    reason = scan_doubt(scan, lungs)
    status = {"status": "uncertain", "reason": reason} if reason else {"status": "ok"}
    record = {"input": scan.name, **status, "lungs": lungs.summary()}
    try:
        with folders.new() as (folder, partial):
            (partial / PAGE).write_text(scan_page(scan, lungs, record), encoding="utf-8")
            return record | {"folder": str(folder)} | _write(scan, lungs, partial)
    except UserError as error:  # its positions ask for a grid past the limit
        return LeftOut.because(scan.name, error).as_record()


def _write(scan: Scan, lungs: Lungs, folder: Path) -> Record:
    overlay_sheet(scan, lungs).save(folder / "overlay.png", compress_level=1)
    sides = lungs.lung.view(np.uint8) + lungs.left
    masks = {"lung": (sides, (0, 128, 255)), "lesion": (lungs.lesion.view(np.uint8), (0, 255))}
    for name, (mask, greys) in masks.items():
        if scan.dicom_files or scan.nifti_header is not None:
            content = gzip.compress(mask_image(mask, scan).to_bytes(), 1, mtime=0)
            (folder / f"{name}.nii.gz").write_bytes(content)
            continue
        for index, plane in enumerate(mask):
            stem = name if len(mask) == 1 else f"{name}-{index:04}"
            Image.fromarray(np.array(greys, np.uint8)[plane]).save(folder / f"{stem}.png")
    return _write_dicom(scan, lungs, folder) if scan.dicom_files else {}


def _write_dicom(scan: Scan, lungs: Lungs, folder: Path) -> Record:
    from keras_covid.pacs.segmentation import dicom_segmentation  # highdicom is slow to import
    from keras_covid.pacs.sources import safe_reason, source_headers

    try:
        if headers := source_headers(scan):
            segmentation = dicom_segmentation(scan, lungs, headers)
            segmentation.save_as(folder / "segmentation.dcm", enforce_file_format=True)
    except Exception as error:
        (folder / "segmentation.dcm").unlink(missing_ok=True)
        return {"dicom_error": safe_reason(error)}
    return {}
