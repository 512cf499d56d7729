"""The training loss of every network, one value per example."""

from keras import ops

from keras_covid.layers.base import Tensor
from keras_covid.models.config import FCFConfig, NetworkConfig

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
