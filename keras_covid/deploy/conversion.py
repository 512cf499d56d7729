"""The stored layers and network as OpenVINO graphs of one slice each."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from keras_covid.inference.runtime import ov
from keras_covid.layers.preprocessing import BodyCrop, LungShare, anatomy


def converted(network: keras.Model) -> dict[str, ov.Model]:
    """The graphs of `FastGraphs`, in float32. `network` takes crops and returns logits."""
    size = network.input.shape[1]
    body_crop, lung_share = BodyCrop(size), LungShare()

    def survey(image: tf.Tensor) -> tuple[tf.Tensor, ...]:
        crop = body_crop(image[None, ..., None])
        return crop, lung_share(crop)[0]

    return {
        "survey": _graph(survey, (None, None)),
        "anatomy": _graph(anatomy, (None, None)),
        "network": _graph(lambda crop: tf.nn.softmax(network(crop))[0], (1, size, size, 1)),
    }


def _graph(function: Callable[..., Any], shape: tuple[int | None, ...]) -> ov.Model:
    traced = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec(shape))
    graph = ov.convert_model(traced.graph, output=[each.name for each in traced.outputs])
    for node in graph.get_ops():
        if node.get_type_name() == "TopK":
            # A stable one is a bubble sort, which takes longer than the CNN. Only values are read.
            plain = ov.opset11.topk(*node.input_values(), -1, "max", "value", stable=False)
            plain.set_friendly_name(node.get_friendly_name())
            node.output(0).replace(plain.output(0))
    return graph
