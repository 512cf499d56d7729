"""Trans-CNN Net (Fan et al., Fig. 6): VGG19 and a Transformer, joined by a two-way bridge."""

from keras import layers

from keras_covid.layers.base import Tensor
from keras_covid.layers.bridge import Bridge
from keras_covid.models.backbones import cnn_stages
from keras_covid.models.branches import Parts, class_token, encoders, patch_tokens
from keras_covid.models.config import TransCNNConfig


def trans_cnn(images: Tensor, config: TransCNNConfig, parts: Parts) -> None:
    stage, encoder = config.bridge_stage, config.bridge_encoder
    cnn = cnn_stages(config.cnn)
    bridge_is_last = encoder == config.num_layers
    transformer = encoders(config, config.post_norm, keep_tokens=bridge_is_last)

    features = parts.cnn(cnn[:stage], images)
    tokens = patch_tokens(images, config, parts, channels=3)
    tokens = parts.transformer(transformer[:encoder], tokens, last=bridge_is_last)  # Eqs 3-5
    if stage:
        parts.inner |= {"bridge_features": features, "bridge_tokens": tokens}
        bridge = Bridge(start_closed=config.weights != "none", name="bridge")
        features, tokens = bridge(features, tokens)  # Eqs 6-9
    features = parts.cnn(cnn[stage:], features)
    tokens = parts.transformer(transformer[encoder:], tokens, last=True)

    # Table 1
    local = (layers.Flatten() if config.flatten else layers.GlobalAveragePooling2D())(features)
    local = layers.Dense(4096, activation="relu", name="fc_1")(parts.with_lesion_features(local))
    local = layers.Dense(1024, activation="relu", name="fc_2")(local)
    local = layers.Dense(256, name="local_feature")(local)
    overall = layers.Dense(256, name="global_feature")(class_token(tokens, config.post_norm))
    parts.head(layers.Concatenate()([local, overall]), config.num_classes)
