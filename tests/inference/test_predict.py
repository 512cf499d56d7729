import csv
import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import keras_covid
from keras_covid.cli import main
from keras_covid.layers.window import windowed
from keras_covid.models.config import NetworkConfig
from keras_covid.runs.card import ModelCard, Opacities, ScanRule, Thresholds
from keras_covid.runtimes.classifier import Classifier
from keras_covid.runtimes.preprocess import CompiledCrop, first_crop
from tests.helpers import (
    dicom_slice,
    neck,
    save_dicom,
    volume,
    whole_chest,
    write_png,
    write_series,
)

CARD = ModelCard.model_construct(
    classes=("normal", "pneumonia", "covid"),
    healthy_class="normal",
    labels="slices",
    scan_rule=ScanRule(),
    opacities=Opacities(classes=(), involved=0.005, weight=1),
    thresholds=Thresholds(
        min_confidence=0.6, sensitivity=0.9, by_class={"pneumonia": 0.3, "covid": 0.3}
    ),
)


class Scripted(Classifier):
    """A model whose answers are a function of the windowed slices."""

    def __init__(self, answer):
        self.card, self.answer = CARD, answer

    def classify_batch(self, slices):
        return np.reshape([self.answer(e.windowed()[None, ..., None]) for e in slices], (-1, 3))

    def gradcam(self, one, target):
        raise AssertionError("only probabilities are scripted")


@pytest.fixture(scope="module")
def gate():
    """Refusals do not depend on the network."""
    return keras_covid.Model(Scripted(lambda images: np.eye(3)[:1]))


@pytest.fixture(scope="module")
def ill_scan(tmp_path_factory):
    """Two slices of neck, 16 of lung, of which three are ill, and one without."""
    pixels = volume("normal", 50, 18)
    pixels = np.concatenate([neck(2), pixels[2:], neck()])
    pixels[8:11] = volume("covid", 50, 18)[8:11]
    return write_series(tmp_path_factory.mktemp("scan"), pixels)


def test_a_scan_is_not_drowned_by_its_healthy_slices(ill_scan):
    def by_haze(images):
        haze = ndimage.binary_erosion(np.abs(images - 0.6) < 0.1, np.ones((1, 4, 4, 1)))
        return np.where(haze.any(axis=(1, 2)), [0, 0, 1], [0.9, 0.05, 0.05])

    (record,) = keras_covid.Model(Scripted(by_haze)).predict(ill_scan)
    assert (record["status"], record["label"], record["calibrated"]) == ("ok", "covid", False)
    assert record["most_suspicious"][:3] == [8, 9, 10]
    assert [each["lung"] for each in record["slices"]] == [False] * 2 + [True] * 16 + [False]
    assert sum(record["probabilities"].values()) == pytest.approx(1, abs=1e-5)


def test_a_near_tie_is_uncertain_but_still_answered_and_flagged(ill_scan):
    tie = Scripted(lambda images: np.array([[0.45, 0.2, 0.35]]))
    (record,) = keras_covid.Model(tie).predict(ill_scan)
    assert (record["status"], record["label"], record["flagged"]) == (
        "uncertain",
        "normal",
        ["covid"],
    )
    assert "under the abstention threshold of 0.60" in record["reason"]


def test_part_of_a_chest_is_never_ok_however_sure_the_network_is(gate, tmp_path):
    whole, part = gate.predict(
        write_series(tmp_path / n, p)
        for n, p in (("a", whole_chest()[0]), ("b", whole_chest()[0][16:24]))
    )
    assert (whole["status"], "reason" in whole, whole["lungs"]["involved"]) == ("ok", False, False)
    assert (part["status"], part["label"]) == ("uncertain", "normal")
    assert "most of the lungs are missing" in part["reason"]


def test_each_slice_is_cropped_once(small_run, ill_scan, monkeypatch):
    counts, real = [], CompiledCrop.__call__
    monkeypatch.setattr(CompiledCrop, "__call__", lambda c, x: counts.append(len(x)) or real(c, x))
    keras_covid.load(small_run).predict(ill_scan)
    assert sum(counts) == 16


def test_an_export_is_given_whole_slices_once_and_unpacked(small_export, ill_scan, monkeypatch):
    monkeypatch.setattr(CompiledCrop, "__call__", None)
    model, calls = keras_covid.load(small_export), []
    real = model.classifier.call
    model.classifier.call = lambda name, inputs: (
        calls.append(inputs["images"].shape) or real(name, inputs)
    )
    model.predict(ill_scan)
    assert calls == [(16, 88, 96, 1)]


def test_duplicated_files_and_the_export_give_the_same_answer(model, exported, ill_scan, tmp_path):
    expected = pytest.approx(model.predict(ill_scan)[0]["probabilities"], abs=1e-5)
    for file in ill_scan.iterdir():
        for copy in "ab":
            shutil.copy(file, tmp_path / f"{file.name}{copy}")
    assert model.predict(tmp_path)[0]["probabilities"] == expected
    assert (
        keras_covid.load(exported.parent).predict(keras_covid.read_scans(ill_scan))[0][
            "probabilities"
        ]
        == expected
    )


def test_images_of_mixed_sizes_get_their_own_answers_in_order(model, tmp_path):
    labels = ["normal", "covid", "pneumonia"] * 7
    paths = [
        write_png(tmp_path / f"{n}.png", volume(label, n, 1, 96 + n % 2)[0])
        for n, label in enumerate(labels)
    ]
    for path, record in zip(paths, model.predict(tmp_path), strict=True):
        assert (record["input"], record["calibrated"]) == (str(path), True)
        assert record["probabilities"] == pytest.approx(
            model.predict(path)[0]["probabilities"], abs=1e-5
        )


