"""The training loss of every network, one value per example."""

from typing import Any

import keras
from keras import ops

from keras_covid.layers.base import Tensor, register
from keras_covid.models.config import FCFConfig, NetworkConfig, network_config

SOFTENING = 2.0  # the temperature of distillation


def cross_entropy(labels: Tensor, logits: Tensor, smoothing: float = 0.0) -> Tensor:
    count = logits.shape[-1]
    targets = ops.one_hot(labels, count) * (1 - smoothing) + smoothing / count
    return -ops.sum(targets * ops.log_softmax(logits), axis=-1)


def kl_divergence(teacher_logits: Tensor, student_logits: Tensor) -> Tensor:
    """KL(teacher || student). Only the student learns from it."""
    teacher = ops.log_softmax(ops.stop_gradient(teacher_logits))
    return ops.sum(ops.exp(teacher) * (teacher - ops.log_softmax(student_logits)), axis=-1)


def hybrid_loss(
    config: NetworkConfig, labels: Tensor, outputs: dict[str, Tensor], smoothing: float = 0.0
) -> dict[str, Tensor]:
    """The `loss`, and for FCF-Net (its Eq. 11) the unweighted `kl` term that is part of it."""
    terms = {"loss": cross_entropy(labels, outputs["logits"], smoothing)}
    if isinstance(config, FCFConfig):
        if config.cnn_loss_weight:
            teacher_loss = cross_entropy(labels, outputs["cnn_logits"], smoothing)
            terms["loss"] += config.cnn_loss_weight * teacher_loss
        if config.kl_weight:
            terms["kl"] = kl_divergence(outputs["cnn_logits"], outputs["vit_logits"])
            terms["loss"] += config.kl_weight * terms["kl"]
    return terms


def distillation_loss(teacher_logits: Tensor, student_logits: Tensor) -> Tensor:
    """Hinton et al. (2015): softened, and scaled so that its gradient keeps its size."""
    softened = (each / SOFTENING for each in (teacher_logits, student_logits))
    return SOFTENING**2 * kl_divergence(*softened)


@register
class TrainingModel(keras.Model):
    """A network with all of its heads. Compiled without a loss, it learns by `hybrid_loss`."""

    network_config: NetworkConfig

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        if self.loss is not None:
            return super().compute_loss(x, y, y_pred, sample_weight, training)
        labels = ops.cast(ops.reshape(y, (-1,)), "int32")
        losses = hybrid_loss(self.network_config, labels, y_pred)["loss"]
        return ops.mean(losses if sample_weight is None else losses * sample_weight)

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        """With the network's own loss, metrics are of the main head."""
        scored = ops.softmax(y_pred["logits"]) if self.loss is None else y_pred
        return super().compute_metrics(x, y, scored, sample_weight)

    def get_config(self) -> dict[str, Any]:
        graph = keras.Model(self.input, self.output, name=self.name)
        return {"graph": graph.get_config(), "network": self.network_config.model_dump()}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> "TrainingModel":
        graph = keras.Model.from_config(config["graph"], custom_objects)
        model = cls(graph.input, graph.output, name=graph.name)
        model.network_config = network_config(**config["network"])
        return model
