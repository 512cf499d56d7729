"""Class activation maps of each branch: our Grad-CAM, and the other methods by tf-keras-vis."""

import contextlib
import io
import warnings
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_covid.models.build import member_networks
from keras_covid.models.config import NetworkConfig
from keras_covid.saliency.gradcam import combine, corner_centred, evidence, gradcam, spread

with warnings.catch_warnings(action="ignore"):  # it imports a SciPy module by its old name
    from tf_keras_vis.gradcam import GradcamPlusPlus
    from tf_keras_vis.scorecam import Scorecam

SCORECAM_CHANNELS = 32  # those that vary most; each costs a pass through the network
Maps = dict[str, np.ndarray]


def saliency(
    network: keras.Model,
    config: NetworkConfig,
    crop: np.ndarray,
    target: int,
    methods: Sequence[str],
) -> dict[str, Maps]:
    """For each method, the `combined` map and each branch's, in 0..1 over the crop."""
    own, found = gradcam(network, config, tf.constant(crop[None]), tf.constant([target])), {}
    for method in methods:
        maps = own.branches
        if method != "gradcam":
            members = member_networks(network)
            cells = {
                name: sum(library_map(each, crop, target, method, name) for each in members)
                for name in maps
            }
            maps = {name: spread(cells[name], corner_centred(config, name)) for name in maps}
        maps = {"combined": combine(maps, own.strengths)} | maps
        found[method] = {name: each[0].numpy() for name, each in maps.items()}
    return found


def library_map(
    network: keras.Model, crop: np.ndarray, target: int, method: str, branch: str
) -> tf.Tensor:
    features = network.output[f"{branch}_map"]
    # The library wants one output, and a layer. Its enlargement would misplace the outer cells.
    plain = keras.Model(network.input, network.output["logits"])
    options: dict[str, Any] = {
        "penultimate_layer": next(each.name for each in plain.layers if each.output is features),
        "seek_penultimate_conv_layer": False,
        "expand_cam": False,
        "normalize_cam": False,
    }
    if method == "scorecam":
        options["max_N"] = min(SCORECAM_CHANNELS, features.shape[-1])
        # It prints a progress bar, and makes Keras warn of a list around its one input.
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            found = Scorecam(plain)(lambda scores: scores[:, target], crop[None], **options)
    else:
        found = GradcamPlusPlus(plain)(lambda x: evidence(x, [target]), crop[None], **options)
    return tf.convert_to_tensor(found)
