"""Batch normalisation that is fast on one device and right on several."""

from typing import Any

import keras
from keras import ops

from keras_covid.layers.base import ON_TENSORFLOW, Tensor, register


@register
class BatchNorm(keras.layers.BatchNormalization):
    """TensorFlow's fused kernel on one replica, statistics synchronized across several.

    Both paths use the same weights and keep the same moving statistics. The input is
    (batch, rows, columns, channels).
    """

    def __init__(self, momentum: float = 0.9, epsilon: float = 1e-5, **kwargs: Any) -> None:
        super().__init__(momentum=momentum, epsilon=epsilon, synchronized=ON_TENSORFLOW, **kwargs)

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        return {key: config[key] for key in ("name", "trainable", "dtype", "momentum", "epsilon")}

    def call(self, inputs: Tensor, training: bool | None = None) -> Tensor:
        if not ON_TENSORFLOW:
            return super().call(inputs, training=training)
        import tensorflow as tf

        learning = bool(training and self.trainable)
        if learning and tf.distribute.get_strategy().num_replicas_in_sync > 1:
            return super().call(inputs, training=True)
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            ops.cast(inputs, self.compute_dtype),
            self.gamma.value,
            self.beta.value,
            mean=None if learning else self.moving_mean.value,
            variance=None if learning else self.moving_variance.value,
            epsilon=self.epsilon,
            is_training=learning,
        )
        if learning:
            # The fused kernel applies Bessel's correction; the synchronized path does not.
            count = ops.cast(tf.reduce_prod(tf.shape(inputs)[:-1]), "float32")
            self._track(self.moving_mean, mean)
            self._track(self.moving_variance, variance * (count - 1) / count)
        return outputs

    def _track(self, moving: keras.Variable, value: Tensor) -> None:
        moving.assign(moving.value * self.momentum + value * (1 - self.momentum))
