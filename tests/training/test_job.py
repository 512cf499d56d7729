import csv
import json
import shutil

import filelock
import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorflow.python.framework import config as tf_config

import keras_covid
from keras_covid.errors import TrainingError, UserError
from keras_covid.runs.card import ModelCard
from keras_covid.runtimes.keras import load_stored_model
from keras_covid.training.config import RunConfig, read_config_file
from keras_covid.training.job import train
from keras_covid.training.trainer import Trainer
from tests.helpers import (
    PLANTED_NAME,
    python,
    tiny_config,
    train_tiny,
    volume,
    write_png,
    write_series,
)

pytestmark = pytest.mark.slow

EVERY_STEP = {"checkpoint_minutes": 0}


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def history(run):
    return [
        {k: float(v) for k, v in row.items() if "seconds" not in k}
        for row in table(run / "history.csv")
    ]


def same_weights(first, second):
    pairs = zip(*(load_stored_model(run).get_weights() for run in (first, second)), strict=True)
    return all(np.array_equal(a, b) for a, b in pairs)


def stop_at(monkeypatch, update, outcome):
    real = Trainer.update

    def patched(self, passes, rate, number, loss_scale):
        return outcome() if number == update else real(self, passes, rate, number, loss_scale)

    monkeypatch.setattr(Trainer, "update", patched)


def interrupt():
    raise KeyboardInterrupt


@pytest.fixture(scope="module")
def reference(phantoms, tmp_path_factory):
    out = tmp_path_factory.mktemp("reference")
    train_tiny(tiny_config(phantoms), out)
    return out


def test_a_run_learns_and_can_keep_its_best_epoch(run):
    card, rows = ModelCard.load(run), history(run)
    assert card.classes == ("normal", "pneumonia", "covid")
    assert card.validation["balanced_accuracy"] > 0.75
    best = max(rows, key=lambda row: (row["val_balanced_accuracy"], -row["val_loss"]))
    assert card.epoch == best["epoch"]
    assert [path.name for path in (run / "checkpoints").iterdir()] == [f"epoch-{card.epoch}.npz"]
    assert {"loss", "kl", "accuracy", "learning_rate"} <= rows[0].keys()
    events = EventAccumulator(str(run / "tensorboard"), {"tensors": 0}).Reload().Tensors("val_loss")
    logged = [float(tf.make_ndarray(event.tensor_proto)) for event in events]
    assert logged == pytest.approx([row["val_loss"] for row in rows], rel=1e-4)


def test_the_stored_model_scores_what_validation_scored(run):
    """The cache and the stored model preprocess alike, and the kept epoch is the stored one."""
    rows, card = (
        [row for row in table(run / "split.csv") if row["split"] == "val"],
        ModelCard.load(run),
    )
    records = keras_covid.load(run).predict([row["input"] for row in rows])
    logits = card.temperature * np.log([list(each["probabilities"].values()) for each in records])
    labels = [card.classes.index(row["label"]) for row in rows]
    loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits).numpy().mean()
    assert loss == pytest.approx(card.validation["loss"], abs=0.01)


def test_the_seed_decides_the_run_and_the_stored_config_repeats_it(phantoms, reference, tmp_path):
    train_tiny(RunConfig.resolve(read_config_file(reference / "config.toml")), tmp_path / "same")
    train_tiny(tiny_config(phantoms, seed=1), tmp_path / "other")
    assert same_weights(reference, tmp_path / "same")
    assert not same_weights(reference, tmp_path / "other")
    assert table(reference / "split.csv") == table(tmp_path / "other" / "split.csv")


def test_two_replicas_log_one_devices_metrics(phantoms, reference, tmp_path):
    """Validation has 9 slices, which fill neither a batch of 8 nor two replicas."""
    train(tiny_config(phantoms), tmp_path)
    for mirrored, single in zip(history(tmp_path), history(reference), strict=True):
        assert mirrored == pytest.approx(single, rel=1e-3)


def test_a_kill_in_the_middle_of_a_checkpoint_resumes_to_the_same_weights(
    phantoms, reference, tmp_path
):
    script = """
import os, signal, sys, numpy as np
from keras_covid.cli import main
real, calls = np.savez, []
def savez(path, *arrays, **named):
    real(path, *arrays, **named)
    calls.append(path)
    if len(calls) == 14:
        os.truncate(path, 1000)
        os.kill(os.getpid(), signal.SIGKILL)
np.savez = savez
sys.exit(main(sys.argv[1:]))
"""
    config = tmp_path / "config.toml"
    config.write_text(
        (reference / "config.toml")
        .read_text()
        .replace("checkpoint_minutes = 5", "checkpoint_minutes = 0")
    )
    arguments = ["--config", config, "--out", tmp_path / "run"]
    assert python("-c", script, "train", *arguments).returncode == -9
    resumed = python("-m", "keras_covid.train", *arguments)

    assert resumed.returncode == 0, resumed.stderr
    assert "Resuming after step 12 of 18" in resumed.stderr
    assert "Balanced accuracy on validation slices" in resumed.stdout
    for noise in ("WARNING", "oneDNN", "cuda", "Warning", PLANTED_NAME):
        assert noise not in resumed.stderr
    python("-m", "keras_covid.train", "--config", config, "--out", tmp_path / "unbroken")
    assert same_weights(tmp_path / "unbroken", tmp_path / "run")
    assert history(tmp_path / "unbroken") == history(tmp_path / "run")
    assert not list((tmp_path / "run").rglob(".partial*"))


