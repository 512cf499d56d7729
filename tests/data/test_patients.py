"""Which column or rule gives an item its label, patient and split."""

import csv
import json

import openpyxl
import pytest

from keras_covid.cli import main
from keras_covid.data.config import DataConfig
from keras_covid.data.layouts import open_dataset
from keras_covid.data.prepare import decode
from keras_covid.errors import UserError
from tests.helpers import PLANTED_NAME, tiny_config, train_tiny, volume, write_png, write_series

SLICE = volume()[0]


def opened(path, **options):
    return open_dataset(DataConfig(path=str(path), **options))


def patients(path, **options):
    return [item.patient for item in opened(path, **options).items]


def manifest(folder, header, *rows):
    for seed, row in enumerate(rows):
        write_png(folder / row.split(",")[0], volume(seed=seed, slices=1)[0])
    (folder / "labels.csv").write_text("\n".join([header, *rows]))
    return folder


def test_only_a_site_parts_one_id(tmp_path):
    manifest(tmp_path, "path,label,patient,source", "a.png,x,07,A", "b.png,x,07,B", "c.png,y,8,B")
    assert patients(tmp_path) == ["7", "7", "8"]
    assert opened(tmp_path).rules()["columns not read"] == "'source'"
    for options in ({"site_column": "Source"}, {"format_1_rules": True}):
        items = opened(tmp_path, **options).items
        assert [item.patient for item in items] == ["a/7", "b/7", "b/8"]
        assert [item.shown_id for item in items] == ["A/07", "B/07", "8"]


def test_the_user_names_columns_and_is_told_which_were_read(tmp_path, capsys):
    rows = ("a.png,x,ill,1,train,test", "b.png,x,well,2,train,train")
    manifest(tmp_path, "Bild,label,Befund 2,患者,split,Teil", *rows)
    names = {"path": "bild", "label": "Befund 2", "patient": "患者", "split": "Teil"}
    options = {f"{name}_column": heading for name, heading in names.items()}
    found = [(i.label, i.patient, i.split) for i in opened(tmp_path, **options).items]
    assert found == [("ill", "1", "test"), ("well", "2", "train")]
    assert {i.split for i in opened(tmp_path, **options | {"split_column": "none"}).items} == {None}
    with pytest.raises(UserError, match="no column 'MRN' for --patient-column, only Bild, label"):
        opened(tmp_path, **options | {"patient_column": "MRN"})

    flags = [f"--{name}-column={heading}" for name, heading in names.items()]
    assert main(["audit", "--data", str(tmp_path), "--json", *flags]) == 0
    assert json.loads(capsys.readouterr().out)["rules"] == {
        "label": "the column 'Befund 2'",
        "patient": "the column '患者'",
        "split": "the column 'Teil'",
        "columns not read": "'label', 'split'",
    }


@pytest.mark.parametrize(
    "name", ["p{slice}_x.png", "p{running}_x.png", "case{slice}_x.png", "case{slice}/1.png"]
)
def test_patient_folders_win_over_numbers_in_file_names(tmp_path, name):
    folders = [folder for folder in ("Ann", "Bob", "Cat") for _ in range(2)]
    for n, folder in enumerate(folders):
        write_png(tmp_path / "ill" / folder / name.format(slice=n % 2, running=n), SLICE)
    write_png(tmp_path / "well" / "patient9" / "p0_x.png", SLICE)
    items = opened(tmp_path).items
    assert [item.shown_id for item in items] == [*folders, "patient9"]
    assert not any(item.ties for item in items)
    assert patients(tmp_path, patient_from="name")[-1] == "p0"
    assert patients(tmp_path, format_1_rules=True) == patients(tmp_path, patient_from="name")


def test_in_a_manifest_folders_win_where_the_numbers_start_again_in_each(tmp_path):
    again = [f"train/{folder}/p{n}_x.png,x" for folder in "abc" for n in (0, 1)]
    assert patients(manifest(tmp_path / "1", "path,label", *again)) == [*"aabbcc"]
    batches = [f"{folder}/p{n}_x.png,x" for n, folder in enumerate("aab")]
    assert patients(manifest(tmp_path / "2", "path,label", *batches)) == ["p0", "p1", "p2"]


