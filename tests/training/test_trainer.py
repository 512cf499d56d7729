import weakref

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from keras_covid.models.build import build_network
from keras_covid.models.losses import hybrid_loss
from keras_covid.training.devices import default_strategy, free_memory
from keras_covid.training.trainer import Trainer
from tests.helpers import randomise, tiny_config

FCF = {"name": "fcf_res", "cnn": "resnet18", "image_size": 64, "width": 32, "num_classes": 3}
LABELS = np.array([0, 1, 2, 0, 0, 0, 1, 2], "int32")
ONE_DEVICE = tf.distribute.get_strategy()


def images(size):
    """The two halves differ in brightness, so that a replica's statistics are not the batch's."""
    noise = np.random.default_rng(0).random((8, size, size, 1), "float32")
    return noise * np.linspace(0.2, 1, 8, dtype="float32")[:, None, None, None]


def trainer_for(config, strategy=ONE_DEVICE, healthy=None):
    keras.utils.set_random_seed(0)
    with strategy.scope():
        return Trainer(build_network(config.model), config, strategy, healthy)


def passes(trainer, batch, labels=LABELS):
    strategy, count = trainer.strategy, trainer.config.training.accumulate

    def spread(values):
        parts = np.split(values, strategy.num_replicas_in_sync)
        return strategy.experimental_distribute_values_from_function(
            lambda context: tf.constant(parts[context.replica_id_in_sync_group])
        )

    return [
        (spread(x), spread(y))
        for x, y in zip(np.split(batch, count), np.split(labels, count), strict=True)
    ]


def changes(trainer, updates=1, **options):
    """The last update's metrics, and how far each weight has moved."""
    before = trainer.network.get_weights()
    batch = passes(trainer, images(trainer.config.model.image_size))
    for number in range(1, updates + 1):
        metrics = trainer.update(batch, 0.01, number, **options)
    return metrics, [
        new - old for new, old in zip(trainer.network.get_weights(), before, strict=True)
    ]


def assert_same_update(ours, expected, tolerance):
    assert ours[0] == pytest.approx(expected[0], rel=tolerance)
    for moved, wanted in zip(ours[1], expected[1], strict=True):
        assert np.linalg.norm(moved - wanted) <= tolerance * np.linalg.norm(wanted) + 1e-6


@pytest.mark.slow
def test_two_replicas_make_one_devices_update_with_batch_norm_kl_and_clipping():
    config = tiny_config("unused", model=FCF, training={"optimizer": "sgd", "clip_norm": 1})
    strategy = default_strategy()
    assert isinstance(strategy, tf.distribute.MirroredStrategy)
    assert strategy.num_replicas_in_sync == 2
    mirrored = trainer_for(config, strategy)
    expected = changes(trainer_for(config))
    assert expected[0]["gradient_norm"] > 2
    assert expected[0]["kl"] > 1e-3
    assert_same_update(changes(mirrored), expected, 5e-3)
    for weight in mirrored.network.trainable_weights:
        assert np.array_equal(*strategy.experimental_local_results(weight.value))


@pytest.mark.parametrize("replicas", [1, 2])
def test_accumulating_makes_the_whole_batchs_update(replicas):
    training = {"optimizer": "sgd", "clip_norm": 0.1, "weight_decay": 0.1}
    strategy = default_strategy() if replicas == 2 else ONE_DEVICE
    accumulating = trainer_for(
        tiny_config("unused", model={"num_classes": 3}, training=training | {"accumulate": 2}),
        strategy,
    )
    whole = trainer_for(tiny_config("unused", model={"num_classes": 3}, training=training))
    assert_same_update(changes(accumulating, updates=3), changes(whole, updates=3), 1e-3)


@pytest.mark.parametrize("kind", ["adam", "sgd"])
def test_updates_equal_keras_own_optimizers(kind):
    training = {"optimizer": kind, "clip_norm": 0.1, "weight_decay": 0.1, "transformer_rate": 1}
    config = tiny_config("unused", model={"num_classes": 3}, training=training)
    shared = {"learning_rate": 0.01, "global_clipnorm": 0.1, "weight_decay": 0.1}
    stock = (
        keras.optimizers.Adam(epsilon=1e-8, **shared)
        if kind == "adam"
        else keras.optimizers.SGD(momentum=0.9, **shared)
    )
    trainer, network = trainer_for(config), trainer_for(config).network
    stock.exclude_from_weight_decay([w for w in network.trainable_weights if w.name != "kernel"])
    for _ in range(3):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(
                hybrid_loss(config.model, LABELS, network(images(32)), 0.05)["loss"]
            )
        stock.apply(tape.gradient(loss, network.trainable_weights), network.trainable_weights)
    metrics, _ = changes(trainer, updates=3)
    assert metrics["loss"] == pytest.approx(float(loss), rel=1e-4)
    for ours, theirs in zip(trainer.network.get_weights(), network.get_weights(), strict=True):
        assert_allclose(ours, theirs, atol=2e-4)


def test_the_transformer_branch_alone_gets_its_own_rate():
    config = tiny_config("unused", model={"num_classes": 3}, training={"transformer_rate": 0.25})
    trainer = trainer_for(config)
    randomise(trainer.network)
    steps = {
        w.path: np.abs(m).max()
        for w, m in zip(trainer.network.weights, changes(trainer)[1], strict=True)
    }
    for path, step in steps.items():
        assert step == pytest.approx(0.01 if path.startswith("logits") else 0.0025, rel=0.1), path


def test_loss_scaling_changes_nothing_and_an_overflow_skips_the_update():
    config = tiny_config("unused", model={"num_classes": 3}, training={"optimizer": "sgd"})
    assert_same_update(
        changes(trainer_for(config), loss_scale=1024), changes(trainer_for(config)), 1e-4
    )
    metrics, moved = changes(trainer_for(config), loss_scale=3e38)
    assert not np.isfinite(metrics["gradient_norm"])
    assert not any(each.any() for each in moved)


def test_a_bag_is_judged_by_its_most_suspicious_slice():
    config = tiny_config("unused", model={"num_classes": 3}, training={"label_smoothing": 0})
    trainer = trainer_for(config, healthy=0)
    randomise(trainer.network)
    batch, labels = images(32), np.array([2, 0], "int32")
    bags = tf.nn.softmax(trainer.network(batch)["logits"]).numpy().reshape(2, 4, 3)
    worst = bags[[0, 1], bags[..., 0].argmin(axis=1), labels]
    loss = trainer.update(passes(trainer, batch, labels), 0.01, 1)["loss"]
    assert loss == pytest.approx(-np.log(worst).mean(), rel=1e-4)


@pytest.mark.parametrize("weights", ["imagenet", "none"])
def test_only_a_pretrained_cnns_first_stages_are_frozen(weights):
    config = tiny_config("unused", model=FCF | {"weights": weights})
    network = build_network(config.model, load_weights=False)
    learning = {weight.path for weight in Trainer(network, config, ONE_DEVICE).optimizer.weights}
    frozen = {
        w.path.split("/")[0].split("_")[1]
        for w in network.trainable_weights
        if w.path not in learning
    }
    assert frozen == ({"conv1", "bn1", "layer1"} if weights == "imagenet" else set())


def test_a_finished_mirrored_run_leaves_no_weights_in_memory():
    trainer = trainer_for(tiny_config("unused", model={"num_classes": 3}), default_strategy())
    changes(trainer)
    weight = weakref.ref(trainer.network.weights[0].value.values[0].handle)
    del trainer
    free_memory()
    assert weight() is None
