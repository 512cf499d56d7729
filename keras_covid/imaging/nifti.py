"""NIfTI volumes in any orientation."""

import gzip
import math
from typing import Any

import nibabel
import numpy as np
from nibabel import orientations

from keras_covid.imaging.scan import NotAScanError, Scan, ScanSource, check_size
from keras_covid.imaging.units import with_units

# Slices run to the feet, rows to the back and columns to the patient's left.
RADIOLOGICAL = orientations.axcodes2ornt("IPL")


def decode_nifti(source: ScanSource, hu_offset: float | None) -> Scan:
    with source.files[0].open() as raw:
        stream: Any = gzip.GzipFile(fileobj=raw) if raw.read(2) == b"\x1f\x8b" else raw
        raw.seek(0)
        second_version = nibabel.Nifti2Header.may_contain_header(stream.read(540))
        stream.seek(0)
        kind = nibabel.Nifti2Image if second_version else nibabel.Nifti1Image
        image = kind.from_file_map(kind.make_file_map({"image": stream}), mmap=False)
        shape = (*image.shape, 1, 1)[:3]
        if math.prod(image.shape[3:]) > 1:
            raise NotAScanError(f"has the shape {image.shape}: several volumes, not one CT scan")
        check_size(*sorted(shape))
        values = np.asanyarray(image.dataobj).reshape(shape)
    turn = orientations.ornt_transform(orientations.io_orientation(image.affine), RADIOLOGICAL)
    pixels, hounsfield = with_units(orientations.apply_orientation(values, turn), hu_offset)
    return Scan(source.name, np.ascontiguousarray(pixels), hounsfield, (source.name,) * len(pixels))
