import keras
import keras_tuner
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import keras_covid
from keras_covid.layers.window import windowed
from keras_covid.models.build import build_network
from keras_covid.models.config import network_config
from keras_covid.models.losses import hybrid_loss
from tests.helpers import volume

pytestmark = pytest.mark.slow
SMALL = {"image_size": 32, "width": 16, "num_layers": 1, "num_heads": 2}


@pytest.fixture(autouse=True)
def one_device(monkeypatch):
    monkeypatch.setattr("keras_covid.training.devices.default_strategy", tf.distribute.get_strategy)


@pytest.fixture(scope="module")
def datasets(phantoms):
    return keras_covid.load_dataset(phantoms, image_size=32, batch_size=8)


def own_backbone():
    images = keras.Input((None, None, 3))
    features = keras.layers.BatchNormalization()(keras.layers.Conv2D(8, 3, 4)(images))
    return keras.Model(images, keras.layers.Conv2D(8, 1)(features), name="mine")


def answer(model):
    return [*model.predict(volume()[1])[0]["probabilities"].values()]


def test_each_epoch_is_drawn_anew_and_held_out_slices_come_once(datasets):
    first, second = (np.concatenate([x for x, _ in datasets.train]) for _ in range(2))
    assert first.shape == second.shape == (72, 32, 32, 1)
    assert not np.allclose(first, second)
    assert np.bincount(np.concatenate([y for _, y in datasets.test])).tolist() == [3, 3, 3]


def test_stock_fit_uses_the_papers_loss_and_its_model_becomes_a_run(datasets, tmp_path):
    options = SMALL | {"num_classes": 3, "training_heads": True, "cnn": own_backbone()}
    model = keras_covid.build_model("fcf_res", **options)
    model.compile("adam", metrics=["sparse_categorical_accuracy"], jit_compile=False)
    history = model.fit(datasets.train, validation_data=datasets.val, epochs=2, verbose=0).history
    assert len(history["val_sparse_categorical_accuracy"]) == 2
    images, labels = next(iter(datasets.val))
    expected = np.mean(hybrid_loss(model.network_config, labels, model(images))["loss"])
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded.evaluate(images, labels, verbose=0)[0] == pytest.approx(expected, rel=1e-4)

    run = keras_covid.save_run(model, datasets, tmp_path / "run")
    crop = run.classifier.local.crop(windowed(volume()[1:2], True))[0]
    own = keras.ops.softmax(model(crop)["logits"] / run.card.temperature)[0]
    assert_allclose(answer(run), own, atol=1e-5)
    assert (run.card.network["cnn"], run.card.epoch) == ("mine", 2)
    assert run.evaluate(stress_slices=0)["slice"]["count"] == 9
    with pytest.raises(keras_covid.UserError, match="has 2 classes"):
        keras_covid.save_run(keras_covid.build_model("vit", **SMALL), datasets, tmp_path / "other")


def test_a_backbone_object_survives_training_export_and_the_tuner(phantoms, tmp_path):
    backbone = own_backbone()
    run = keras_covid.fit(
        phantoms,
        tmp_path / "run",
        cnn=backbone,
        epochs=1,
        precision="float32",
        lungs=False,
        **SMALL,
    )
    for copy in keras_covid.storage.cache_root().glob("backbone-*"):
        copy.unlink()
    exported = keras_covid.load(run.export(tmp_path / "base"))
    assert_allclose(answer(exported), answer(keras_covid.load(tmp_path / "run")), atol=1e-5)
    tuned = exported.classifier.local.network.get_layer("foreign_backbone").get_weights()[0]
    assert 0 < np.abs(tuned - backbone.get_weights()[0]).max() < 0.01
    config = {"model": SMALL | {"lungs": False}, "training": {"precision": "float32"}}
    hypermodel = keras_covid.CTHyperModel(phantoms, cnn=backbone, config=config)
    tuner = keras_tuner.RandomSearch(hypermodel, "val_loss", 1, directory=tmp_path / "search")
    tuner.search(epochs=1, verbose=0)
    assert tuner.get_best_models()[0].get_layer("foreign_backbone").backbone.name == "mine"


@pytest.mark.parametrize(
    ("cnn", "weights", "black"),
    [
        ("MobileNet", None, [-1, -1, -1]),
        ("hf://timm/resnet18.a1_in1k", "imagenet", [-2.118, -2.036, -1.804]),
    ],
)
def test_a_backbone_by_name_gets_the_input_that_it_expects(cnn, weights, black, tmp_path):
    try:
        model = keras_covid.build_model("fcf_res", weights, cnn=cnn, **SMALL)
    except keras_covid.UserError as error:
        if weights is None:
            raise
        pytest.skip(str(error))
    assert_allclose(model.get_layer("foreign_backbone").black, black, atol=1e-3)
    model.save(tmp_path / "model.keras")
    images = np.random.default_rng(0).random((2, 32, 32, 1), "float32")
    assert_allclose(
        keras.saving.load_model(tmp_path / "model.keras")(images), model(images), atol=1e-6
    )


@pytest.mark.parametrize("name", ["fcf_res", "trans_cnn"])
def test_dinov2_gives_the_outputs_of_the_original(name):
    """The numbers are Hugging Face's `Dinov2Model` on this image, cut to two blocks."""
    config = network_config(name, transformer="dinov2", num_layers=2, cnn="resnet10", image_size=56)
    try:
        network = build_network(config)
    except keras_covid.UserError as error:
        pytest.skip(str(error))
    if name == "trans_cnn":  # its bridge adds to the tokens
        network.get_layer("bridge").project.kernel.assign(np.zeros((64, 384)))
    branch = keras.Model(network.input, network.get_layer("encoder_norm").output)
    image = (np.arange(56 * 56) % 97 / 96).reshape(1, 56, 56, 1).astype("float32")
    expected = [0.7658, 1.4017, -0.5316, 1.2692, -1.0864, 0.0295]
    assert_allclose(branch(image)[0, ::64], expected, atol=2e-3)
