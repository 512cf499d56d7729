import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from keras_covid import UserError, read_scans


@pytest.mark.parametrize(
    ("name", "slices", "low", "high"),
    [
        ("693_UNCR.dcm", 1, -3024, 1468),
        ("693_J2KR.dcm", 1, -3024, 1468),
        ("eCT_Supplemental.dcm", 2, -1024, 172),
        ("J2K_pixelrep_mismatch.dcm", 1, -2000, 1896),
        ("chest_without_modality.dcm", 1, -2048, 1502),
    ],
)
def test_hounsfield_values(real_data, name, slices, low, high):
    (scan,) = read_scans(real_data / "formats" / name)
    assert (len(scan.pixels), scan.pixels.min(), scan.pixels.max()) == (slices, low, high)


@pytest.mark.parametrize(
    ("name", "reason"),
    [("MR_small.dcm", "MR"), ("RG3_J2KI.dcm", "radiograph"), ("localizer", "scout")],
)
def test_refusals(real_data, name, reason):
    with pytest.raises(UserError, match=f": .*{reason}"):
        read_scans(real_data / "formats" / name)


@pytest.mark.parametrize(
    "name", ["formats/chest_lps.nii.gz", "formats/abdomen_ras.nii.gz", "series/normal"]
)
def test_the_spine_is_at_the_bottom(real_data, name):
    pixels = read_scans(real_data / name)[0].pixels
    middle = pixels[:, :, pixels.shape[2] * 2 // 5 : pixels.shape[2] * 3 // 5]
    assert np.nonzero(middle > 300)[1].mean() > np.nonzero(middle > -200)[1].mean()


def test_the_series_run_head_to_foot(real_data):
    scans = read_scans(real_data / "series")
    assert len(scans) == 3
    assert scans[0].pixels.shape == (133, 512, 512)
    for scan in scans:
        assert list(scan.slice_names) == sorted(scan.slice_names)


@pytest.mark.skipif(not shutil.which("dcm2niix"), reason="dcm2niix is not installed")
def test_dcm2niix_gives_the_same_real_scan(real_data, tmp_path):
    series = real_data / "series" / "pneumonia"
    subprocess.run(["dcm2niix", "-o", tmp_path, series], check=True)
    assert_array_equal(read_scans(tmp_path)[0].pixels, read_scans(series)[0].pixels)
