import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from keras_covid.layers.batch_norm import BatchNorm
from keras_covid.training.devices import default_strategy
from tests.helpers import randomise

IMAGES = np.random.default_rng(0).normal(2, 3, (4, 2, 2, 5)).astype("float32")


def built(layer):
    layer.build(IMAGES.shape)
    randomise(layer)
    return layer


@pytest.mark.parametrize("replicas", [1, 2])
def test_it_equals_stock_batch_norm_on_the_whole_batch(replicas):
    stock = built(keras.layers.BatchNormalization(momentum=0.9, epsilon=1e-5))
    strategy = default_strategy() if replicas == 2 else tf.distribute.get_strategy()
    with strategy.scope():
        layer = built(BatchNorm())
    parts = strategy.experimental_distribute_values_from_function(
        lambda context: tf.constant(np.split(IMAGES, replicas)[context.replica_id_in_sync_group])
    )
    outputs = tf.function(lambda x: strategy.run(lambda y: layer(y, training=True), (x,)))(parts)

    assert_allclose(strategy.gather(outputs, 0), stock(IMAGES, training=True), atol=1e-5)
    for ours, theirs in zip(layer.get_weights(), stock.get_weights(), strict=True):
        assert_allclose(ours, theirs, atol=1e-5)
    assert_allclose(layer(IMAGES), stock(IMAGES), atol=1e-5)


def test_one_replica_takes_the_fused_kernel():
    layer = built(BatchNorm())
    graph = tf.function(lambda x: layer(x, training=True)).get_concrete_function(IMAGES).graph
    assert "FusedBatchNormV3" in {operation.type for operation in graph.get_operations()}
