"""Runs and exports that release 0.1.0 stored, with the answers that it gave for them."""

import json
import shutil
import tarfile
from pathlib import Path

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

import keras_covid
from keras_covid.cli import main
from keras_covid.data.phantom import write_phantoms
from keras_covid.exporting.saved_model import export
from keras_covid.imaging.reader import read_scans
from keras_covid.training.config import RunConfig, read_config_file
from tests.formats.make_format_1 import FAMILIES
from tests.helpers import train_tiny, volume, write_png
from tests.serving.servers import running

pytestmark = pytest.mark.slow
every_family = pytest.mark.parametrize("family", FAMILIES)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    yield folder
    shutil.rmtree(folder)  # a gigabyte, nearly all zeros


@pytest.fixture(autouse=True)
def inside(unpacked, monkeypatch):
    monkeypatch.chdir(unpacked)


def stored(family, kind):
    return json.loads(Path(family, "answers.json").read_text())[kind]


def rows(records):
    return np.array([list(each["slices"][0]["probabilities"].values()) for each in records])


def assert_answers(model, expected, tolerance=1e-5):
    records = keras_covid.load(model).predict("data")
    for ours, theirs in zip(records, expected, strict=True):
        assert ours.keys() >= theirs.keys()
        assert ours["input"] == theirs["input"]
    assert np.ptp(rows(expected), axis=0).max() > 3 * tolerance
    assert_allclose(rows(records), rows(expected), atol=tolerance)
    return records


def assert_int8_answers(model, family):
    expected = stored(family, "int8")
    runtime = expected[0]["runtime"]
    # int8 sums differ between kinds of CPU.
    records = assert_answers(model, expected, 0.01 if runtime == "openvino-int8" else 1e-4)
    assert records[0]["runtime"] == runtime


@every_family
def test_a_finished_run_opens_and_exports(family, tmp_path):
    assert_answers(f"{family}/finished", stored(family, "finished"))
    if family in ("fcf_res", "trans_cnn"):  # the others are their branches
        assert_answers(export(Path(family, "finished"), tmp_path), stored(family, "finished"))


@every_family
def test_a_stopped_run_resumes_to_the_same_model(family, tmp_path):
    run = shutil.copytree(f"{family}/stopped", tmp_path / "run")
    train_tiny(RunConfig.resolve(read_config_file(Path(family, "config.toml"))), run)
    assert_answers(run, stored(family, "finished"), 2e-4)


@every_family
def test_its_exports_open_and_give_up_their_network(family):
    assert_answers(f"{family}/float", stored(family, "float"))
    assert_int8_answers(f"{family}/int8", family)
    images = np.concatenate([scan.pixels for scan in read_scans("data")]) / np.float32(255)
    local = keras_covid.load(f"{family}/int8").classifier.local
    logits = local.network(local.crop(images)[0])
    assert_allclose(keras.ops.softmax(logits["logits"]), rows(stored(family, "float")), atol=1e-5)


def test_every_export_is_served(tmp_path):
    exports = [(family, kind) for family in FAMILIES for kind in ("float", "int8")]
    shutil.copytree("{}/{}/1".format(*exports[0]), tmp_path / "1")
    with running("embedded", tmp_path) as server:
        for version, (family, kind) in enumerate(exports, start=1):
            if version > 1:
                (tmp_path / str(version)).symlink_to(Path(family, kind, "1").resolve())
                server.wait_for(version)
            if kind == "int8":
                assert_int8_answers(server.address, family)
            else:
                assert_answers(server.address, stored(family, kind))


def test_a_run_is_evaluated_and_quantised_on_data_that_has_moved(tmp_path):
    run, data = "student/finished", ("--data", "data")
    assert main(["export", run, "--out", str(tmp_path / "base"), "--int8", *data]) == 0
    assert_answers(tmp_path / "base", stored("student", "finished"), 0.02)
    assert main(["evaluate", run, *data, "--out", str(tmp_path), "--stress-slices=0"]) == 0
    assert json.loads((tmp_path / "metrics.json").read_text())["slice"]["count"] == 6


def test_a_run_that_began_on_unscreened_data_goes_on_with_it(tmp_path):
    """Format 1 is imitated here, since the stored runs hold nothing that is refused."""
    data = shutil.copytree("data", tmp_path / "data")
    write_png(data / "covid" / "synthetic-covid-0" / "inverted.png", -1200 - volume()[0])
    choices = read_config_file(Path("transformer/config.toml"))
    choices["data"] = {"path": str(data), "keep_refused": True}
    choices["model"] |= {"lungs": False}
    card = train_tiny(RunConfig.resolve(choices), tmp_path / "run")
    state = json.loads((tmp_path / "run" / "run.json").read_text()) | {"format_version": 1}
    del state["data"]["keep_refused"], choices["data"]["keep_refused"]
    (tmp_path / "run" / "run.json").write_text(json.dumps(state))
    assert train_tiny(RunConfig.resolve(choices), tmp_path / "run") == card
    assert (
        train_tiny(RunConfig.resolve(choices), tmp_path / "new").data["counts"]
        != card.data["counts"]
    )


def test_a_card_keeps_its_digest_and_learns_what_is_familiar_by_calibration(tmp_path):
    old = keras_covid.load("transformer/finished")
    stored_card = json.loads(Path("transformer/finished/card.json").read_text())
    assert json.loads(old.card.model_dump_json()) == stored_card
    write_phantoms(tmp_path / "local", patients=10, slices=1)
    for seen in Path("data").glob("*/*"):
        shutil.rmtree(tmp_path / "local" / seen.parent.name / seen.name)
    new = old.calibrate(tmp_path / "local", tmp_path / "new", skip_seen=True)
    answers = [each.predict(tmp_path / "local" / "covid") for each in (old, new)]
    assert [records[0]["familiar"] for records in answers] == [None, True]
    assert (rows(answers[0]).argmax(axis=1) == rows(answers[1]).argmax(axis=1)).all()
