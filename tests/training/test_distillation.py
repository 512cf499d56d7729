import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import rel_entr, softmax

from keras_covid.errors import UserError
from keras_covid.runs.card import CARD
from keras_covid.training.config import RunConfig
from keras_covid.training.job import new_network
from keras_covid.training.trainer import Trainer
from tests.helpers import PLANTED_NAME, TINY_MODEL, tiny_config, train_tiny


def test_one_option_gives_the_teachers_data_and_size_and_a_small_network(small_run, phantoms):
    config = RunConfig.resolve({"training": {"teacher": str(small_run)}})
    assert (config.model.name, config.model.image_size) == ("resnet10", 32)
    assert (config.data.path, config.augment.gamma) == (str(phantoms), 1.6)
    with pytest.raises(UserError, match="32 px, and so must its student"):
        RunConfig.resolve({"training": {"teacher": str(small_run)}, "model": {"image_size": 64}})


def test_half_of_the_loss_is_the_softened_divergence_from_the_teacher(small_run, phantoms):
    config = tiny_config(
        phantoms,
        model={"num_classes": 3},
        training={"teacher": str(small_run), "label_smoothing": 0},
    )
    trainer = Trainer(new_network(config), config, tf.distribute.get_strategy())
    trainer.teacher.get_layer("logits").bias.assign([3, 0, -3])
    images, labels = keras.random.uniform((6, 32, 32, 1), seed=0), tf.range(6) % 3
    taught, own = trainer.teacher(images)["logits"].numpy(), trainer.logits(images)
    divergence = 4 * rel_entr(softmax(taught / 2, 1), softmax(own / 2, 1)).sum(1).mean()
    cross_entropy = -np.log(softmax(own, 1)[np.arange(6), labels]).mean()
    first = trainer.update([(images, labels)], 0.01, 1)
    assert first["loss"] == pytest.approx((cross_entropy + divergence) / 2, rel=1e-4)
    assert trainer.update([(images, labels)], 0.01, 2)["distillation"] < first["distillation"]
    np.testing.assert_array_equal(trainer.teacher(images)["logits"], taught)


def test_a_student_keeps_its_teachers_split_and_not_its_path(small_run, phantoms, tmp_path):
    training = {"teacher": str(shutil.copytree(small_run, tmp_path / PLANTED_NAME)), "epochs": 1}
    card = train_tiny(tiny_config(phantoms, training=training), tmp_path / "student")
    assert card.training["teacher"] == TINY_MODEL["name"]
    assert PLANTED_NAME not in (tmp_path / "student" / CARD).read_text()
    other_split = tiny_config(phantoms, training=training, data={"split_seed": 1})
    with pytest.raises(UserError, match="another split"):
        train_tiny(other_split, tmp_path / "leaky")
