"""FCF-Net (Liang et al., Fig. 2): a CNN and a T2T-ViT side by side, fused by the FCT."""

from keras import layers

from keras_covid.layers.base import Tensor
from keras_covid.layers.fct import FeatureComplementTransformer
from keras_covid.models.branches import Parts, cnn_features, logits, t2t_features, vit_features
from keras_covid.models.config import FCFConfig


def fcf(images: Tensor, config: FCFConfig, parts: Parts) -> None:
    # Feature extractors
    local = layers.Dense(config.width, name="local_feature")(cnn_features(images, config, parts))
    transformer = vit_features if config.transformer else t2t_features
    overall = layers.Identity(name="global_feature")(transformer(images, config, parts))

    # Feature fusion block (Fig. 3)
    joined = parts.inner["fct_input"] = layers.Concatenate()([local, overall])
    fused = FeatureComplementTransformer(config.fct_tokens, config.num_heads, name="fct")(joined)
    parts.head(fused if config.fct else joined, config.num_classes)

    # Weakly supervised module: `losses.hybrid_loss` reads these two heads
    cnn_logits = logits(local, config.num_classes, "cnn_logits")
    vit_logits = logits(overall, config.num_classes, "vit_logits")
    # Unused parts are made too, so that each ablation draws the same first weights from a seed.
    if config.kl_weight or config.cnn_loss_weight:
        parts.heads["cnn_logits"] = cnn_logits
    if config.kl_weight:
        parts.heads["vit_logits"] = vit_logits
