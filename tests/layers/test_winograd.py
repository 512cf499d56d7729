import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from keras_covid.layers.convolution import Conv2D
from keras_covid.layers.winograd import convolve
from tests.helpers import randomise

sides, few = st.integers(1, 13), st.integers(1, 4)


def with_gradients(function, *inputs):
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        outputs = function(*inputs)
        loss = tf.reduce_sum(tf.sin(outputs))
    return outputs, *tape.gradient(loss, inputs)


@given(few, sides, sides, few, few)
def test_it_equals_the_plain_convolution_and_its_gradients(count, rows, columns, channels, filters):
    images = tf.random.stateless_normal((count, rows, columns, channels), (0, 0))
    kernel = tf.random.stateless_normal((3, 3, channels, filters), (0, 1))
    plain = with_gradients(lambda *inputs: tf.nn.conv2d(*inputs, 1, "SAME"), images, kernel)
    for ours, expected in zip(with_gradients(convolve, images, kernel), plain, strict=True):
        assert_allclose(ours, expected, atol=1e-3)


@pytest.mark.parametrize(("training", "gpus"), [(True, []), (False, []), (True, ["GPU"])])
def test_only_training_on_a_cpu_uses_it(training, gpus, monkeypatch):
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda _: gpus)
    images = np.random.default_rng(0).random((2, 16, 16, 128), "float32")
    layer = Conv2D(4, 3, padding="same", activation="relu")
    model = keras.Sequential([keras.Input(images.shape[1:]), layer])
    randomise(model)
    graph = tf.function(lambda x: model(x, training=training), autograph=False)
    traced = graph.get_concrete_function(tf.TensorSpec(model.input_shape))
    plain = "Conv2D" in {each.type for each in traced.graph.get_operations()}
    assert plain == (not training or bool(gpus))
    assert_allclose(traced(tf.constant(images)), model(images), atol=1e-3)
