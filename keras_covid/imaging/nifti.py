"""NIfTI volumes in any orientation."""

import gzip
import math
from typing import Any

import nibabel
import numpy as np
from nibabel import orientations

from keras_covid.imaging.geometry import Geometry
from keras_covid.imaging.scan import NotAScanError, Scan, ScanSource, check_size
from keras_covid.imaging.units import with_units

# Slices run to the feet, rows to the back and columns to the patient's left.
RADIOLOGICAL = orientations.axcodes2ornt("IPL")
DCM2NIIX = orientations.axcodes2ornt("LAS")
TO_DICOM = np.diag([-1, -1, 1, 1])  # NIfTI's axes run to the right and the front
MM = {1: 1000, 3: 0.001}  # in a metre and a micron, by the low three bits of `xyzt_units`


def decode_nifti(source: ScanSource, hu_offset: float | None) -> Scan:
    with source.files[0].open() as raw:
        stream: Any = gzip.GzipFile(fileobj=raw) if raw.read(2) == b"\x1f\x8b" else raw
        raw.seek(0)
        second_version = nibabel.Nifti2Header.may_contain_header(stream.read(540))
        stream.seek(0)
        kind = nibabel.Nifti2Image if second_version else nibabel.Nifti1Image
        image = kind.from_file_map(kind.make_file_map({"image": stream}), mmap=False)
        shape = check_volume(image.shape)
        values = np.asanyarray(image.dataobj).reshape(shape)
    return volume_scan(source, values, image, hu_offset)


def check_volume(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The three sides of a volume within the limits."""
    if math.prod(shape[3:]) > 1:
        raise NotAScanError(f"has the shape {shape}: several volumes, not one CT scan")
    sides = (*shape, 1, 1)[:3]
    check_size(*sorted(sides))
    return sides


def volume_scan(
    source: ScanSource, values: np.ndarray, image: nibabel.Nifti1Image, hu_offset: float | None
) -> Scan:
    turn = orientations.ornt_transform(orientations.io_orientation(image.affine), RADIOLOGICAL)
    pixels, hounsfield = with_units(orientations.apply_orientation(values, turn), hu_offset)
    to_patient = TO_DICOM @ image.affine @ orientations.inv_ornt_aff(turn, values.shape)
    footward, down, across, first = to_patient[:3].T * MM.get(image.header["xyzt_units"] & 7, 1)
    geometry = Geometry(first + np.outer(np.arange(len(pixels)), footward), down, across)
    return Scan(
        source.name,
        np.ascontiguousarray(pixels),
        hounsfield,
        (source.name,) * len(pixels),
        geometry=geometry if _states_spacing(image.header) else None,
        nifti_header=image.header,
        states_orientation=bool(image.header["sform_code"] or image.header["qform_code"]),
    )


def _states_spacing(header: nibabel.Nifti1Header) -> bool:
    """An array that was saved without any has voxels of 1, no unit and no place."""
    placed = (header["sform_code"] or header["qform_code"]) and header.get_best_affine()[
        :3, 3
    ].any()
    return bool(placed or header["xyzt_units"] & 7 or set(header.get_zooms()) != {1})


def mask_image(mask: np.ndarray, scan: Scan) -> nibabel.Nifti1Image:
    """An 8-bit mask of a scan: on a NIfTI source's own grid, and otherwise on dcm2niix's."""
    if (source := scan.nifti_header) is not None:
        affine = source.get_best_affine()
        turn = orientations.ornt_transform(RADIOLOGICAL, orientations.io_orientation(affine))
        image = nibabel.Nifti1Image(orientations.apply_orientation(mask, turn), affine)
        image.header["xyzt_units"] = source["xyzt_units"]
        return image
    if scan.geometry is None:
        to_patient = np.array([[0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]])
    else:
        mask, to_patient = _evenly_spaced(mask, scan.geometry)
    image = nibabel.Nifti1Image(mask, TO_DICOM @ to_patient)
    image = image.as_reoriented(orientations.ornt_transform(RADIOLOGICAL, DCM2NIIX))
    affine = image.affine.copy()
    image.set_qform(affine, "scanner")
    if not np.allclose(image.get_qform(), affine, atol=0.01):  # it cannot hold a gantry's tilt
        image.set_qform(None)
    image.set_sform(affine, "scanner")
    image.header.set_xyzt_units("mm" if scan.spacing else "unknown")
    return image


def _evenly_spaced(mask: np.ndarray, geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    """NIfTI has one distance between slices, so each place gets the nearest, and a gap none."""
    origins, step = geometry.origins, geometry.footward
    if usual := geometry.slice_distance:
        places = np.r_[0, np.cumsum(geometry.distances)]
        count = round(places[-1] / usual) + 1
        check_size(count, *mask.shape[1:])
        wanted = np.linspace(0, places[-1], count)
        between = np.interp(wanted, places, np.arange(len(places)))
        nearest = np.rint(between).astype(int)
        in_gap = np.append(geometry.gaps, False)[between.astype(int)]
        mask = mask[nearest]
        mask[in_gap & (np.abs(wanted - places[nearest]) > usual / 2)] = 0
        step = (origins[-1] - origins[0]) / (count - 1)
    columns = np.column_stack([step, geometry.down, geometry.across, origins[0]])
    return mask, np.vstack([columns, (0, 0, 0, 1)])
