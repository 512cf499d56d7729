"""Files whose tags or values mislead."""

import shutil

import nibabel
import numpy as np
import pytest
import SimpleITK
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from keras_covid import UserError, read_scans
from keras_covid.imaging.nifti import mask_image
from keras_covid.layers.window import lung_window
from tests.helpers import dicom_slice, save_dicom, volume, write_series

VOLUME = volume(slices=6)
GREY = np.round(255 * lung_window(VOLUME)).astype("u1")
INSIDE = np.hypot(*np.ogrid[-1:1:88j, -1:1:96j]) < 1


def only(path, **options):
    (scan,) = read_scans(path, **options)
    return scan


def nifti(values, folder):
    image = nibabel.Nifti1Image(values[::-1].T, np.diag([-1, -1, 1, 1]))
    nibabel.save(image, folder / "ct.nii")
    return folder


def stored_series(folder, stored, **tags):
    for index, plane in enumerate(stored):
        data = dicom_slice(VOLUME[0], -index, **tags)
        data.set_pixel_data(plane, "MONOCHROME2", 8 * plane.itemsize)
        save_dicom(data, folder / str(index))
    return folder


@given(st.integers(-3100, 0), st.sampled_from([1000, 1024, 2048]))
def test_an_offset_is_asked_for_and_applied_whatever_the_padding(tmp_path_factory, padding, offset):
    folder = nifti(np.where(INSIDE, VOLUME + offset, padding), tmp_path_factory.mktemp("ct"))
    with pytest.raises(UserError, match="--hu-offset"):
        read_scans(folder)
    assert_array_equal(only(folder, hu_offset=offset).pixels[:, INSIDE], VOLUME[:, INSIDE])


def test_an_offset_wins_unless_it_cannot_be_true(tmp_path):
    assert_array_equal(only(nifti(VOLUME + 100, tmp_path), hu_offset=100).pixels, VOLUME)
    assert_array_equal(only(nifti(VOLUME, tmp_path), hu_offset=1024).pixels, VOLUME)


@pytest.mark.parametrize("kind", ["i2", "u2", "f4", "f8"])
def test_a_windowed_volume_of_any_type(tmp_path, kind):
    scan = only(nifti(GREY.astype(kind), tmp_path))
    assert not scan.hounsfield
    assert_array_equal(scan.pixels, GREY)


@pytest.mark.parametrize("kind", ["u1", "u2"])
@pytest.mark.parametrize("intercept", [-1024, 0, None])
def test_windowed_dicom_under_a_stale_rescale(tmp_path, kind, intercept):
    scan = only(stored_series(tmp_path, GREY.astype(kind), RescaleIntercept=intercept))
    assert not scan.hounsfield
    assert_array_equal(scan.pixels, GREY)


def test_a_true_rescale_of_8_bits_and_a_slice_of_air_stay_hounsfield(tmp_path):
    coarse = np.round((VOLUME.clip(max=1000) + 1024) / 8).astype("u1")
    scan = only(stored_series(tmp_path / "coarse", coarse, RescaleSlope=8))
    assert_allclose(scan.pixels, VOLUME.clip(max=1000), atol=4)
    with_air = np.concatenate([np.full_like(VOLUME[:1], -1000), VOLUME])
    assert_array_equal(only(write_series(tmp_path / "air", with_air)).pixels, with_air)


def test_an_identity_rescale_does_not_hide_an_offset(tmp_path):
    stored_series(tmp_path, (VOLUME + 1024).astype("u2"), RescaleIntercept=0)
    with pytest.raises(UserError, match="--hu-offset"):
        read_scans(tmp_path)
    assert_array_equal(only(tmp_path, hu_offset=1024).pixels, VOLUME)


DERIVED = ["DERIVED", "SECONDARY"]


@pytest.mark.parametrize(
    ("tags", "reason"),
    [
        ({"ImageType": [*DERIVED, "MIP"]}, "maximum-intensity"),
        ({"ImageType": [*DERIVED, "AXIAL", "CT_SOM5 MIP"]}, "maximum-intensity"),
        ({"ImageType": [*DERIVED, "REFORMATTED", "MIN IP"]}, "minimum-intensity"),
        ({"ImageType": DERIVED, "SeriesDescription": "Lung 8.0 MinIP"}, "minimum-intensity"),
        ({"VolumeBasedCalculationTechnique": "MAX_IP"}, "maximum-intensity"),
        ({"RescaleType": "Z_EFF"}, "not in Hounsfield units"),
        ({"RescaleType": "mg/ml"}, "not in Hounsfield units"),
        ({"SeriesDescription": "1 mm for MIP"}, None),
        ({"ImageType": [*DERIVED, "REFORMATTED", "AVERAGE"]}, None),
        ({"RescaleType": "Hounsfield Unit"}, None),
        ({"RescaleType": "US"}, None),
    ],
)
def test_projections_and_other_units_are_refused(tmp_path, tags, reason):
    write_series(tmp_path / "a", VOLUME)
    write_series(tmp_path / "b", VOLUME, **tags)
    scans = read_scans(tmp_path)
    assert_array_equal([scan.pixels for scan in scans], [VOLUME] * (1 if reason else 2))
    assert [(reason in each.reason, each.damaged) for each in scans.left_out] == [
        (True, False)
    ] * bool(reason)


