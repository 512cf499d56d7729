import json
import shutil
import subprocess
from pathlib import Path

import pydicom
import pytest

from keras_covid.cli import main
from tests.helpers import PLANTED_NAME, report_values, volume, write_png, write_series


def predict(model, out, capsys, *inputs):
    assert main(["predict", str(model), *map(str, inputs), "--json", "--dicom-out", str(out)]) == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def dumped(*command):
    if not shutil.which(command[0]):
        pytest.skip("needs dcmtk")
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    return result.stdout, result.stderr


def test_results_join_the_source_study_and_dcmtk_reads_them(small_export, tmp_path, capsys):
    pixels, name = volume(slices=8), "Müller^Jörg"
    scan = write_series(
        tmp_path / "scan", pixels, SpecificCharacterSet="ISO_IR 100", PatientName=name
    )
    archive = shutil.make_archive(tmp_path / "disc", "zip", scan)
    picture = write_png(tmp_path / "lone.png", pixels[0])
    record, lone = predict(small_export, tmp_path / "out", capsys, archive, picture)
    assert lone["dicom_out"] is None
    files = {each.name: pydicom.dcmread(each) for each in Path(record["dicom_out"]).iterdir()}
    sources = {pydicom.dcmread(each).SOPInstanceUID for each in scan.iterdir()}
    assert len(files) == len({each.SOPInstanceUID for each in files.values()} - sources) == 6
    for each in files.values():
        assert (each.StudyInstanceUID, each.PatientName) == ("1.2.3", name)
        assert each.SeriesInstanceUID != "1.2.3.4"
        assert "RESEARCH" in each.SeriesDescription
    heat = files["heat-map-1.dcm"]
    assert heat.pixel_array.shape == (*pixels.shape[1:], 3)
    source = pydicom.dcmread(scan / f"IM{heat.InstanceNumber}")
    assert heat.SourceImageSequence[0].ReferencedSOPInstanceUID == source.SOPInstanceUID

    text, complaints = dumped("dsrdump", Path(record["dicom_out"]) / "report.dcm")
    assert "E:" not in complaints
    assert f'"Probability of covid")="{round(record["probabilities"]["covid"], 6)}"' in text
    assert "NOT FOR DIAGNOSIS" in text
    assert dumped("dcmdump", Path(record["dicom_out"]) / "heat-map-1.dcm")[1] == ""


@pytest.mark.filterwarnings("ignore::UserWarning:pydicom")
def test_sloppy_headers_are_copied_and_never_quoted(small_export, tmp_path, capsys, recwarn):
    sloppy = {"PatientSex": "U", "PatientBirthDate": "00000000", "StudyTime": "10:15:30"}
    write_series(tmp_path / "scan", volume(), **sloppy)
    records = predict(small_export, tmp_path / "out", capsys, *[tmp_path / "scan"] * 2)
    report, again = (pydicom.dcmread(Path(each["dicom_out"], "report.dcm")) for each in records)
    (device,) = report_values(report)["Device Observer UID"]
    assert report_values(again)["Device Observer UID"] == [device]
    assert (report.PatientName, report.PatientSex) == (PLANTED_NAME, "U")
    assert not any(PLANTED_NAME in str(each.message) for each in recwarn)


def test_a_real_anonymised_series_with_invalid_uids(small_export, real_data, tmp_path, capsys):
    (record,) = predict(small_export, tmp_path, capsys, real_data / "series" / "pneumonia")
    assert "Predicted class" in dumped("dsrdump", Path(record["dicom_out"]) / "report.dcm")[0]
