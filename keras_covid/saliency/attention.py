"""What the Transformer, the bridge and the FCT attend to in one slice."""

import math
from dataclasses import dataclass, field

import keras
import numpy as np

from keras_covid.layers.attention import EncoderBlock
from keras_covid.layers.bridge import Bridge
from keras_covid.layers.fct import FeatureComplementTransformer
from keras_covid.models.build import member_networks
from keras_covid.models.config import NetworkConfig
from keras_covid.saliency.gradcam import corner_centred, spread


@dataclass
class Attention:
    maps: dict[str, np.ndarray] = field(default_factory=dict)  # by title, in 0..1 over the crop
    fct: np.ndarray | None = None  # (asking token, answering token)


def attention_maps(network: keras.Model, config: NetworkConfig, crop: np.ndarray) -> Attention:
    """Attention is the mean over heads. Of an ensemble, it is the first member's."""
    network = member_networks(network)[0]

    def heat(cells: np.ndarray, branch: str) -> np.ndarray:
        grid = (cells - cells.min()).reshape(1, math.isqrt(len(cells)), -1)
        return spread(grid, corner_centred(config, branch))[0].numpy()

    outputs, found = network(crop[None]), Attention()
    for layer in network.layers:
        if isinstance(layer, EncoderBlock):
            # Layer norm gives all tokens one length, so each is measured from their mean.
            tokens = layer.transform(outputs[f"{layer.name}_input"], first_only=False)
            patches = np.asarray(tokens)[0, 1:]
            distance = np.linalg.norm(patches - patches.mean(axis=0), axis=-1)
            title = layer.name.replace("encoder_", "tokens after encoder ")
            found.maps[title] = heat(distance, "transformer")
        elif isinstance(layer, Bridge):
            both = layer.attention(outputs["bridge_features"], outputs["bridge_tokens"])
            to_features, to_tokens = (np.mean(each[0], 0) for each in both)
            found.maps["bridge: class token to CNN"] = heat(to_features[0], "cnn")
            found.maps["bridge: CNN to tokens"] = heat(to_tokens.mean(axis=0)[1:], "transformer")
        elif isinstance(layer, FeatureComplementTransformer):
            found.fct = np.mean(layer.token_attention(outputs["fct_input"])[0], axis=0)
    return found
