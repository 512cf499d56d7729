import csv
import json
import shutil

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from scipy import ndimage
from scipy.special import softmax

import keras_covid
from keras_covid.cli import main
from keras_covid.data.phantom import phantom_scan
from keras_covid.runs.cohort import Cohort
from keras_covid.runtimes.keras import stored_weights
from keras_covid.studies import cross_validation
from tests.helpers import PLANTED_NAME, TINY_MODEL, write_series

pytestmark = pytest.mark.slow
TINY = {k: v for k, v in TINY_MODEL.items() if k != "name"} | {"model": "transformer"}
TINY |= {"epochs": 2, "precision": "float32", "bag_size": 2, "batch_size": 8}
CLASSES = ("normal", "covid")


@pytest.fixture(scope="module", autouse=True)
def one_device():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("keras_covid.training.devices.default_strategy", tf.distribute.get_strategy)
        yield


def write_hospital(folder, seeds, noise=0):
    """Returns the options that read it. Odd patients are ill, and the sites take turns."""
    rows = [("Patient ID", "Diagnosis", "Name", "Sex", "Age (years)", "Hospital")]
    for seed in seeds:
        pixels = phantom_scan(CLASSES[seed % 2], seed, 3, 80).pixels
        pixels = pixels + np.random.default_rng(seed).normal(0, noise, pixels.shape)
        tags = {"PatientID": f"{seed:05}", "StudyInstanceUID": f"1.2.{seed}"}
        tags["InstitutionName"] = "ANONYMISED"
        tags["Manufacturer"] = "AB"[seed // 2 % 2] + "_&_co"
        write_series(folder / "dicom" / f"{PLANTED_NAME}{seed}", pixels.clip(-1024), **tags)
        site = ("North", "South", "West")[seed % 3]
        rows.append(
            (
                f"{seed:05}",
                CLASSES[seed % 2],
                f"{PLANTED_NAME}{seed}",
                "Ffm"[seed // 2 % 3],
                20 + seed,
                site,
            )
        )
    with (folder / "patients.csv").open("w") as stream:
        csv.writer(stream).writerows(rows)
    return {"data": folder / "dicom", "labels": folder / "patients.csv"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return write_hospital(tmp_path_factory.mktemp("home"), range(24))


@pytest.fixture(scope="module")
def away(tmp_path_factory):
    return write_hospital(tmp_path_factory.mktemp("away"), range(100, 120), noise=60)


@pytest.fixture(scope="module")
def ensemble(home, tmp_path_factory):
    """It is stopped before its second fold, and resumed."""
    out, trained = tmp_path_factory.mktemp("cv") / "cv", []
    options = home | TINY | {"out": out, "folds": 3, "by": "sex,age,name", "stress_slices": 6}

    def train(config, folder, strategy):
        trained.append(folder.name)
        if trained == ["fold-1", "fold-2"]:
            raise KeyboardInterrupt
        return real(config, folder, strategy)

    with pytest.MonkeyPatch.context() as patch:
        real = cross_validation.train
        patch.setattr(cross_validation, "train", train)
        with pytest.raises(KeyboardInterrupt):
            keras_covid.cross_validate(**options)
        first = (out / "fold-1" / "model.keras").stat().st_mtime_ns
        with pytest.raises(
            keras_covid.UserError, match=r"unfinished run that differs in data\.folds"
        ):
            keras_covid.cross_validate(**options | {"folds": 4})
        model = keras_covid.cross_validate(**options)
    assert (out / "fold-1" / "model.keras").stat().st_mtime_ns == first
    return model


def read(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def probabilities(records):
    return np.array([[*each["probabilities"].values()] for each in records])


def test_each_patient_is_scored_once_by_the_member_that_has_not_seen_them(ensemble, home):
    out = ensemble.classifier.run
    patients = read(out / "patients.csv")
    assert sorted(row["patient"] for row in patients) == [f"{seed:05}" for seed in range(24)]
    for fold in "123":
        splits = {row["patient"]: row["split"] for row in read(out / f"fold-{fold}" / "split.csv")}
        own = [row for row in patients if row["fold"] == fold]
        assert [splits[row["patient"]] for row in own] == ["test"] * 8
    (record,) = keras_covid.load(out / "fold-3").predict(
        home["data"] / f"{PLANTED_NAME}{int(own[0]['patient'])}"
    )
    assert float(own[0]["p_covid"]) == pytest.approx(record["probabilities"]["covid"], abs=1e-4)


def test_the_report_has_subgroups_tables_and_figures_and_names_no_one(ensemble):
    out = ensemble.classifier.run
    groups = json.loads((out / "metrics.json").read_text())["subgroups"]
    assert {name: list(values) for name, values in groups.items()} == {
        "fold": ["1", "2", "3"],
        "sex": ["F", "m"],
        "age": ["under 32", "32 and over"],
        "name": ["others"],
        "maker": ["A_&_co", "B_&_co"],
    }
    assert groups["sex"]["F"]["patients"] == 16
    assert r"A\_\&\_co" in (out / "tables" / "subgroups.tex").read_text()
    assert read(out / "tables" / "summary.csv")[1]["count"] == "24"
    assert (out / "figures" / "roc_patient.pdf").read_bytes().startswith(b"%PDF")
    for name in (
        "report.html",
        "metrics.json",
        "card.json",
        "tables/subgroups.csv",
        "patients.csv",
    ):
        assert PLANTED_NAME not in (out / name).read_text()


def test_its_folder_is_the_calibrated_mean_of_its_members(ensemble):
    image, out = phantom_scan("covid", 99, 1).pixels, ensemble.classifier.run
    members = [probabilities(keras_covid.load(out / f"fold-{n}").predict(image)) for n in "123"]
    assert np.ptp(members, axis=0).max() > 1e-3
    assert ensemble.card.temperature >= 1
    expected = softmax(np.log(np.mean(members, axis=0)) / ensemble.card.temperature, axis=1)
    assert_allclose(probabilities(ensemble.predict(image)), expected, atol=1e-5)
    features = ensemble.embed(image, np.zeros((50, 50), "u1"))
    assert features.shape == (2, 3 * TINY["width"])
    assert np.isnan(features).any(axis=1).tolist() == [False, True]


def test_it_refuses_its_own_patients_also_when_they_are_copied(ensemble, home, tmp_path):
    shutil.copytree(home["data"] / f"{PLANTED_NAME}3", tmp_path / "copy" / "a")
    shutil.copytree(home["data"] / f"{PLANTED_NAME}4", tmp_path / "copy" / "b")
    for data in (home["data"], tmp_path / "copy"):
        with pytest.raises(keras_covid.UserError, match="seen th"):
            ensemble.evaluate(data, labels=home["labels"])


def test_it_exports_as_one_model_explains_and_teaches(ensemble, away, tmp_path):
    scan, run = away["data"] / f"{PLANTED_NAME}101", ensemble.classifier.run
    exported = keras_covid.load(ensemble.export(tmp_path / "base", int8=True))
    assert exported.classifier.runtime.startswith("openvino")
    assert_allclose(*(probabilities(e.predict(scan)) for e in (exported, ensemble)), atol=0.03)
    command = ["explain", str(tmp_path / "base"), str(scan), "--out", str(tmp_path / "x")]
    assert main([*command, "--slices=1", "--method=gradcam++"]) == 0
    student = keras_covid.fit(out=tmp_path / "student", teacher=ensemble, **TINY)
    assert student.card.training["teacher"] == "transformer"
    assert "test" not in {row["split"] for row in read(tmp_path / "student" / "split.csv")}
    with pytest.raises(keras_covid.UserError, match="is an ensemble"):
        keras_covid.fit(**away, out=tmp_path / "child", parent=run)


def test_sites_are_left_out_in_turn_and_two_cross_validations_are_compared(
    ensemble, home, tmp_path
):
    by_site = keras_covid.cross_validate(
        **home, **TINY, out=tmp_path / "cv", group_by="site", stress_slices=0
    )
    pairs = {(row["fold"], row["Hospital"]) for row in read(tmp_path / "cv" / "patients.csv")}
    assert pairs == {("1", "North"), ("2", "South"), ("3", "West")}
    scores = ensemble.evaluate(compare=by_site, stress_slices=0)
    own = json.loads((ensemble.classifier.run / "metrics.json").read_text())
    assert scores["patient"]["auc"] == own["patient"]["auc"]
    table = scores.to_pandas("comparison")
    assert len(table) == 14
    assert table["p"].dropna().between(0, 1).all()
    assert "<table" in scores._repr_html_()


def test_calibration_makes_another_source_familiar_and_remembers_its_patients(
    ensemble, home, away, tmp_path, capsys
):
    options = [
        "--data",
        str(away["data"]),
        "--labels",
        str(away["labels"]),
        "--out",
        str(tmp_path / "new"),
    ]
    command = ["calibrate", str(ensemble.classifier.run), *options]
    assert main(command) == 0
    assert "Too few patients for firm thresholds (normal 10, covid 10)" in capsys.readouterr().err
    assert main(command) == 2
    new, other = keras_covid.load(tmp_path / "new"), write_hospital(tmp_path, range(200, 206), 60)
    before, after = (each.predict(other["data"]) for each in (ensemble, new))
    assert not any(each["familiar"] for each in before)
    assert "`calibrate`" in before[1]["reason"]
    assert sum(each["familiar"] for each in after) >= 5
    assert new.evaluate(**other, stress_slices=0)["patient"]["unfamiliar"]["value"] < 0.2
    for seen in (home, away):
        with pytest.raises(keras_covid.UserError, match=r"seen th|no test patients"):
            new.evaluate(**seen)
    with pytest.raises(keras_covid.UserError, match="too few patients"):
        ensemble.calibrate(out=tmp_path / "few", **write_hospital(tmp_path / "4", range(300, 304)))
    assert not (tmp_path / "few").exists()


def test_a_fine_tuned_run_starts_from_its_parent_and_knows_whom_that_saw(
    ensemble, home, away, tmp_path
):
    parent = ensemble.classifier.run / "fold-1"
    options = {"epochs": 1, "learning_rate": 1e-9, "bag_size": 2, "precision": "float32"}
    child = keras_covid.fit(
        **away, **options, out=tmp_path / "child", parent=parent, map={"normal": "clear"}
    )
    old, new = stored_weights(parent), stored_weights(tmp_path / "child")
    assert child.card.classes == ("clear", "covid")
    assert_allclose(new["patches/kernel"], old["patches/kernel"], atol=1e-6)
    kept = np.abs(new["logits/kernel"] - old["logits/kernel"]).max(axis=0) < 1e-6
    assert kept.tolist() == [False, True]
    assert set(Cohort.load(parent).ids) < set(Cohort.load(tmp_path / "child").ids)
    assert str(parent) not in child.card.model_dump_json()
    scores = child.evaluate(**home, map={"normal": "clear"}, skip_seen=True, stress_slices=0)
    assert scores["patient"]["count"] == 8


def test_a_disease_that_is_no_opacity_is_learnt_from_scan_labels(tmp_path):
    def write(folder, seed, ill):
        pixels, _, lung = phantom_scan("normal", seed, 6, 80)
        rows, columns = np.indices(pixels.shape[1:])
        holes = ndimage.binary_erosion(lung, np.ones((1, 3, 3))) & (
            np.hypot(rows % 14 - 7, columns % 14 - 7) < 4
        )
        holes[:3] = False
        return write_series(
            folder,
            np.where(holes & ill, -1024, pixels),
            PatientID=str(seed),
            StudyInstanceUID=f"1.{seed}",
        )

    for seed in range(20):
        write(tmp_path / "data" / ("normal", "holes")[seed % 2] / str(seed), seed, seed % 2 == 1)
    options = {"model": "resnet10", "weights": None, "image_size": 32, "epochs": 20, "bag_size": 4}
    model = keras_covid.fit(
        tmp_path / "data", tmp_path / "run", batch_size=16, window=0, precision="float32", **options
    )
    assert model.card.config.lungs
    assert model.card.opacities.classes == ()
    records = model.predict(write(tmp_path / str(n), n, n % 2 == 1) for n in range(50, 56))
    assert [each["label"] for each in records] == ["normal", "holes"] * 3


def test_a_fold_that_cannot_be_trained_stops_it_before_the_first(home, tmp_path):
    table = home["labels"].read_text().replace("00007,covid", "00007,covdi")
    (tmp_path / "typo.csv").write_text(table)
    with pytest.raises(keras_covid.UserError, match=r"'covdi' is left to train on without fold"):
        keras_covid.cross_validate(
            home["data"], tmp_path / "cv", labels=tmp_path / "typo.csv", **TINY
        )
    assert not list((tmp_path / "cv").glob("fold-*"))
