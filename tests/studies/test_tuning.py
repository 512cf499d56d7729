import csv
import os
import subprocess
import sys

import keras_tuner
import numpy as np
import pytest
import tomli_w

import keras_covid
from keras_covid.cli import main
from keras_covid.errors import UserError
from keras_covid.studies.space import Range, search_space
from keras_covid.training import job
from keras_covid.training.config import RunConfig, read_config_file
from keras_covid.training.devices import default_strategy
from tests.helpers import TINY_MODEL, train_tiny
from tests.serving.servers import free_port

pytestmark = pytest.mark.slow

OBJECTIVE = keras_tuner.Objective("val_balanced_accuracy", "max")
TINY = {"model": TINY_MODEL, "training": {"batch_size": 24}}


def trials(out):
    return list(csv.DictReader((out / "trials.csv").read_text().splitlines()))


def test_the_space_follows_the_network_and_the_users_choices():
    def space(name, given, **training):
        return search_space(
            {"data": {"path": "x"}, "model": {"name": name}, "training": training}, given
        )

    assert {"learning_rate", "kl_weight", "fct", "window"} < space("fcf_res", {}).keys()
    found = space("trans_cnn", {"zoom": 0.1, "noise": {"min": 0, "max": 1}}, learning_rate=0.1)
    assert (found["zoom"], found["noise"]) == ([0.1], Range(min=0, max=1))
    assert isinstance(found["noise"].min, float)
    assert (found["bridge_stage"], "learning_rate" in found) == ([1, 2, 3, 4, 5], False)
    for wrong in ({"zom": 1}, {"zoom": [0, 2]}, {"image_size": 64}, {"fct": []}, {"fold": 1}):
        with pytest.raises(UserError, match=next(iter(wrong))):
            space("fcf_res", wrong)


@pytest.mark.parametrize("kind", ["RandomSearch", "BayesianOptimization", "Hyperband"])
def test_stock_tuners_drive_it(kind, phantoms, tmp_path):
    options = {
        "RandomSearch": {"max_trials": 1, "distribution_strategy": default_strategy()},
        "BayesianOptimization": {"max_trials": 3, "num_initial_points": 2},
        "Hyperband": {"max_epochs": 2, "factor": 2},
    }[kind]
    fixed = keras_tuner.HyperParameters()
    fixed.Fixed("rotation", 0.0)
    hypermodel = keras_covid.CTHyperModel(data=phantoms, weights=None, config=TINY)
    tuner = getattr(keras_tuner, kind)(
        hypermodel, OBJECTIVE, hyperparameters=fixed, directory=tmp_path, seed=1, **options
    )
    tuner.search(epochs=1)
    done = tuner.oracle.trials.values()
    assert {(trial.status, trial.hyperparameters["rotation"]) for trial in done} == {
        ("COMPLETED", 0)
    }
    assert (kind == "Hyperband") == any("tuner/trial_id" in trial.hyperparameters for trial in done)
    trained = tuner.get_best_models()[0].get_weights()[-1]
    assert np.any(
        trained != hypermodel.build(tuner.get_best_hyperparameters()[0]).get_weights()[-1]
    )


def test_a_search_outlives_a_failure_resumes_and_its_best_trains_alike(
    phantoms, tmp_path, monkeypatch
):
    (tmp_path / "tiny.toml").write_text(tomli_w.dumps(TINY))
    out, real, calls = tmp_path / "search", job.new_fit, []
    command = f"tune --config {tmp_path}/tiny.toml --data {phantoms} --out {out} --epochs 1".split()
    monkeypatch.setattr(
        "keras_covid.training.devices.default_strategy", job.tf.distribute.get_strategy
    )

    def troubled(*arguments):
        calls.append(arguments)
        if len(calls) in (1, 3):
            raise {1: MemoryError, 3: KeyboardInterrupt}[len(calls)]
        return real(*arguments)

    monkeypatch.setattr(job, "new_fit", troubled)
    assert main([*command, "--trials", "3"]) == 130
    assert main([*command, "--trials", "3"]) == 0
    assert len(calls) == 4
    scores = [row["val_balanced_accuracy"] for row in trials(out)]
    assert (len(scores), scores[-1]) == (3, "failed")
    assert sum(each.stat().st_size for each in out.rglob("*")) < 100_000
    card = train_tiny(RunConfig.resolve(read_config_file(out / "best.toml")), tmp_path / "best")
    assert card.validation["balanced_accuracy"] == pytest.approx(float(scores[0]))
    assert card.training["learning_rate"] == float(trials(out)[0]["learning_rate"])
    assert main([*command, "--seed", "1"]) == 2


def test_a_chief_shares_trials_among_two_workers(phantoms, tmp_path):
    (tmp_path / "tiny.toml").write_text(tomli_w.dumps(TINY))
    command = [sys.executable, "-m", "keras_covid.tune", "--config", tmp_path / "tiny.toml"]
    command += ["--data", phantoms, "--out", tmp_path / "search", "--epochs=1", "--trials=4"]
    oracle = {"KERASTUNER_ORACLE_IP": "127.0.0.1", "KERASTUNER_ORACLE_PORT": str(free_port())}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    processes = [
        subprocess.Popen(command, env=os.environ | oracle | {"KERASTUNER_TUNER_ID": name}, **pipes)
        for name in ("chief", "tuner0", "tuner1")
    ]
    try:
        chief, *workers = (each.communicate(timeout=240)[0] for each in processes)
    finally:
        for each in processes:
            each.kill()
    assert [each.returncode for each in processes] == [0] * 3, [chief, *workers]
    assert ("best.toml" in chief, "Training" in chief) == (True, False)
    assert sum(each.count("Training transformer") for each in workers) == 4
    assert [row["val_balanced_accuracy"] != "failed" for row in trials(tmp_path / "search")] == [
        True
    ] * 4
