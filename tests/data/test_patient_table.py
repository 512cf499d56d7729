import logging

import pytest

from keras_covid.data.config import DataConfig
from keras_covid.data.layouts import open_dataset
from keras_covid.errors import UserError
from tests.helpers import PLANTED_NAME, volume, write_png, write_series

PIXELS = volume(slices=2, size=40)


def joined(folder, text, **options):
    (folder / "patients.csv").write_text(text)
    labels = str(folder / "patients.csv")
    return open_dataset(DataConfig(path=str(folder / "dicom"), labels=labels, **options))


def write_patients(folder, ids):
    for number, (name, patient) in enumerate(ids.items()):
        tags = {"PatientID": patient, "StudyInstanceUID": f"1.2.{number}", "PatientAge": "061Y"}
        write_series(folder / "dicom" / name, PIXELS, Manufacturer="ACME", **tags)


def labels(dataset):
    return [(item.shown_id, item.label) for item in dataset.items]


def test_it_joins_on_dicom_ids_and_lists_what_matches_on_neither_side(
    tmp_path, caplog, monkeypatch
):
    write_patients(tmp_path, {"a/1": "007", "b/1": "P8", "c/1": PLANTED_NAME, "d/1": "9", "e": "5"})
    text = "Cohort 2026\n\nMRN;Diagnosis;Sex\n7;COVID;F\n p8 ;covid;m\n9;;F\n1;normal;F\n"
    text += f"5;a;F\n5;b;F\n{PLANTED_NAME}2;normal;M"
    monkeypatch.setattr(logging.getLogger("keras_covid"), "propagate", True)
    dataset = joined(tmp_path, text)
    assert labels(dataset) == [("7", "COVID"), ("p8", "COVID")]
    assert dataset.items[0].facts == {"Sex": "F", "maker": "ACME", "thickness": "2.0", "age": "61"}
    assert [each.reason for each in dataset.left_out] == [
        "has no row in patients.csv",
        "has an empty label (row 6) in patients.csv",
        "has rows that differ in label (row 8, 9) in patients.csv",
        "no scan has the ID '1'",
        f"no scan has the ID '{PLANTED_NAME}2'",
    ]
    assert "match no scan: 7, 10" in caplog.text
    assert PLANTED_NAME not in caplog.text


def test_folders_stand_in_for_ids_and_a_series_folder_is_no_patient(tmp_path):
    write_patients(tmp_path, {"1/2": "", "2/2": "ANON", "3/2": "ANON", "9/2": ""})
    dataset = joined(tmp_path, "ID,class\n1,a\n2,b\n3,a")
    assert labels(dataset) == [("1", "a"), ("2", "b"), ("3", "a")]
    assert "folder" in dataset.rules()["patient"]


def test_ids_and_folders_that_contradict_each_other_are_refused(tmp_path):
    write_patients(tmp_path, {"1": "2", "2": "1"})
    with pytest.raises(UserError, match="different rows; choose with --patient-from"):
        joined(tmp_path, "patient,label\n1,a\n2,b")
    chosen = joined(tmp_path, "patient,label\n1,a\n2,b", patient_from="dicom")
    assert labels(chosen) == [("2", "b"), ("1", "a")]


def test_one_id_at_two_sites_is_two_patients(tmp_path):
    write_patients(tmp_path, {"North/1": "", "South/1": ""})
    dataset = joined(tmp_path, "patient,label,hospital\n1,a,north\n1,b,south")
    assert [(item.patient, item.label) for item in dataset.items] == [
        ("north/1", "a"),
        ("south/1", "b"),
    ]


def test_a_table_without_labels_adds_its_columns_to_class_folders(tmp_path):
    for label, name in (("normal", "x1"), ("covid", "x2")):
        write_png(tmp_path / "dicom" / label / name / "0.png", PIXELS[0])
        write_png(tmp_path / "dicom" / label / f"{name}0" / "0.png", PIXELS[0])
    dataset = joined(tmp_path, "subject,age\nX1,30\nX2,40")
    assert [(item.label, item.facts) for item in dataset.items] == [
        ("covid", {"age": "40"}),
        ("normal", {"age": "30"}),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,label\n1,a", "--patient-column"),
        ("patient,label\n5,a", "none of its 1 IDs"),
        ("patient,result\n1,a", "--label-column"),
    ],
)
def test_a_table_that_cannot_be_joined_says_why(text, message, tmp_path):
    write_patients(tmp_path, {"1": "1"})
    with pytest.raises(UserError, match=message):
        joined(tmp_path, text)


def test_slice_numbers_are_no_patient_ids(tmp_path):
    for patient in ("2", "3"):
        for number in range(1, 9):
            write_png(tmp_path / "dicom" / patient / f"{number}.png", PIXELS[0])
    dataset = joined(tmp_path, "patient,label\n" + "".join(f"{n},c{n}\n" for n in range(1, 9)))
    assert labels(dataset) == [("2", "c2")] * 8 + [("3", "c3")] * 8