@pytest.mark.parametrize(
    ("tags", "shift"),
    [({"ConvolutionKernel": "B10s"}, 0), ({"SliceThickness": 5}, 0.5), ({}, 0)],
)
def test_two_reconstructions_under_one_uid_stay_apart(tmp_path, tags, shift):
    for index, image in enumerate(VOLUME):
        save_dicom(dicom_slice(image, -index, InstanceNumber=index + 1), tmp_path / f"a{index}")
        other = dicom_slice(image + 1, shift - index, InstanceNumber=index + 11, **tags)
        save_dicom(other, tmp_path / f"b{index}")
    assert_array_equal([scan.pixels for scan in read_scans(tmp_path)], [VOLUME, VOLUME + 1])


def test_a_thinner_stretch_and_a_copied_file_make_no_second_scan(tmp_path):
    for index, image in enumerate(VOLUME):
        tags = {"InstanceNumber": index, "SliceThickness": 1 if index in (2, 3) else 2}
        shutil.copy(
            save_dicom(dicom_slice(image, -index, **tags), tmp_path / str(index)),
            tmp_path / f"{index} (copy)",
        )
    assert_array_equal(only(tmp_path).pixels, VOLUME)


def test_a_slice_of_another_size_is_named_and_is_no_scan(tmp_path):
    for index, image in enumerate(VOLUME):
        step = 2 if index == 3 else 1
        save_dicom(dicom_slice(image[::step, ::step], -index), tmp_path / str(index))
    scans = read_scans(tmp_path)
    assert_array_equal([scan.pixels for scan in scans], [np.delete(VOLUME, 3, axis=0)])
    assert [(each.name, each.damaged) for each in scans.left_out] == [(f"{tmp_path}/3", False)]


def itk_image():
    """Stored with its rows running to the front."""
    image = SimpleITK.GetImageFromArray(VOLUME[::-1, ::-1].copy())
    image.SetDirection((1, 0, 0, 0, -1, 0, 0, 0, 1))
    image.SetSpacing((0.5, 0.75, 3))
    image.SetOrigin((10, 20, 30))
    return image


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("suffix", ["nrrd", "nhdr", "mha", "mhd"])
def test_nrrd_and_metaimage_in_folders_and_archives(tmp_path, suffix, compressed):
    (folder := tmp_path / "Müller").mkdir()
    SimpleITK.WriteImage(itk_image(), folder / f"ct.{suffix}", compressed)
    for path in (folder, shutil.make_archive(folder, "zip", tmp_path, folder.name)):
        scan = only(path)
        assert_array_equal(scan.pixels, VOLUME)
        assert_allclose(scan.spacing, (3, 0.75, 0.5))
    nibabel.save(mask_image(GREY, scan), tmp_path / "mask.nii")
    mask, source = SimpleITK.ReadImage(tmp_path / "mask.nii"), itk_image()
    assert mask.IsSameImageGeometryAs(source)
    assert_array_equal(SimpleITK.GetArrayFromImage(mask), GREY[::-1, ::-1])


@pytest.mark.parametrize(
    ("sizes", "data", "reason"),
    [
        ("96 88 6", "LOCAL", "damaged or truncated"),
        ("9000 9000 9000", "LOCAL", "past the limit"),
        ("96 88 6", "../elsewhere.raw", "in one file beside it"),
        ("96 88 6", "absent.raw", "no such file"),
    ],
)
def test_a_bad_metaimage_gets_its_cause(tmp_path, sizes, data, reason):
    (tmp_path / "ct.mha").write_text(
        f"ObjectType = Image\nNDims = 3\nDimSize = {sizes}\nElementType = MET_SHORT\n"
        f"ElementDataFile = {data}\n"
    )
    with pytest.raises(UserError, match=reason):
        read_scans(tmp_path)


def test_units_hold_for_a_whole_series(tmp_path):
    odd = np.concatenate([VOLUME, np.zeros_like(VOLUME[:1]), np.full_like(VOLUME[:1], 40)])
    odd[0, :8] = 1000
    write_series(tmp_path, odd, signed=True)
    for offset in (None, 1024):
        assert_array_equal(only(tmp_path, hu_offset=offset).pixels, odd)


@pytest.mark.parametrize("numbered", [True, False])
def test_a_missing_position_reverses_nothing(tmp_path, numbered):
    for index, image in enumerate(VOLUME):
        data = dicom_slice(image, -index, InstanceNumber=5 - index)
        if index == 5:
            data.update({"ImagePositionPatient": None, "InstanceNumber": 0 if numbered else None})
        save_dicom(data, tmp_path / str(index))
    scans = read_scans(tmp_path)
    assert_array_equal(scans[0].pixels, VOLUME if numbered else VOLUME[:5])
    assert len(scans.left_out) == (not numbered)
