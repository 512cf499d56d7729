import os

import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_covid.layers.window import windowed
from keras_covid.models.build import build_network, build_stored
from keras_covid.models.config import network_config
from keras_covid.models.weights import weights_by_path
from tests.helpers import python, randomise, volume

SCRIPT = """
import sys
import jax, keras, numpy as np, keras_covid.models.build

images = np.load("images.npy")
for name in sys.argv[1:]:
    model = keras.saving.load_model(f"{name}.keras")
    fixed = [each.value for each in model.non_trainable_variables]

    def loss(weights):
        probabilities, _ = model.stateless_call(weights, fixed, images)
        return -jax.numpy.log(probabilities[:, 0]).mean(), probabilities

    gradients, probabilities = jax.jit(jax.grad(loss, has_aux=True))(
        [each.value for each in model.trainable_variables]
    )
    np.savez(name, probabilities=probabilities, first=gradients[0], backend=keras.backend.backend())
"""


@pytest.mark.slow
def test_both_networks_give_the_same_answers_and_gradients_on_jax(tmp_path):
    images, expected = windowed(volume(slices=2), hounsfield=True)[..., None], {}
    np.save(tmp_path / "images.npy", images)
    for name in ("fcf_res", "trans_cnn"):
        small = {"image_size": 32, "width": 16, "num_layers": 2, "tissue_white": True}
        config = network_config(name, cnn="resnet10", weights="none", **small)
        keras.utils.set_random_seed(0)
        model = build_stored(config, 2, weights_by_path(build_network(config)))
        randomise(model.get_layer("encoder_1"))
        model.save(tmp_path / f"{name}.keras")
        with tf.GradientTape() as tape:
            probabilities = model(images)
            loss = -tf.reduce_mean(tf.math.log(probabilities[:, 0]))
        expected[name] = probabilities, tape.gradient(loss, model.trainable_variables[0])
    done = python("-c", SCRIPT, *expected, cwd=tmp_path, env=os.environ | {"KERAS_BACKEND": "jax"})
    assert done.returncode == 0, done.stderr
    for name, (probabilities, gradient) in expected.items():
        found = np.load(tmp_path / f"{name}.npz")
        assert found["backend"] == "jax"
        np.testing.assert_allclose(found["probabilities"], probabilities, atol=1e-4)
        assert np.linalg.norm(found["first"] - gradient) < 0.01 * np.linalg.norm(gradient)