def test_it_resumes_only_with_the_same_config_and_data(phantoms, reference, tmp_path, monkeypatch):
    data, out = shutil.copytree(phantoms, tmp_path / "data"), tmp_path / "run"
    with monkeypatch.context() as patch:
        stop_at(patch, 3, interrupt)
        with pytest.raises(KeyboardInterrupt):
            train_tiny(tiny_config(data, training=EVERY_STEP), out)
    with pytest.raises(
        UserError, match=r"unfinished run that differs in training.epochs \(was 2, now 3\)"
    ):
        train_tiny(tiny_config(data, training={"epochs": 3}), out)
    write_png(next(data.rglob("*.png")), volume(seed=99)[0])
    with pytest.raises(UserError, match="differs in the data"):
        train_tiny(tiny_config(data), out)

    moved = out.rename(tmp_path / "moved")
    train_tiny(tiny_config(phantoms), moved)
    assert same_weights(reference, moved)


def test_a_finished_run_is_never_touched(phantoms, reference):
    def contents():
        return {path: path.read_bytes() for path in reference.rglob("[!.]*") if path.is_file()}

    before = contents()
    assert train_tiny(tiny_config(phantoms), reference) == ModelCard.load(reference)
    with pytest.raises(UserError, match="finished run that differs in seed"):
        train_tiny(tiny_config(phantoms, seed=5), reference)
    assert contents() == before


def test_it_keeps_out_of_other_folders_and_other_processes_runs(phantoms, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(UserError, match="another process"):
        train_tiny(tiny_config(phantoms), tmp_path)
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(UserError, match="holds other files"):
        train_tiny(tiny_config(phantoms), tmp_path)


def test_a_loss_that_is_not_finite_stops_and_keeps_the_last_good_checkpoint(phantoms, tmp_path):
    training = EVERY_STEP | {"learning_rate": 1e12, "optimizer": "sgd", "clip_norm": 0}
    with pytest.raises(TrainingError, match=r"not finite at step \d.*checkpoint is kept"):
        train_tiny(tiny_config(phantoms, training=training), tmp_path)
    with np.load(tmp_path / "checkpoints" / "last.npz") as stored:
        assert json.loads(stored["notes"].item())["step"] >= 1
        assert all(np.isfinite(stored[name]).all() for name in stored if name != "notes")
    assert not (tmp_path / "model.keras").exists()


@pytest.mark.parametrize("precision", ["mixed_bfloat16", "mixed_float16"])
def test_mixed_precision_tracks_float32_and_stores_float32(
    phantoms, reference, tmp_path, precision
):
    train_tiny(tiny_config(phantoms, training={"precision": precision}), tmp_path)
    assert history(tmp_path)[-1]["loss"] == pytest.approx(history(reference)[-1]["loss"], rel=0.02)
    assert not same_weights(reference, tmp_path)
    assert {layer.compute_dtype for layer in load_stored_model(tmp_path).layers} == {"float32"}


def test_labelled_scans_train_by_pooling_and_leak_no_identity(tmp_path, caplog):
    for label in ("normal", "covid"):
        for seed in range(3):
            patient = f"{PLANTED_NAME}-{label}{seed}"
            folder = tmp_path / "data" / label / patient
            write_series(
                folder,
                volume(label, seed, slices=5),
                PatientID=f"MRN-{label}{seed}",
                StudyInstanceUID=f"1.{len(label)}.{seed}",
            )
    caplog.set_level("INFO", "keras_covid")
    card = train_tiny(tiny_config(tmp_path / "data", training={"bag_size": 4}), tmp_path / "run")

    assert (card.labels, card.patient_level, card.healthy_class) == ("scans", True, "normal")
    assert "train 2 scans of 2 patients" in caplog.text
    assert PLANTED_NAME.casefold() not in caplog.text.casefold()
    for path in (tmp_path / "run").rglob("*"):
        if path.is_file():
            assert b"MRN-" not in path.read_bytes()
            assert (PLANTED_NAME.encode() in path.read_bytes()) == (path.name == "split.csv"), path
    assert keras_covid.load(tmp_path / "run").predict(folder)[0]["calibrated"]


def test_op_determinism_is_on_for_each_update_and_ends_with_it(phantoms, tmp_path, monkeypatch):
    during, update = set(), Trainer.update

    def watched(*arguments):
        during.add(tf_config.is_op_determinism_enabled())
        return update(*arguments)

    monkeypatch.setattr(Trainer, "update", watched)
    train_tiny(tiny_config(phantoms, training={"epochs": 1}), tmp_path)
    assert (during, tf_config.is_op_determinism_enabled()) == ({True}, False)
