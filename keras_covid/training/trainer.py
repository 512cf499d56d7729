"""One update, the same on one device or many, whole or accumulated over several passes."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from keras_covid.inference.pooling import top_mean
from keras_covid.models.backbones import backbone_layers, stage_name
from keras_covid.models.config import CNNConfig
from keras_covid.models.losses import distillation_loss, hybrid_loss
from keras_covid.runtimes.keras import compile_logits
from keras_covid.training.config import RunConfig
from keras_covid.training.optimizer import Optimizer
from keras_covid.training.teacher import load_teacher

Tensors = dict[str, tf.Tensor]
Batch = tuple[Any, Any]  # images, and a label for each bag of them; distributed over the replicas
LOCAL = {"synchronization": tf.VariableSynchronization.ON_READ, "trainable": False}


class Trainer:
    """`network` must have been built in the strategy's scope."""

    def __init__(
        self,
        network: keras.Model,
        config: RunConfig,
        strategy: tf.distribute.Strategy,
        healthy: int | None = None,
    ) -> None:
        self.network = network
        self.config = config
        self.strategy = strategy
        self.healthy = healthy
        weights = _learning(network, config)
        with strategy.scope():
            self.teacher = load_teacher(config)
            self.optimizer = Optimizer(weights, config.training)
            accumulated = weights if config.training.accumulate > 1 else []
            self._sums = [tf.Variable(tf.zeros(weight.shape), **LOCAL) for weight in accumulated]
        self._step = self._distributed(self._replica_step)
        self._accumulate = self._distributed(self._replica_accumulate)
        self._apply_sums = self._distributed(self._replica_apply_sums)
        self.logits = compile_logits(network, strategy)

    @property
    def variables(self) -> list[Any]:
        """All that an exact resumption needs."""
        return [*self.network.variables, *self.optimizer.variables]

    def update(
        self, passes: Sequence[Batch], rate: float, number: int, loss_scale: float = 1
    ) -> dict[str, float]:
        """Makes update `number` (from 1) from one batch, given as `accumulate` passes.

        Returns the batch's mean metrics and its `gradient_norm`. If that is not finite, the
        trainable weights stay as they were.
        """
        scale, *schedule = (tf.constant(x, tf.float32) for x in (loss_scale, rate, number))
        if len(passes) == 1:
            results = [self._step(*passes[0], scale, *schedule)]
        else:
            results = [self._accumulate(*batch, scale) for batch in passes]
            results.append(self._apply_sums(scale, *schedule))
        names = {name for result in results for name in result}
        return {name: math.fsum(float(each.get(name, 0)) for each in results) for name in names}

    def _distributed(self, replica_function: Any) -> Any:
        """The function's results are shares, which add up over the replicas."""

        def run(*arguments: Any) -> Tensors:
            shares = self.strategy.run(replica_function, arguments)
            return {name: self.strategy.reduce("SUM", each, None) for name, each in shares.items()}

        return tf.function(run, autograph=False)

    def _replica_step(
        self, images: tf.Tensor, labels: tf.Tensor, scale: tf.Tensor, *schedule: tf.Tensor
    ) -> Tensors:
        gradients, metrics = self._gradients(images, labels, scale)
        return metrics | self._apply(gradients, scale, *schedule)

    def _replica_accumulate(
        self, images: tf.Tensor, labels: tf.Tensor, scale: tf.Tensor
    ) -> Tensors:
        gradients, metrics = self._gradients(images, labels, scale)
        for total, gradient in zip(self._sums, gradients, strict=True):
            total.assign_add(gradient, read_value=False)
        return metrics

    def _replica_apply_sums(self, scale: tf.Tensor, *schedule: tf.Tensor) -> Tensors:
        result = self._apply([total.read_value() for total in self._sums], scale, *schedule)
        for total in self._sums:
            total.assign(tf.zeros(total.shape), read_value=False)
        return result

    def _gradients(
        self, images: tf.Tensor, labels: tf.Tensor, scale: tf.Tensor
    ) -> tuple[list[tf.Tensor], Tensors]:
        """This pass's share of the whole batch's gradient and metrics."""
        training = self.config.training
        share = 1 / (self.strategy.num_replicas_in_sync * training.accumulate)
        taught = self.teacher(images, training=False)["logits"] if self.teacher else None
        with tf.GradientTape() as tape:
            by_slice = self.network(images, training=True)
            outputs = self._pooled(by_slice, labels.shape[0])
            terms = hybrid_loss(self.config.model, labels, outputs, training.label_smoothing)
            if taught is not None:
                terms["distillation"] = tf.reduce_mean(
                    distillation_loss(taught, by_slice["logits"])
                )
                terms["loss"] = (terms["loss"] + terms["distillation"]) / 2
            terms["accuracy"] = ops.cast(ops.argmax(outputs["logits"], -1) == labels, "float32")
            metrics = {name: tf.reduce_mean(values) * share for name, values in terms.items()}
            scaled = metrics["loss"] * scale
        weights = [weight.value for weight in self.optimizer.weights]
        zero = tf.UnconnectedGradients.ZERO
        return tape.gradient(scaled, weights, unconnected_gradients=zero), metrics

    def _pooled(self, outputs: Tensors, num_bags: int) -> Tensors:
        """Multiple-instance pooling: each head's log-probabilities for a bag."""
        if outputs["logits"].shape[0] == num_bags:
            return outputs
        shape = (num_bags, -1, outputs["logits"].shape[-1])
        bags = {name: ops.softmax(tf.reshape(logits, shape)) for name, logits in outputs.items()}
        # All heads pool the slices that the main one finds suspicious.
        suspicion = None if self.healthy is None else -bags["logits"][..., self.healthy]
        return {
            name: ops.log(top_mean(each, suspicion, ops) + 1e-30) for name, each in bags.items()
        }

    def _apply(
        self, gradients: list[tf.Tensor], scale: tf.Tensor, rate: tf.Tensor, number: tf.Tensor
    ) -> Tensors:
        if self.strategy.num_replicas_in_sync > 1:
            gradients = tf.distribute.get_replica_context().all_reduce("SUM", gradients)
        norm = tf.linalg.global_norm(gradients) / scale
        factor = 1 / scale
        if clip_norm := self.config.training.clip_norm:
            factor *= tf.minimum(1.0, clip_norm / norm)
        tf.cond(
            tf.math.is_finite(norm),
            lambda: self.optimizer.apply([each * factor for each in gradients], rate, number),
            lambda: None,
        )
        return {"gradient_norm": norm / self.strategy.num_replicas_in_sync}


def _learning(network: keras.Model, config: RunConfig) -> list[keras.Variable]:
    """All trainable weights but those of a pretrained CNN's frozen stages."""
    staged = isinstance(config.model, CNNConfig) and config.model.own_cnn
    if not config.training.frozen_stages or config.model.weights == "none" or not staged:
        return network.trainable_variables
    last = network.get_layer(stage_name(config.training.frozen_stages))
    stages = backbone_layers(keras.Model(network.input, last.output))
    frozen = {id(weight) for layer in stages for weight in layer.weights}
    return [weight for weight in network.trainable_variables if id(weight) not in frozen]
