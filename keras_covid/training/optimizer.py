"""Adam and SGD on TensorFlow's fused kernels.

Keras's optimizers make a dozen passes over each weight and, under a strategy, clip each replica's
gradient on its own. Here every replica applies the same summed gradient to its own copy.
"""

import keras
import tensorflow as tf

from keras_covid.training.config import TrainingConfig

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8
MOMENTUM = 0.9
TRANSFORMER_LAYERS = ("performer_", "patches", "tokens", "encoder_")


class Optimizer:
    """Create it in the strategy's scope, and call `apply` on every replica."""

    def __init__(self, weights: list[keras.Variable], config: TrainingConfig) -> None:
        self.config = config
        self.weights = weights
        count = 2 if config.optimizer == "adam" else 1
        self.slots = [
            [tf.Variable(tf.zeros(w.shape), False) for _ in range(count)] for w in weights
        ]

    @property
    def variables(self) -> list[tf.Variable]:
        return [slot for slots in self.slots for slot in slots]

    def apply(self, gradients: list[tf.Tensor], rate: tf.Tensor, update: tf.Tensor) -> None:
        """Makes update number `update`, counted from 1."""
        config = self.config
        for weight, slots, gradient in zip(self.weights, self.slots, gradients, strict=True):
            in_transformer = weight.path.startswith(TRANSFORMER_LAYERS)
            own_rate = rate * config.transformer_rate if in_transformer else rate
            handle = weight.value.handle
            if config.weight_decay and weight.name == "kernel":  # decoupled
                with tf.control_dependencies([gradient]):
                    tf.raw_ops.ResourceApplyGradientDescent(
                        var=handle, alpha=own_rate * config.weight_decay, delta=weight.value
                    )
            if config.optimizer == "sgd":
                tf.raw_ops.ResourceApplyMomentum(
                    var=handle, accum=slots[0].handle, lr=own_rate, grad=gradient, momentum=MOMENTUM
                )
                continue
            tf.raw_ops.ResourceApplyAdam(
                var=handle,
                m=slots[0].handle,
                v=slots[1].handle,
                beta1_power=BETA_1**update,
                beta2_power=BETA_2**update,
                lr=own_rate,
                beta1=BETA_1,
                beta2=BETA_2,
                epsilon=EPSILON,
                grad=gradient,
            )
