"""A Keras model's crop and network as OpenVINO graphs in float32."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_covid.backend import at_least_two
from keras_covid.errors import ExportError
from keras_covid.openvino.conversion import Graph, convert, save
from keras_covid.runs.openvino_card import NETWORK, PREPROCESS
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.keras import Local
from keras_covid.runtimes.openvino import Graphs

TOLERANCE = 1e-3  # in probability


def write_graphs(local: Local, folder: Path, slices: Sequence[Slice]) -> tuple[Graph, Graphs]:
    """Returns the network's graph, and both compiled. They must answer as Keras for the slices."""

    def probabilities(crops: tf.Tensor) -> tf.Tensor:
        return tf.nn.softmax(local.network(crops)["logits"])

    folder.mkdir()
    crop = convert(lambda image: local.crop.layer(image[None, ..., None]), (None, None))
    network = convert(lambda crop: probabilities(crop)[0], (1, *local.network.input.shape[1:]))
    save(crop, folder / PREPROCESS)
    save(network, folder / NETWORK)
    graphs = Graphs(folder)
    # Eagerly, since a few slices do not earn a graph's tracing back.
    images = (at_least_two(each.windowed()[None, ..., None]) for each in slices)
    crops = np.concatenate([local.crop.layer(each)[:1] for each in images])
    expected = probabilities(at_least_two(crops))[: len(slices)]
    if not np.abs(graphs.classify(slices) - expected).max() <= TOLERANCE:
        raise ExportError("OpenVINO does not answer as TensorFlow does; export without --int8")
    return network, graphs