def test_a_patient_in_two_case_folders_is_one_person(tmp_path):
    for seed, name in enumerate(("a/case1/patient7_1", "a/case2/patient7_2", "b/case3/1")):
        write_png(tmp_path / f"{name}.png", volume(seed=seed, slices=1)[0])
    corpus = decode(opened(tmp_path), DataConfig(path=str(tmp_path)))
    assert corpus.people.groups.tolist() == [0, 0, 1]


def test_excel_keeps_an_ids_zeros_in_its_format(tmp_path):
    write_png(tmp_path / "a.png", SLICE)
    book = openpyxl.Workbook()
    for row in (["path", "label", "MRN"], ["a.png", "x", 1002]):
        book.active.append(row)
    book.active["C2"].number_format = "0000000"
    book.save(tmp_path / "labels.xlsx")
    assert opened(tmp_path).items[0].shown_id == "0001002"


@pytest.mark.slow
def test_ids_come_back_as_typed_and_a_map_holds_in_evaluation(tmp_path, caplog):
    rows = [f"{n}.png,CT-{min(n % 4, 2)},000{1000 + n}" for n in range(16)]
    data = manifest(tmp_path / "data", "path,label,MRN", *rows)
    merged = {"map": ["CT-0=normal", "CT-1=covid", "CT-2=covid"]}
    with caplog.at_level("INFO", "keras_covid"):
        card = train_tiny(tiny_config(data, data=merged, training={"epochs": 1}), tmp_path / "run")
    assert "Label: the column 'label', through --map. Patient: the column 'MRN'." in caplog.text
    assert (card.classes, card.healthy_class) == (("normal", "covid"), "normal")
    evaluate = ["evaluate", str(tmp_path / "run"), "--out", str(tmp_path / "out")]
    for again in ([], ["--map", "CT-1=covid"]):
        assert main([*evaluate, "--stress-slices", "0", *again]) == 0
    for table in ("run/split.csv", "out/predictions.csv"):
        for row in csv.DictReader((tmp_path / table).read_text().splitlines()):
            number = int(row["input"].rsplit("/", 1)[1].removesuffix(".png"))
            assert row["patient"] == f"000{1000 + number}"
            assert row["label"] == ("covid" if number % 4 else "normal")


def test_a_file_with_two_labels_is_reported_and_not_learnt(tmp_path, capsys):
    manifest(tmp_path, "path,label,patient", "a.png,x,1", "b.png,x,2", "c.png,y,3", "./a.png,y,1")
    assert main(["audit", "--data", str(tmp_path), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [(each["input"], each["reason"]) for each in found["left_out"]] == [
        (f"{tmp_path}/a.png", "is listed with different labels: x and y")
    ]
    assert [count["slices"] for count in found["counts"]["unsplit"].values()] == [1, 1]


@pytest.mark.parametrize("kind", ["pictures", "pictures in folders", "dicom"])
def test_patient_folders_do_not_pass_for_classes(tmp_path, kind, capsys):
    for n in range(12):
        folder = tmp_path / f"{PLANTED_NAME}{n}"
        if kind == "dicom":
            for study in range(3):
                write_series(folder / f"{n}.{study}", SLICE[None], PatientID=str(n))
        else:
            write_png(folder / ("scan" if "folders" in kind else "") / "1.png", SLICE)
    assert main(["audit", "--data", str(tmp_path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "12 folders look like patients" in line
    assert PLANTED_NAME not in line


def test_a_column_of_quality_checks_is_no_split(tmp_path):
    manifest(tmp_path, "path,label,qc", "a.png,x,valid", "b.png,x,valid", "c.png,y,invalid")
    assert opened(tmp_path).rules()["split"] == "drawn"
