import itertools
import shutil
import subprocess
import zipfile

import imagecodecs
import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from keras_covid import UserError, read_scans
from keras_covid.imaging import files
from tests.helpers import dicom_slice, save_dicom, volume, write_png

VOLUME = volume()


@pytest.mark.parametrize("axes", list(itertools.permutations(range(3))))
def test_nifti_in_every_orientation(tmp_path, axes):
    # In NIfTI's world (right, front, head), our slices, rows and columns all count down.
    directions = np.array([[0, 0, -1], [0, -1, 0], [-1, 0, 0]])
    for signs in itertools.product((1, -1), repeat=3):
        affine = np.eye(4)
        affine[:3, :3] = (directions[list(axes)] * np.array(signs)[:, None]).T
        stored = VOLUME.transpose(axes)[tuple(slice(None, None, sign) for sign in signs)]
        nibabel.save(nibabel.Nifti1Image(stored, affine), tmp_path / "scan.nii.gz")
        (scan,) = read_scans(tmp_path)
        assert scan.hounsfield
        assert_array_equal(scan.pixels, VOLUME)


@pytest.mark.skipif(not shutil.which("dcm2niix"), reason="dcm2niix is not installed")
def test_dcm2niix_gives_the_same_scan(tmp_path):
    for index, image in enumerate(VOLUME):
        data = dicom_slice(image, -2 * index, InstanceNumber=index + 1, SeriesNumber=1)
        save_dicom(data, tmp_path / "dicom" / str(index))
    (tmp_path / "nifti").mkdir()
    subprocess.run(["dcm2niix", "-o", tmp_path / "nifti", tmp_path / "dicom"], check=True)
    assert_array_equal(read_scans(tmp_path / "nifti")[0].pixels, VOLUME)


@pytest.mark.parametrize("suffix", ["tif", "png"])
def test_16_bit_pictures_need_their_offset(tmp_path, suffix):
    for index, image in enumerate(VOLUME):
        Image.fromarray((image + 1024).astype("u2")).save(tmp_path / f"slice{index + 8}.{suffix}")
    with pytest.raises(UserError, match="--hu-offset"):
        read_scans(tmp_path)
    assert len(read_scans(tmp_path, hu_offset=1024)) == 4
    (scan,) = read_scans(tmp_path, hu_offset=1024, stack=True)
    assert scan.hounsfield
    assert_array_equal(scan.pixels, VOLUME)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("L", "PNG"),
        ("LA", "PNG"),
        ("P", "PNG"),
        ("RGB", "BMP"),
        ("RGBA", "PNG"),
        ("RGB", "JPEG"),
        ("CMYK", "JPEG"),
    ],
)
def test_8_bit_pictures_in_any_mode_under_any_name(tmp_path, mode, kind):
    grey = Image.open(write_png(tmp_path / "grey.png", VOLUME[0]))
    grey.convert(mode).save(tmp_path / "slice.JPG", kind, quality=100)
    (scan,) = read_scans(tmp_path / "slice.JPG")
    assert (scan.hounsfield, scan.colour) == (False, False)
    assert_allclose(scan.pixels[0], np.asarray(grey, dtype=int), atol=2 if kind == "JPEG" else 0)


def test_padding_does_not_pass_for_hounsfield_units_nor_16_bit_colour_for_8(tmp_path):
    stored = VOLUME[0].astype("i4") + 1024
    stored[:20] = -2000
    Image.fromarray(stored).save(tmp_path / "raw.tif")
    grey = np.repeat(stored.clip(0)[..., None], 3, axis=-1).astype("u2")
    (tmp_path / "rgb.png").write_bytes(imagecodecs.png_encode(grey))
    scans = read_scans(tmp_path, hu_offset=1024)
    assert_array_equal([scan.pixels[0, 20:] for scan in scans], VOLUME[:1, 20:])
    assert "16-bit grey" in scans.left_out[0].reason


def test_a_bad_file_does_not_stop_the_others(tmp_path):
    good = write_png(tmp_path / "good.png", VOLUME[0])
    (tmp_path / "cut.png").write_bytes(good.read_bytes()[:900])
    (tmp_path / "empty.png").touch()
    (tmp_path / "cut.nii.gz").write_bytes(b"\x1f\x8b\x08")
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    (tmp_path / "link.png").symlink_to("link.png")
    (tmp_path / "loop").symlink_to(tmp_path)
    Image.new("1", (5000, 5000)).save(tmp_path / "huge.png")
    scans = read_scans(tmp_path)
    assert [scan.name for scan in scans] == [str(good)]
    reasons = {each.name.rsplit("/", 1)[1]: each.reason for each in scans.left_out if each.damaged}
    assert reasons.keys() == {
        "cut.png",
        "empty.png",
        "cut.nii.gz",
        "cut.zip",
        "link.png",
        "huge.png",
    }
    assert "past the limit of 4096x4096" in reasons["huge.png"]


def test_an_archive_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_ARCHIVE_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "scans.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("slice.dcm", bytes(2**21))
    with pytest.raises(UserError, match="past the limit"):
        read_scans(tmp_path / "scans.zip")


@pytest.mark.parametrize(("name", "message"), [("absent", "no such file"), (".", "holds no DICOM")])
def test_nothing_to_read_is_an_error(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        read_scans(tmp_path / name)
