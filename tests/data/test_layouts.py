import csv
import shutil

import nibabel
import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from keras_covid.data.config import DataConfig
from keras_covid.data.layouts import open_dataset
from keras_covid.data.layouts.tables import text_lines
from keras_covid.data.path_ids import patient_in_name
from keras_covid.data.prepare import decode
from keras_covid.errors import UserError
from tests.helpers import volume, write_png, write_series

VOLUME = volume()


def opened(path, **options):
    return open_dataset(DataConfig(path=str(path), **options))


def summary(path, **options):
    return [
        (i.source.name.rsplit("/", 1)[1], i.label, i.patient, i.split)
        for i in opened(path, **options).items
    ]


@pytest.mark.parametrize(
    "text",
    [
        "NCP_1_2_0001.png 2 1 2 30 40\nNormal_7_8_0002.png 0 1 2 30 40\n",
        "\ufeffMy list\r\n\r\nNCP_1_2_0001.png\t2\t1\t2\t30\t40 \r\n\r\n"
        "Normal_7_8_0002.png,0,1,2,30,40",
    ],
)
def test_covidx_lists(tmp_path, text):
    (tmp_path / "3A_images").mkdir()
    (tmp_path / "train_COVIDx_CT-3A.txt").write_bytes(text.encode())
    (tmp_path / "test_COVIDx_CT-3A.txt").write_text("CP_3_4_0003.png 1 1 2 30 40")
    dataset = opened(tmp_path)
    assert dataset.classes == ("normal", "pneumonia", "covid")
    assert {item.box for item in dataset.items} == {(1, 2, 30, 40)}
    assert dataset.items[0].source.name == f"{tmp_path}/3A_images/CP_3_4_0003.png"
    assert summary(tmp_path)[1:] == [
        ("NCP_1_2_0001.png", "covid", "NCP_1", "train"),
        ("Normal_7_8_0002.png", "normal", "Normal_7", "train"),
    ]

    (tmp_path / "train_COVIDx_CT-3B.txt").write_text("study_0001-0003.png 2 1 2 30 40")
    with pytest.raises(UserError, match="3A and 3B"):
        opened(tmp_path)
    assert summary(tmp_path / "train_COVIDx_CT-3B.txt") == [
        ("study_0001-0003.png", "covid", "study_0001", "train")
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("b.png 3", "class 3"),
        ("b.png 1 2 3", "expected"),
        ("b 1", "expected"),
        ("b.png 1 5 5 2 9", "the box is empty"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (tmp_path / "train_COVIDx_CT.txt").write_text(f"a.png 0\n{line}\n")
    with pytest.raises(UserError, match=f"line 2: {message}"):
        opened(tmp_path)


def test_every_public_file_name_gives_its_patient(real_data):
    lists = real_data / "label_files"
    known = {row[0] for row in csv.reader((lists / "covidx_metadata.csv").read_text().splitlines())}
    splits = [
        {patient_in_name(line.split()[0]) for line in path.read_text().splitlines()}
        for path in lists.glob("*2A.txt")
    ]
    assert splits[0] | splits[1] <= known
    assert not splits[0] & splits[1]
    ctset = {item.patient for item in opened(lists / "covid_ctset_all.csv").items}
    assert ctset == {
        patient for patient in known if patient.startswith("patient") and patient != "patient id"
    }
    for patient in known - ctset - {"patient id"}:
        name = (
            f"{patient}_1_0001.png"
            if patient.startswith(("CP", "NCP", "Normal"))
            else f"{patient}-0001.png"
        )
        assert patient_in_name(name) == patient


def test_covid_ctset_with_its_folds(tmp_path):
    names = [
        f"{prefix}_patient{n}_SR_2_IM00001.tif"
        for prefix, n in [("137covid", 1), ("normal2", 2), ("cdnormal4", 2)]
    ]
    for folder in ("CSV", "data"):
        (tmp_path / folder).mkdir()
    for name in names:
        Image.fromarray((VOLUME[0] + 1024).astype("u2")).save(tmp_path / "data" / name)
    for table, chosen in {
        "train1": [0],
        "test1": [1, 2],
        "validation1": [1],
        "train2": [1],
        "test2": [0],
    }.items():
        rows = [f"{names[n]},{'normal' if n else 'covid'}" for n in chosen]
        (tmp_path / "CSV" / f"{table}.csv").write_text("\n".join(["filename,class", *rows]))
    assert [row[2:] for row in summary(tmp_path)] == [
        ("patient2", "test"),
        ("patient2", "test"),
        ("patient1", "train"),
    ]
    assert [row[2:] for row in summary(tmp_path, fold=2)] == [
        ("patient1", "test"),
        ("patient2", "train"),
    ]
    dataset = opened(tmp_path)
    assert np.array_equal(dataset.items[0].source.read(dataset.hu_offset).pixels, VOLUME[:1])


@pytest.mark.parametrize("inside", ["", "COVID-CTset", "COVID-CTset/Labels&Detailes/CSV"])
def test_covid_ctset_as_kaggle_has_it(tmp_path, inside):
    images = tmp_path / "COVID-CTset" / "Train&Validation" / "Train&Validation"
    lists = tmp_path / "COVID-CTset" / "Labels&Detailes" / "CSV"
    images.mkdir(parents=True)
    lists.mkdir(parents=True)
    (lists.parent / "Patient_details.csv").write_text("Patient ID,Sex\n1,F")
    for number, split in enumerate(("test", "train")):
        name = f"137covid_patient{number}_SR_2_IM00001.tif"
        Image.fromarray((VOLUME[number] + 1024).astype("u2")).save(images / name)
        (lists / f"{split}1.csv").write_text(f"filename,class\n{name},covid")
    dataset = opened(tmp_path / inside)
    assert [(i.patient, i.split) for i in dataset.items] == [
        ("patient0", "test"),
        ("patient1", "train"),
    ]
    assert np.array_equal(dataset.items[1].source.read(dataset.hu_offset).pixels, VOLUME[1:2])


@pytest.mark.parametrize("inner", ["", "Original CT Scans"])
def test_ictcf_takes_its_labelled_folders_and_not_what_lies_beside_them(tmp_path, inner):
    for name in ("pCT", "nCT", "NiCT"):
        write_png(tmp_path / inner / name / f"{name}0001.jpg", VOLUME[0])
        write_png(tmp_path / "Preprocessed CT scans" / name / f"{name}0001.jpg", VOLUME[0])
    write_png(tmp_path / "Patient 1" / "CT" / "IMG-0001.jpg", VOLUME[0])
    (tmp_path / "metadata.csv").write_text("pid,slice indices,finding\nPatient 1,0:0,COVID-19")
    dataset = opened(tmp_path)
    assert (dataset.classes, len(dataset.items)) == (("nCT", "NiCT", "pCT"), 3)
    write_png(tmp_path / inner / "CAP" / "a.png", VOLUME[0])
    assert "CAP" in opened(tmp_path).classes
    (tmp_path / "metadata.csv").write_text("path,label,patient\na.png,ill,1")
    assert opened(tmp_path).layout == "manifest"


def test_map_merges_classes(tmp_path):
    for number in range(3):
        write_png(tmp_path / f"CT-{number}" / "a.png", VOLUME[0])
    dataset = opened(tmp_path, map=["ct0=normal", "CT-1=covid", "CT-2 = covid"])
    assert dataset.classes == ("normal", "covid")
    assert [item.label for item in dataset.items] == ["normal", "covid", "covid"]
    with pytest.raises(UserError, match="--map CT-7: the data's classes are CT-0, CT-1, CT-2"):
        opened(tmp_path, map=["CT-7=covid"])


@pytest.mark.parametrize("content", ["Größe;Notiz\n1;ä".encode("latin-1"), b"file,file\n\0\x81"])
def test_an_unrelated_table_does_not_stop_class_folders(tmp_path, content):
    for name in ("ill", "well"):
        write_png(tmp_path / name / "a.png", VOLUME[0])
    (tmp_path / "notes.csv").write_bytes(content)
    assert opened(tmp_path).classes == ("ill", "well")


@given(
    st.text("aäßé€œ", min_size=1).filter(lambda text: "a" in text),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
)
def test_text_is_the_same_in_each_of_excels_encodings(tmp_path_factory, word, encoding):
    path = tmp_path_factory.mktemp("text") / "labels.csv"
    path.write_bytes(f"path,label\r\na.png,{word}".encode(encoding))
    assert text_lines(path) == ["path,label", f"a.png,{word}"]


def test_mosmed(tmp_path):
    for path in (
        "studies/CT-0/study_0001.nii.gz",
        "studies/CT-2/study_0002.nii.gz",
        "masks/study_0002_mask.nii.gz",
    ):
        (tmp_path / path).parent.mkdir(parents=True)
        nibabel.save(nibabel.Nifti1Image(VOLUME.T, np.eye(4)), tmp_path / path)
    assert [row[1:3] for row in summary(tmp_path)] == [
        ("CT-0", "study_0001"),
        ("CT-2", "study_0002"),
    ]


def test_ictcf_takes_inclusive_ranges_of_the_sorted_files(tmp_path):
    for index in range(6):
        write_png(tmp_path / "Patient 1" / "CT" / f"IMG-{index + 1:04}.jpg", VOLUME[0])
    (tmp_path / "metadata.csv").write_text(
        "pid,slice indices,finding\nPatient 1,0:1/4:4,COVID-19\nPatient 2,0:3,Normal"
    )
    assert summary(tmp_path) == [
        (f"IMG-000{n}.jpg", "COVID-19", "Patient 1", None) for n in (1, 2, 5)
    ]
    assert [each.name for each in opened(tmp_path).left_out] == [f"{tmp_path}/Patient 2/CT"]


def test_class_folders_take_patients_from_names_and_folders(tmp_path):
    for path in (
        "Train/ill/images/Ann/1.png",
        "Train/ill/images/Bob/1.png",
        "Train/well/p07_slice1.png",
        "Train/well/Covid (3).png",
        "valid/ILL/NCP_1_2_0003.png",
    ):
        write_png(tmp_path / "unpacked" / path, VOLUME[0])
    assert [row[1:] for row in summary(tmp_path)] == [
        ("ill", "ann", "train"),
        ("ill", "bob", "train"),
        ("ill", "NCP_1", "val"),
        ("well", "", "train"),
        ("well", "p7", "train"),
    ]


@pytest.mark.parametrize(
    ("headers", "distinct"),
    [
        ([("A", "1"), ("A", "2"), ("A", "1")], 2),
        ([("A", "1"), ("B", "1"), ("B", "2")], 3),
        ([("A", "1"), ("B", "2"), ("A", "1")], 2),
        ([("A", "7"), ("A", "7"), ("A", "7")], 0),
        ([("A", ""), ("A", "Anonymous"), ("A", "ANON")], 0),
    ],
)
def test_dicom_ids_hold_within_a_site_unless_blank_or_constant(tmp_path, headers, distinct):
    for number, (site, patient) in enumerate(headers):
        tags = {"InstitutionName": site, "PatientID": patient, "SeriesInstanceUID": f"1.{number}"}
        for file in write_series(tmp_path / "scratch", VOLUME, **tags).iterdir():
            (tmp_path / "data" / f"class{number % 2}").mkdir(parents=True, exist_ok=True)
            shutil.move(file, tmp_path / "data" / f"class{number % 2}" / f"{number}{file.name}")
    patients = {item.patient for item in opened(tmp_path / "data").items} - {""}
    assert len(patients) == distinct
    assert all(patient.startswith("anon-") for patient in patients)


def test_one_patient_is_found_across_batches_spellings_and_split_folders(tmp_path):
    names = ("train/a/batch1/patient_7_1", "train/a/batch2/Patient007_2", "train/a/x/case 8/1")
    for name in (*names, "train/b/ann/1", "train/b/bob/1", "test/b/ann/2"):
        write_png(tmp_path / f"{name}.png", VOLUME[0])
    expected = ["ann", "ann", "bob", "case8", "patient7", "patient7"]
    assert sorted(row[2] for row in summary(tmp_path)) == expected


def test_a_study_ties_its_series_and_a_viewers_logo_is_no_slice(tmp_path):
    for name, site, study in (("a/1", "A", "1.1"), ("a/2", "", "1.1"), ("b/3", "B", "1.2")):
        tags = {"InstitutionName": site, "StudyInstanceUID": study}
        write_series(tmp_path / name, volume(seed=int(name[-1])), **tags)
        write_png(tmp_path / name / "viewer" / "logo.png", VOLUME[0])
    corpus = decode(opened(tmp_path), DataConfig(path=str(tmp_path)))
    assert corpus.people.groups.tolist() == [0, 0, 1]
    assert len(corpus.left_out) == 3


def test_manifests_named_after_splits_give_the_split(tmp_path):
    for split in ("train", "test"):
        write_png(tmp_path / f"{split}.png", VOLUME[0])
        (tmp_path / f"{split}.csv").write_text(f"path,label,split\n{split}.png,x,")
    assert [row[3] for row in summary(tmp_path)] == ["test", "train"]


CLEAN = [
    ("a.png", "covid", "7", "train"),
    ("b.png", "normal", "p2", "val"),
    ("c.png", "covid", "7", "train"),
]
MANIFESTS = {
    "clean.csv": "path,label,patient,split\n"
    "x/a.png,covid,7,train\nx/b.png,normal,p2,val\nx/c.png,covid,7,train\n",
    "windows.csv": "\ufeffOur study, 2020;;;\r\n;;;\r\nSplit;File Path;Patient ID;Class\r\n"
    "Training;x\\a.png;007;covid\r\n;;;\r\n"
    'Validation;"x\\b.png";P2; normal \r\nTRAIN;./x/c.png;7.0;COVID\r\n',
    "tabs.tsv": "image\tdiagnosis\tsubject\tset\n"
    "a.png\tcovid\t7\ttrain\nx/b.png\tnormal\tp2\tval\nx/c.png\tcovid\t7E+00\ttrain",
    "excel.csv": "Fälle;;;\r\npath;label;MRN;phase\r\n"
    "x/a.png;covid;7;train\r\nx/b.png;normal;p2;val\r\nx/c.png;covid;7;train\r\n",
    "unicode.txt": "Fälle\r\npath\tlabel\tPatient No.\ttrain_test\r\n"
    "x/a.png\tcovid\t7\ttrain\r\nx/b.png\tnormal\tp2\tval\r\nx/c.png\tcovid\t7\ttrain\r\n",
    "mac.csv": "path,label,patient,dataset,phase,source\rx/a.png,covid,7,train,venous,PACS\r"
    "x/b.png,normal,p2,val,venous,PACS\rx/c.png,covid,7,train,plain,disc",
    "book.xlsx": [
        ["Our study"],
        [],
        ["Path", "Label", "Patient", "Split"],
        *[[f"x/{n}", c, 7 if p == "7" else p, s] for n, c, p, s in CLEAN],
    ],
}


@pytest.mark.parametrize("name", MANIFESTS)
def test_manifests_as_people_save_them(tmp_path, name):
    for row in CLEAN:
        write_png(tmp_path / "x" / row[0], VOLUME[0])
    if name.endswith("xlsx"):
        book = openpyxl.Workbook()
        sheet = book.create_sheet("labels")
        for row in MANIFESTS[name]:
            sheet.append(row)
        book.save(tmp_path / name)
    else:
        encoding = {"excel.csv": "cp1252", "unicode.txt": "utf-16"}.get(name, "utf-8")
        (tmp_path / name).write_bytes(MANIFESTS[name].encode(encoding))
    assert summary(tmp_path / name) == summary(tmp_path) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"path,label\na.png,\n", "row 2: the label is empty"),
        (b"path,label,split\na.png,x,holdout\n", "row 2: the split 'holdout'"),
        (b"path,label,Label\na.png,x,y\n", "two columns"),
        (b"path,label\na.png,#N/A\n", "row 2: the label is empty"),
        (b"a.png,x\n", "no header row"),
        (b"path,label,patient,site\na.png,x,1,A\nb.png,x,1,\n", "row 3: the site is empty"),
        (b"path,label,phase\na.png,x,train\nb.png,x,later\n", "row 3: the split 'later'"),
        (
            b"path,label,fold_a,fold_b\na.png,x,train,test\nb.png,x,test,train",
            "choose with --split-column",
        ),
    ],
)
def test_an_unclear_manifest_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(UserError, match=message):
        opened(tmp_path / "labels.csv")
