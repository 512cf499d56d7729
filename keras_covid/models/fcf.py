"""FCF-Net (Liang et al., Fig. 2): a CNN and a T2T-ViT side by side, fused by the FCT."""

from keras import layers

from keras_covid.layers.base import Tensor
from keras_covid.layers.fct import FeatureComplementTransformer
from keras_covid.models.branches import cnn_features, logits, t2t_features
from keras_covid.models.config import FCFConfig


def fcf(images: Tensor, config: FCFConfig) -> dict[str, Tensor]:
    # Feature extractors
    local = layers.Dense(config.width, name="local_feature")(cnn_features(images, config))
    overall = layers.Identity(name="global_feature")(t2t_features(images, config))

    # Feature fusion block (Fig. 3)
    joined = layers.Concatenate()([local, overall])
    fused = FeatureComplementTransformer(config.fct_tokens, config.num_heads, name="fct")(joined)
    outputs = {"logits": logits(fused if config.fct else joined, config.num_classes)}

    # Weakly supervised module: `losses.hybrid_loss` reads these two heads
    cnn_logits = logits(local, config.num_classes, "cnn_logits")
    vit_logits = logits(overall, config.num_classes, "vit_logits")
    # Unused parts are made too, so that each ablation draws the same first weights from a seed.
    if config.kl_weight or config.cnn_loss_weight:
        outputs["cnn_logits"] = cnn_logits
    if config.kl_weight:
        outputs["vit_logits"] = vit_logits
    return outputs
