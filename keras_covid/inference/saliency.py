"""Class activation maps of each branch, by tf-keras-vis."""

import contextlib
import io
import warnings
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_covid.inference import gradcam
from keras_covid.inference.taps import branches, cornered

with warnings.catch_warnings(action="ignore"):  # it imports a SciPy module by its old name
    from tf_keras_vis.gradcam import Gradcam, GradcamPlusPlus
    from tf_keras_vis.scorecam import Scorecam

SCORECAM_CHANNELS = 32  # those that vary most; each costs a pass through the network
Maps = dict[str, np.ndarray]


def saliency(
    network: keras.Model, crop: np.ndarray, target: int, methods: Sequence[str] = ("gradcam",)
) -> dict[str, Maps]:
    """For each method, the `combined` map and each branch's, in 0..1 over the (size, size) crop."""
    taps, crops = branches(network), crop[None, ..., None]
    raw = {
        method: {branch: _map(network, crops, target, method, tap) for branch, tap in taps.items()}
        for method in {"gradcam", *methods}
    }
    strengths = [gradcam.strength(each) for each in raw["gradcam"].values()]
    found = {}
    for method in methods:
        maps = {b: gradcam.spread(each, cornered(network, b)) for b, each in raw[method].items()}
        maps = {"combined": gradcam.combine(list(maps.values()), strengths)} | maps
        found[method] = {name: each[0].numpy() for name, each in maps.items()}
    return found


def _map(network: keras.Model, crops: np.ndarray, target: int, method: str, tap: str) -> tf.Tensor:
    # The library's own enlargement puts the outer cells' centres on the image's edges.
    options: dict[str, Any] = {
        "penultimate_layer": tap,
        "seek_penultimate_conv_layer": False,
        "expand_cam": False,
        "normalize_cam": False,
    }
    if method == "scorecam":
        channels = min(SCORECAM_CHANNELS, network.get_layer(tap).output.shape[-1])
        # It prints a progress bar, and makes Keras warn of a list around its one input.
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            found = Scorecam(network)(lambda p: p[:, target], crops, max_N=channels, **options)
    else:
        kind = {"gradcam": Gradcam, "gradcam++": GradcamPlusPlus}[method]
        found = kind(network)(lambda logits: gradcam.evidence(logits, [target]), crops, **options)
    return tf.convert_to_tensor(found)
