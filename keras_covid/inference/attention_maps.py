"""What the Transformer, the bridge and the FCT attend to in one slice."""

import math
from dataclasses import dataclass, field

import keras
import numpy as np

from keras_covid.inference.gradcam import spread
from keras_covid.inference.taps import cornered
from keras_covid.layers.attention import EncoderBlock
from keras_covid.layers.bridge import Bridge
from keras_covid.layers.fct import FeatureComplementTransformer


@dataclass
class Attention:
    maps: dict[str, np.ndarray] = field(default_factory=dict)  # by title, in 0..1 over the crop
    fct: np.ndarray | None = None  # (asking token, answering token)


def attention_maps(classifier: keras.Model, image: np.ndarray) -> Attention:
    """`image` is a windowed slice. Attention is the mean over heads."""
    kinds = (EncoderBlock, Bridge, FeatureComplementTransformer)
    layers = [layer for layer in classifier.layers if isinstance(layer, kinds)]
    found = Attention()
    if not layers:
        return found

    def heat(cells: np.ndarray, branch: str) -> np.ndarray:
        grid = (cells - cells.min()).reshape(1, math.isqrt(len(cells)), -1)
        return spread(grid, cornered(classifier, branch))[0].numpy()

    probe = keras.Model(classifier.input, {layer.name: layer.input for layer in layers})
    inputs = probe(image[None, ..., None])
    for layer in layers:
        given = inputs[layer.name]
        if isinstance(layer, EncoderBlock):
            # Layer norm gives all tokens one length, so each is measured from their mean.
            patches = np.asarray(layer.transform(given, first_only=False))[0, 1:]
            distance = np.linalg.norm(patches - patches.mean(axis=0), axis=-1)
            title = layer.name.replace("encoder_", "tokens after encoder ")
            found.maps[title] = heat(distance, "transformer")
        elif isinstance(layer, Bridge):
            to_features, to_tokens = (np.mean(each[0], 0) for each in layer.attention(*given))
            found.maps["bridge: class token to CNN"] = heat(to_features[0], "cnn")
            found.maps["bridge: CNN to tokens"] = heat(to_tokens.mean(axis=0)[1:], "transformer")
        else:
            found.fct = np.mean(layer.token_attention(given)[0], axis=0)
    return found
