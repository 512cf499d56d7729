import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from scipy.special import softmax

import keras_covid
from keras_covid.errors import UserError
from keras_covid.models.build import build_network, dtype_policy
from keras_covid.models.config import network_config
from keras_covid.models.losses import hybrid_loss
from tests.helpers import python

SMALL = {"weights": "none", "image_size": 40, "num_classes": 4, "width": 32, "num_layers": 2}
NETWORKS = {
    "fcf": network_config("fcf_res", cnn="resnet18", **SMALL),
    "trans_cnn": network_config("trans_cnn", cnn="vgg16", **SMALL),
    "late bridge": network_config(
        "trans_cnn", cnn="resnet18", bridge_stage=5, bridge_encoder=2, **SMALL
    ),
    "vit": network_config("vit", **SMALL),
}
IMAGES = np.random.default_rng(0).random((3, 40, 40, 1), "float32")
LABELS = np.array([0, 3, 1])


def millions(weights):
    return sum(np.prod(weight.shape) for weight in weights) / 1e6


def loss_and_gradients(network, config):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(hybrid_loss(config, LABELS, network(IMAGES, training=True))["loss"])
    return loss, tape.gradient(loss, [weight.value for weight in network.trainable_weights])


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("fcf_res", {}, 40.8),
        ("fcf_dense", {}, 23.7),
        ("trans_cnn", {}, 27.8),
        ("trans_cnn", {"flatten": True}, 128.5),
        ("trans_cnn", {"width": 1024}, 91.3),
        ("t2t_vit_5", {}, 10.95),
        ("resnet50", {}, 23.5),
        ("resnet101", {}, 42.5),
        ("resnet152", {}, 58.1),
        ("densenet121", {}, 6.95),
        ("densenet161", {}, 26.5),
        ("densenet169", {}, 12.5),
        ("densenet201", {}, 18.1),
    ],
)
def test_parameter_counts_at_the_papers_sizes(name, options, expected):
    model = keras_covid.build_model(name, weights=None, **options)
    assert millions(model.trainable_weights) == pytest.approx(expected, abs=0.055)
    size, classes = (224, 3) if name == "trans_cnn" else (256, 2)
    assert (model.input_shape, model.output_shape) == ((None, size, size, 1), (None, classes))
    if name == "fcf_res":
        assert millions(model.get_layer("fct").weights) == pytest.approx(5.25, abs=0.01)


@pytest.mark.parametrize("name", NETWORKS)
def test_every_trainable_weight_learns(name):
    keras.utils.set_random_seed(0)
    network = build_network(NETWORKS[name])
    _, gradients = loss_and_gradients(network, NETWORKS[name])
    pairs = zip(network.trainable_weights, gradients, strict=True)
    assert [w.path for w, g in pairs if g is None or np.abs(g).max() < 1e-9] == []


@pytest.mark.parametrize("policy", ["mixed_bfloat16", "mixed_float16"])
@pytest.mark.parametrize("name", ["fcf", "trans_cnn"])
@pytest.mark.slow
def test_half_precision_is_finite_and_close(name, policy):
    config = NETWORKS[name]
    keras.utils.set_random_seed(0)
    exact = build_network(config)
    with dtype_policy(policy):
        network = build_network(config)
    network.set_weights(exact.get_weights())
    loss, gradients = loss_and_gradients(network, config)
    assert all(np.isfinite(gradient).all() for gradient in gradients)
    assert_allclose(loss, loss_and_gradients(exact, config)[0], rtol=0.05)


@pytest.mark.slow
def test_saved_networks_load_in_a_fresh_process(tmp_path):
    np.save(tmp_path / "images.npy", IMAGES)
    for name in ("fcf_res", "trans_cnn"):
        model = keras_covid.build_model(name, cnn="resnet18", **SMALL)
        model.save(tmp_path / f"{name}.keras")
        np.save(tmp_path / f"{name}.npy", model(IMAGES))
    script = """
import keras, numpy as np, keras_covid.models.build
for name in ("fcf_res", "trans_cnn"):
    result = keras.saving.load_model(f"{name}.keras")(np.load("images.npy"))
    print(np.abs(result - np.load(f"{name}.npy")).max())
"""
    result = python("-c", script, cwd=tmp_path)
    assert [float(line) < 1e-6 for line in result.stdout.split()] == [True, True], result.stderr


def test_hybrid_loss_follows_its_equation_and_the_teacher_ignores_the_student():
    rng = np.random.default_rng(0)
    outputs = {
        name: tf.Variable(rng.normal(size=(3, 4)), dtype="float32")
        for name in ("logits", "cnn_logits", "vit_logits")
    }
    fused, cnn, vit = (softmax(value.numpy(), axis=1) for value in outputs.values())
    kl, rows = (cnn * np.log(cnn / vit)).sum(axis=1), np.arange(3)
    papers = -np.log(fused[rows, LABELS]) + 0.6 * kl

    ours = hybrid_loss(network_config("fcf_res"), LABELS, outputs)
    assert_allclose(ours["kl"], kl, rtol=1e-5)
    assert_allclose(ours["loss"], papers - np.log(cnn[rows, LABELS]), rtol=1e-5)
    with tf.GradientTape() as tape:
        loss = hybrid_loss(network_config("fcf_res", cnn_loss_weight=0), LABELS, outputs)["loss"]
    gradients = tape.gradient(loss, outputs)
    assert_allclose(loss, papers, rtol=1e-5)
    assert gradients["cnn_logits"] is None
    assert_allclose(gradients["vit_logits"], 0.6 * (vit - cnn), atol=1e-6)


def test_options_change_the_graph():
    plain = keras_covid.build_model(
        "fcf_res", cnn="resnet18", fct=False, kl_weight=0, training_heads=True, **SMALL
    )
    assert "fct" not in {layer.name for layer in plain.layers}
    assert set(plain.output) == {"logits", "cnn_logits"}
    bridge = build_network(NETWORKS["late bridge"]).get_layer("bridge")
    assert [each.shape for each in bridge.output] == [(None, 2, 2, 512), (None, 10, 32)]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("fcf", {}, "unknown model 'fcf'"),
        ("fcf_res", {"bridge_stage": 1}, "unknown option 'bridge_stage'"),
        ("fcf_res", {"image_size": 8}, "image_size = 8"),
        ("fcf_res", {"fct_tokens": 3}, "fct_tokens = 3"),
        ("trans_cnn", {"bridge_encoder": 6}, "there are 5 encoders"),
        ("resnet50", {"cnn": "vgg16"}, "a CNN alone"),
        ("vit", {"width": 30}, "does not divide"),
    ],
)
def test_bad_options_are_named(name, options, message):
    with pytest.raises(UserError, match=message):
        keras_covid.build_model(name, weights=None, **options)
