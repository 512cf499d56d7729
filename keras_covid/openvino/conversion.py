"""From a TensorFlow function of one tensor to an OpenVINO graph."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import tensorflow as tf

from keras_covid import storage
from keras_covid.openvino.engine import ov

Graph: TypeAlias = ov.Model


def convert(function: Callable[..., Any], shape: tuple[int | None, ...]) -> Graph:
    traced = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec(shape))
    graph = ov.convert_model(traced.graph, output=[each.name for each in traced.outputs])
    for node in graph.get_ops():
        if node.get_type_name() == "TopK":
            # A stable one is a bubble sort, which takes longer than the CNN. Only values are read.
            plain = ov.opset11.topk(*node.input_values(), -1, "max", "value", stable=False)
            plain.set_friendly_name(node.get_friendly_name())
            node.output(0).replace(plain.output(0))
    return graph


def save(graph: Graph, path: Path, float16: bool = False) -> None:
    """Writes `path`, an XML file, and the weights beside it."""
    storage.remove(path.with_suffix(".bin"))  # a compiled graph may still map it
    ov.save_model(graph, path, compress_to_fp16=float16)
