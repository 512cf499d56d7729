import json

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from tensorflow.core.protobuf import saved_model_pb2

from keras_covid.deploy import saved_model
from keras_covid.deploy.verify import verify
from keras_covid.errors import ExportError, UserError
from keras_covid.inference.stored import IMAGES, load_classifier
from keras_covid.layers.window import windowed
from tests.helpers import PLANTED_NAME, tiny_config, train_tiny, volume


@pytest.fixture(scope="module")
def small_run(phantoms, tmp_path_factory):
    out = tmp_path_factory.mktemp("small")
    train_tiny(tiny_config(phantoms, training={"epochs": 1}), out)
    return out


def test_the_signature_takes_slices_of_any_size(run, exported):
    model = tf.saved_model.load(str(exported))
    signature, classifier = model.signatures["serving_default"], load_classifier(run)
    assert signature.structured_input_signature[1] == {"images": IMAGES}
    for size in (96, 300):
        images = windowed(volume(size=size), hounsfield=True)[..., None]
        assert_allclose(signature(images=images)["probabilities"], classifier(images), atol=1e-5)
    for wrong in (255 * images, np.repeat(images, 3, axis=-1), np.full_like(images, np.nan)):
        with pytest.raises((tf.errors.InvalidArgumentError, TypeError)):
            signature(images=wrong)


def test_it_holds_the_classes_each_weight_once_and_no_identity(run, exported):
    card = json.loads((exported / "assets.extra" / "card.json").read_text())
    assert (exported.name, card["classes"]) == ("1", ["normal", "pneumonia", "covid"])
    stored = sum(path.stat().st_size for path in (exported / "variables").iterdir())
    assert stored == pytest.approx(4 * load_classifier(run).count_params(), rel=0.01)
    for path in (run / "model.keras", *exported.rglob("*")):
        if path.is_file():
            for secret in (PLANTED_NAME, "synthetic-covid", "vit_logits", str(run.parent)):
                assert secret.encode() not in path.read_bytes(), path


def test_versions_count_up_and_a_failed_check_publishes_nothing(small_run, tmp_path, monkeypatch):
    (tmp_path / "007").mkdir()
    assert saved_model.export(small_run, tmp_path) == tmp_path / "8"

    def other_weights(classifier, folder, write=saved_model.write_saved_model):
        write(classifier, folder)
        assert not any(path.name.isdecimal() for path in (folder, folder.parent))
        classifier.get_layer("logits").bias.assign([0.1, 0, 0])

    monkeypatch.setattr(saved_model, "write_saved_model", other_weights)
    with pytest.raises(ExportError, match="differ from Keras's"):
        saved_model.export(small_run, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["007", "8"]


def test_an_unfinished_or_newer_run_is_refused(small_run, tmp_path):
    with pytest.raises(UserError, match="not a finished run"):
        saved_model.export(tmp_path, tmp_path / "base")
    (tmp_path / "card.json").write_text('{"format_version": 99}')
    with pytest.raises(UserError, match="newer keras_covid"):
        saved_model.export(tmp_path, tmp_path / "base")


@pytest.fixture
def toy():
    images = keras.Input((None, None, 1))
    return keras.Model(
        images, keras.layers.Dense(2, "softmax")(keras.layers.GlobalMaxPool2D()(images))
    )


def save(folder, function, tracked):
    module = tf.Module()
    module.tracked = tracked
    serve = tf.function(
        lambda images: {"probabilities": function(images)},
        input_signature=[IMAGES],
        autograph=False,
    )
    tf.saved_model.save(module, str(folder), {"serving_default": serve})


def test_the_check_fails_on_an_export_that_only_python_can_run(toy, tmp_path):
    """The server finds no value for this weight, though `tf.saved_model.load` restores it."""
    save(tmp_path, toy, [weight.value for weight in toy.weights])
    assert verify(tmp_path, toy) < 1e-6

    path = tmp_path / "saved_model.pb"
    stored = saved_model_pb2.SavedModel.FromString(path.read_bytes())
    saver = stored.meta_graphs[0].saver_def
    saver.restore_op_name = "NoOp"
    path.write_bytes(stored.SerializeToString())
    loaded = tf.saved_model.load(str(tmp_path))
    assert loaded.signatures["serving_default"](images=tf.ones((1, 2, 2, 1)))[
        "probabilities"
    ].shape == (1, 2)
    with pytest.raises(ExportError, match="Could not find variable"):
        verify(tmp_path, toy)


@pytest.mark.parametrize("need", ["XLA", "Python"])
def test_the_check_fails_on_what_the_server_lacks(toy, tmp_path, need):
    functions = {
        "XLA": tf.function(toy, jit_compile=True),
        "Python": lambda images: tf.numpy_function(np.asarray, [toy(images)], tf.float32),
    }
    save(tmp_path, functions[need], [weight.value for weight in toy.weights])
    with pytest.raises(ExportError, match=need):
        verify(tmp_path, toy)
