from pathlib import Path

import numpy as np
import pytest

from keras_covid.errors import UserError
from keras_covid.inference.calibration import Validation
from keras_covid.inference.pooling import Pooling
from keras_covid.lungs.findings import Findings
from keras_covid.runs.card import Opacities
from keras_covid.training.config import RunConfig, read_config_file
from keras_covid.training.fit import learning_rate


def resolved(name="fcf_res", **values):
    return RunConfig.resolve({"data": {"path": "x"}, "model": {"name": name}} | values)


def test_fcfs_paper_recipe():
    config = resolved(recipe="paper")
    training = config.training
    assert (config.model.weights, training.optimizer, training.epochs) == ("none", "adam", 200)
    assert {learning_rate(training, done) for done in (0, 0.5, 0.99)} == {7e-5}
    assert not any(config.augment.model_dump().values())
    assert (training.balance, training.clip_norm, training.label_smoothing) == (False, 0, 0)


def test_trans_cnns_paper_recipe():
    config = resolved("trans_cnn", recipe="paper")
    training = config.training
    assert (config.model.weights, training.optimizer, training.learning_rate) == (
        "imagenet",
        "sgd",
        5e-4,
    )
    assert (training.batch_size, training.epochs, config.augment.angles) == (
        128,
        48,
        (15, 45, 90, 180),
    )


def test_the_default_schedule_warms_up_and_decays():
    rates = [learning_rate(resolved().training, done) / 3e-4 for done in (0.05, 0.1, 0.55, 1)]
    assert rates == pytest.approx([0.5, 1, 0.5, 0])


def test_a_batch_is_rounded_up_to_what_the_devices_can_share():
    config = resolved("trans_cnn", recipe="paper", training={"accumulate": 2})
    assert config.fitted(3, 1000, labels_scans=False, replicas=2).training.batch_size == 128
    assert config.fitted(3, 1000, labels_scans=False, replicas=3).training.batch_size == 132


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "pipelines").glob("*.toml")), ids=str
)
def test_the_shipped_configs_resolve(path):
    values = read_config_file(path)
    config = RunConfig.resolve(values | {"data": {"path": "x"} | values["data"]})
    assert config.model.name == values["model"]["name"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epochs = 3", "unknown option 'epochs'"),
        ("[training]\nepoch = 3", r"\[training\]: unknown option 'epoch'"),
        ("[training]\nepochs = 0", "epochs = 0"),
        ("[training]\nlearning_rate = nan", "learning_rate = nan"),
        ("[training\n", "not valid TOML"),
    ],
)
def test_mistakes_in_a_config_are_named(text, message, tmp_path):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        RunConfig.resolve(read_config_file(tmp_path / "run.toml") | {"data": {"path": "x"}})


def validation_of(labels, patients):
    classes = tuple("abc"[: labels.max() + 1])
    pooling = Pooling(classes, 0, Opacities(classes=(), involved=1, weight=1), False)
    lone = [Findings(np.ones(1), np.zeros(1), None)] * len(labels)
    return Validation(np.eye(len(classes))[labels], patients, lone, np.arange(len(labels)), pooling)


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (6000, 3))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    fitted = validation_of(labels, np.arange(6000)).calibration(3 * logits)
    assert fitted == {"temperature": pytest.approx(3, rel=0.05)}


def test_validation_weighs_classes_alike_and_patients_within_them():
    labels, patients = np.array([0, 0, 0, 1]), np.array([0, 0, 1, 2])
    probabilities = np.array([[0.9, 0.1], [0.9, 0.1], [0.4, 0.6], [0.2, 0.8]])
    scores = validation_of(labels, patients).scores(probabilities)
    loss = -(np.log(0.9) + np.log(0.4)) / 4 - np.log(0.8) / 2
    assert scores == pytest.approx({"loss": loss, "accuracy": 3 / 4, "balanced_accuracy": 5 / 6})