def test_what_is_no_chest_ct_is_refused(gate, tmp_path):
    rng = np.random.default_rng(0)
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    radius = np.hypot(x / 0.7, y / 0.9)
    head = np.select(
        [np.hypot(x, y + 0.4) < 0.2, radius < 0.82, radius < 0.94, radius < 1],
        [-1000, 30, 1200, 30],
        -1000,
    )
    save_dicom(dicom_slice(head), tmp_path / "head")
    clouds = ndimage.gaussian_filter(rng.normal(size=(128, 128)), 6)
    pictures = {
        "blank": np.full((128, 128), 90),
        "noise": rng.integers(0, 256, (128, 128)),
        "clouds": np.interp(clouds, (clouds.min(), clouds.max()), (0, 255)),
        "colour": np.stack([255 * (x > 0), 255 * (y > 0), 0 * x], axis=-1),
        "tiny": np.eye(8) * 255,
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels.astype("u1")).save(tmp_path / f"{name}.png")
    records = gate.predict(tmp_path)
    assert [
        (record["input"], record["status"]) for record in records if record["status"] != "refused"
    ] == []
    assert len(records) == 6


def test_real_files_are_answered_or_refused(gate, real_data):
    statuses = {
        r["input"].rsplit("/", 1)[1]: r["status"]
        for file in (real_data / "formats").iterdir()
        for r in gate.predict(file)
    }
    statuses.pop("abdomen_ras.nii.gz")  # it reaches the lungs' base
    assert {name for name, status in statuses.items() if status != "refused"} == {
        "chest_lps.nii.gz",
        "chest_without_modality.dcm",
    }
    assert "error" not in statuses.values()
    for record in gate.predict(real_data / "series"):  # each is whole
        assert record["status"] == "ok" or record["reason"].startswith("the lung finder and")


def test_under_one_percent_of_real_lung_slices_are_refused(gate, real_data):
    lesions = sorted((real_data / "covidx_ct_128" / "images").glob("*CP_*"))[::4]
    # Six of the first lie in the neck or the abdomen, though they are labelled as ill.
    for inputs, without_lung in ((lesions, 6), (real_data / "sao_paulo", 0)):
        refused = [record["status"] != "ok" for record in gate.predict(inputs)]
        assert sum(refused) - without_lung < 0.01 * len(refused)


def test_the_command_answers_every_input_in_each_form(
    model, run, ill_scan, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("keras_covid.runtimes.opening.open_classifier", lambda *_: model.classifier)
    monkeypatch.chdir(tmp_path)
    write_png(tmp_path / "=1+1.png", volume()[0])
    arguments = ["predict", str(run), "absent.dcm", "=1+1.png", str(ill_scan)]

    assert main([*arguments, "--json"]) == 2
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert records == model.predict(arguments[2:])
    assert ["label" in record for record in records] == [False, True, True]

    main([*arguments, "--csv", "--slices"])
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert (len(rows), rows[1]["input"]) == (3 + 16, "'=1+1.png")
    assert float(rows[2]["covid"]) == records[2]["probabilities"]["covid"]

    assert main(["predict", str(run), str(ill_scan)]) == 0
    assert (
        "uncalibrated; lung in 16 of 19 slices; most suspicious: slice " in capsys.readouterr().out
    )


def test_the_answer_is_the_same_whether_or_not_all_slices_are_classified(model):
    scan = np.concatenate([volume("normal", 50, 20), volume("covid", 50, 20)])
    (every,), (few,) = (model.predict(scan, slices=each) for each in (True, False))
    classified = [sum("label" in each for each in own["slices"]) for own in (every, few)]
    assert classified[0] == 40
    assert classified[1] <= 12
    assert few["probabilities"] == pytest.approx(every["probabilities"], abs=1e-5)
    for key in every.keys() - {"slices", "probabilities"}:
        assert few[key] == every[key]


def test_what_lies_outside_the_lungs_does_not_reach_the_network():
    clean = windowed(np.pad(volume("covid", 60, 1, 200), ((0,), (8,), (8,)), "edge"), True)
    y, x = (np.linspace(-1, 1, side) for side in clean.shape[1:])
    cut = np.where(np.hypot(y[:, None], x) > 0.9, 0.217, clean).astype("float32")
    cut[:, :25, :60] = np.arange(60) % 8 < 2  # burnt-in text
    crop = first_crop(NetworkConfig(name="", image_size=64, lungs=True))
    before, after = (crop(each)[0] for each in (clean, cut))
    assert np.abs(before - after).mean() < 0.01
    assert before[0, 0, [0, -1], 0].min() > 0.8  # plain tissue, where the slice has air
    assert 0.02 < before[..., 1].mean() < 0.4


def test_arrays_are_read_as_files_are(gate):
    pixels = volume()
    grey = np.uint8(255 * windowed(pixels, True))
    inputs = (pixels, pixels[0], grey[..., None] / 255, pixels + 1024, np.stack([grey[0]] * 3, -1))
    records = gate.predict(*inputs)
    assert [len(each.get("slices", ())) for each in records] == [4, 1, 4, 0, 0]
    assert "--hu-offset" in records[3]["reason"]
    assert "(slices, rows, columns)" in records[4]["reason"]
    assert list(records.to_pandas()["input"]) == [f"array {n}" for n in range(5)]
    assert len(records.to_pandas(slices=True)) == 9
