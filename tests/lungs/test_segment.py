import csv
import json
import shutil
import subprocess
from pathlib import Path

import highdicom as hd
import nibabel
import numpy as np
import pydicom
import pytest
from nibabel import orientations
from numpy.testing import assert_allclose
from PIL import Image

import keras_covid
from keras_covid.cli import main
from tests.helpers import (
    PLANTED_NAME,
    dicom_slice,
    python,
    save_dicom,
    whole_chest,
    write_png,
    write_series,
)

PIXELS, *_ = whole_chest(slices=16, size=96, lesion=0.2)
# Each is DICOM's cosines, and how a slice is stored under them.
LAYOUTS = {
    "supine": ((1, 0, 0, 0, 1, 0), lambda x: x),
    "prone": ((-1, 0, 0, 0, -1, 0), lambda x: x[::-1, ::-1]),
    "on one side": ((0, 1, 0, -1, 0, 0), lambda x: x.T[::-1]),
}


def segment(out, capsys, *inputs, status=0):
    assert main(["segment", *map(str, inputs), "--out", str(out), "--json"]) == status
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def run(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return subprocess.run(command, capture_output=True, text=True, check=True)


def write_turned(folder, layout, kept=range(16)):
    cosines, stored = LAYOUTS[layout]
    for index in kept:
        tags = {"ImageOrientationPatient": list(cosines), "PixelSpacing": [2, 3]}
        tags |= {"ImagePositionPatient": [10, -20, -5 * index], "InstanceNumber": 16 - index}
        save_dicom(dicom_slice(stored(PIXELS[index]), **tags), folder / str(index))
    return folder


def assert_masks_lie_on(values, lung, lesion):
    assert np.mean(np.abs(values[(lung > 0) & (lesion == 0)] + 850) < 60) > 0.9
    assert np.mean(np.abs(values[lesion > 0] + 350) < 60) > 0.8


@pytest.mark.parametrize("layout", LAYOUTS)
def test_nifti_masks_of_dicom_lie_on_dcm2niixs_volume(layout, tmp_path, capsys):
    (record,) = segment(tmp_path / "out", capsys, write_turned(tmp_path / "scan", layout))
    run("dcm2niix", "-f", "ct", "-o", str(tmp_path), str(tmp_path / "scan"))
    paths = [
        tmp_path / "ct.nii",
        *(Path(record["folder"], f"{n}.nii.gz") for n in ("lung", "lesion")),
    ]
    ct, lung, lesion = (nibabel.as_closest_canonical(nibabel.load(each)) for each in paths)
    assert_allclose(lung.affine, ct.affine, atol=1e-3)
    assert_masks_lie_on(ct.get_fdata(), lung.get_fdata(), lesion.get_fdata())
    sides = [np.argwhere(lung.get_fdata() == side)[:, 0].mean() for side in (1, 2)]
    assert sides[0] > sides[1]  # the first axis runs to the patient's right
    volume = np.count_nonzero(lung.get_fdata()) * abs(np.linalg.det(ct.affine)) / 1000
    assert record["lungs"]["volume_ml"] == pytest.approx(volume, abs=0.06)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_dicom_segmentation_lies_on_its_sources(layout, tmp_path, capsys):
    (record,) = segment(tmp_path / "out", capsys, write_turned(tmp_path / "scan", layout))
    path = Path(record["folder"], "segmentation.dcm")
    segmentation = hd.seg.segread(path)
    sources = [pydicom.dcmread(each) for each in (tmp_path / "scan").iterdir()]
    masks = segmentation.get_pixels_by_source_instance(
        [each.SOPInstanceUID for each in sources], assert_missing_frames_are_empty=True
    )
    values = np.stack([each.pixel_array for each in sources]) - 1024.0
    assert_masks_lie_on(values, masks[..., :2].sum(axis=-1), masks[..., 2])
    assert masks[..., 0].sum() > masks[..., 1].sum() == (masks[..., 1] | masks[..., 2]).sum()
    assert (segmentation.StudyInstanceUID, segmentation.PatientName) == ("1.2.3", PLANTED_NAME)
    assert run("dcmdump", str(path)).stderr == ""


@pytest.mark.parametrize("axes", ["RAS", "LPS", "SAL"])
def test_masks_of_nifti_share_its_grid(axes, tmp_path, capsys):
    affine = np.array([[0, 0, -3, 5], [0, -2, 0, 6], [-5, 0, 0, 7], [0, 0, 0, 1]])
    turn = orientations.ornt_transform(*map(orientations.axcodes2ornt, ("IPL", axes)))
    ct = nibabel.Nifti1Image(PIXELS, affine).as_reoriented(turn)
    ct.to_filename(tmp_path / "ct.nii")
    (record,) = segment(tmp_path / "out", capsys, tmp_path / "ct.nii")
    lung, lesion = (nibabel.load(Path(record["folder"], f"{n}.nii.gz")) for n in ("lung", "lesion"))
    assert_allclose(lung.affine, ct.affine)
    assert_masks_lie_on(ct.get_fdata(), lung.get_fdata(), lesion.get_fdata())
    scan = keras_covid.read_scans(tmp_path / "ct.nii")[0]
    assert scan.spacing == (5, 2, 3)
    assert_allclose(scan.geometry.origins[1], (-5, -6, 2))


def test_a_gap_stays_a_gap_in_the_masks_and_is_never_ok(tmp_path, capsys):
    scan = write_turned(tmp_path / "scan", "supine", [*range(6), *range(9, 16)])
    (record,) = segment(tmp_path / "out", capsys, scan)
    assert (record["status"], record["reason"]) == ("uncertain", "has a gap of 20 mm after slice 5")
    lung = nibabel.load(Path(record["folder"], "lung.nii.gz"))
    filled = lung.get_fdata().any(axis=(0, 1))[::-1]
    assert (lung.header.get_zooms()[2], filled[4:11].tolist()) == (5, [1, 1, 0, 0, 0, 1, 1])


def test_pictures_get_pngs_and_a_bad_input_stops_nothing(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    picture = write_png(Path(f"={PLANTED_NAME}.png"), PIXELS[8])
    write_png(Path("blank.png"), 0 * PIXELS[8])
    records = segment("out", capsys, "absent", picture, "blank.png", status=2)
    assert [each["status"] for each in records] == ["error", "ok", "refused"]
    lung, lesion = (np.asarray(Image.open(f"out/scan-001/{n}.png")) for n in ("lung", "lesion"))
    assert_masks_lie_on(PIXELS[8], lung, lesion)
    assert main(["segment", str(picture), "--out", "out"]) == 0
    assert f"{records[1]['lungs']['left']['involvement']:.1%}" in capsys.readouterr().out
    rows = list(csv.DictReader(Path("out/volumes.csv").read_text().splitlines()))
    assert [row["folder"] for row in rows] == ["", "scan-001", "", "scan-002"]
    assert (rows[1]["input"], rows[1]["volume_ml"]) == (f"'{picture}", "")
    assert float(rows[1]["left_involvement"]) == pytest.approx((lesion[lung == 255] > 0).mean())


def test_it_loads_no_back_end_and_only_dicom_carries_the_name(tmp_path):
    script = """
import sys
from keras_covid.cli import main
print(main(sys.argv[1:]), "keras" in sys.modules or "tensorflow" in sys.modules)
"""
    scan = write_series(tmp_path / PLANTED_NAME, PIXELS)
    done = python("-c", script, "segment", scan, "--out", tmp_path / "out")
    assert (done.stdout.split()[-2:], done.stderr) == (["0", "False"], "")
    files = list((tmp_path / "out" / "scan-001").iterdir())
    assert len(files) == 5
    assert [e.name for e in files if PLANTED_NAME.encode() in e.read_bytes()] == [
        "segmentation.dcm"
    ]


@pytest.mark.parametrize(
    "flaw", ["repeated", "nearly repeated", "jitter", "no cosines", "no position"]
)
def test_flawed_headers_give_the_clean_scans_volume_and_a_segmentation(flaw, tmp_path, capsys):
    (clean,) = segment(tmp_path / "out", capsys, write_turned(tmp_path / "clean", "supine"))
    for number, path in enumerate(sorted(write_turned(tmp_path / "scan", "supine").iterdir())):
        data = pydicom.dcmread(path)
        if flaw.endswith("repeated"):
            data.ImagePositionPatient[2] -= 0.05 * (flaw != "repeated")
            data.SOPInstanceUID, path = pydicom.uid.generate_uid(), path.with_suffix(".dcm")
        elif flaw == "jitter":
            data.ImageOrientationPatient[1] = number / 1e6
        elif flaw == "no cosines":
            del data.ImageOrientationPatient
        elif number == 9:
            del data.ImagePositionPatient
        save_dicom(data, path)
    failed = flaw == "no position"  # its SEG cannot be placed
    record, *more = segment(tmp_path / "out", capsys, tmp_path / "scan", status=2 * failed)
    assert [each["lungs"] for each in more] == [record["lungs"]] * (flaw == "repeated")
    assert record["status"] == "ok"
    assert record["lungs"]["volume_ml"] == pytest.approx(clean["lungs"]["volume_ml"], rel=0.01)
    assert Path(record["folder"], "segmentation.dcm").exists() != failed


def test_without_spacing_there_is_no_volume_but_a_gap_still_shows(tmp_path, capsys):
    for path in write_turned(tmp_path / "scan", "supine", [*range(6), *range(9, 16)]).iterdir():
        data = pydicom.dcmread(path)
        del data.PixelSpacing
        save_dicom(data, path)
    nibabel.Nifti1Image(PIXELS[::-1, ::-1, ::-1].T, np.eye(4)).to_filename(tmp_path / "bare.nii")
    records = segment(tmp_path / "out", capsys, tmp_path / "scan", tmp_path / "bare.nii", status=2)
    assert [each["lungs"]["volume_ml"] for each in records] == [None, None]
    assert "gap of 20 mm" in records[0]["reason"]


def test_a_tilted_scans_mask_has_no_qform_that_would_misplace_it(tmp_path, capsys):
    cosines = [1, 0, 0, 0, 0.96, -0.28]
    scan = write_series(tmp_path / "scan", PIXELS, ImageOrientationPatient=cosines)
    lung = nibabel.load(Path(segment(tmp_path / "out", capsys, scan)[0]["folder"], "lung.nii.gz"))
    assert (lung.header["qform_code"], lung.header["sform_code"]) == (0, 1)
    assert_allclose(lung.affine[:3, :3], [[-1, 0, 0], [0, 0.96, 0], [0, 0.28, 2]], atol=1e-5)


def test_a_nifti_without_orientation_is_never_ok(tmp_path, capsys):
    pixels = whole_chest()[0]
    for name, stored in {
        "guessed_right": pixels[:, ::-1],
        "no_chest": -900 - pixels,
    }.items():
        nibabel.save(nibabel.Nifti1Image(stored.T, None), tmp_path / f"{name}.nii")
    main(["segment", *map(str, sorted(tmp_path.iterdir())), "--out", f"{tmp_path}/out", "--json"])
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [each["status"] for each in records] == ["uncertain", "refused"]
    assert all("states no orientation" in each["reason"] for each in records)
