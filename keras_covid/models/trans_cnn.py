"""Trans-CNN Net (Fan et al., Fig. 6): VGG19 and a Transformer, joined by a two-way bridge."""

from keras import layers

from keras_covid.layers.base import Tensor
from keras_covid.layers.bridge import Bridge
from keras_covid.models.backbones import cnn_stages
from keras_covid.models.branches import class_token, encoders, logits, patch_tokens, through
from keras_covid.models.config import TransCNNConfig


def trans_cnn(images: Tensor, config: TransCNNConfig) -> dict[str, Tensor]:
    stage, encoder = config.bridge_stage, config.bridge_encoder
    cnn = cnn_stages(config.cnn)
    transformer = encoders(config, config.post_norm, keep_tokens=encoder == config.num_layers)

    features = through(cnn[:stage], images)
    tokens = through(transformer[:encoder], patch_tokens(images, config, channels=3))  # Eqs 3-5
    bridge = Bridge(start_closed=config.weights != "none", name="bridge")
    features, tokens = bridge(features, tokens)  # Eqs 6-9
    features = through(cnn[stage:], features)
    tokens = through(transformer[encoder:], tokens)

    # Table 1
    local = (layers.Flatten() if config.flatten else layers.GlobalAveragePooling2D())(features)
    local = layers.Dense(4096, activation="relu", name="fc_1")(local)
    local = layers.Dense(1024, activation="relu", name="fc_2")(local)
    local = layers.Dense(256, name="local_feature")(local)
    overall = layers.Dense(256, name="global_feature")(class_token(tokens, config.post_norm))
    return {"logits": logits(layers.Concatenate()([local, overall]), config.num_classes)}
