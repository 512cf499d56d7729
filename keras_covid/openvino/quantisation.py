"""int8 versions of a converted network, from the fastest to the most exact."""

import contextlib
import io
import logging
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from keras_covid.openvino.engine import ov

# isort: split
import nncf  # after `engine`, which shuts out its telemetry
from nncf.quantization.range_estimator import RangeEstimatorParametersSet

# The share of the CNN's convolutions that stay in float32, from the first, which are the most
# sensitive; and whether the Transformer's dense layers are quantised.
STEPS = ((0.0, True), (0.2, True), (0.5, False))
LARGE_DENSE = re.compile("/(encoder_|patches|kqv)")
LEAST_TOKENS = 16  # a dense layer over fewer rows costs too little to be worth its error
BETWEEN_CONVOLUTIONS = ("Add", "Relu", "MaxPool", "Concat", "Pad")


def candidates(network: ov.Model, crops: Sequence[np.ndarray]) -> Iterator[tuple[str, ov.Model]]:
    """Each with a description of what is quantised. Ranges are calibrated on `crops`."""
    depths = _convolution_depths(network)
    cnn = sorted(depths, key=depths.__getitem__)  # so that an ensemble's members are treated alike
    tried = [(len(cnn), False)]  # which quantises nothing
    for share, with_dense in STEPS:
        # The first convolution never is: its input is the image, where 8 bits lose faint lesions.
        first = min(len(cnn), max([*depths.values()].count(0), math.ceil(share * len(cnn))))
        graph = network.clone()
        dense = _dense_as_convolutions(graph) if with_dense else []
        if (first, bool(dense)) not in tried:
            tried.append((first, bool(dense)))
            parts = f"{len(cnn) - first} of {len(cnn)} convolutions and {len(dense)} dense layers"
            yield parts, _quantised(graph, {*cnn[first:], *dense}, {*cnn[first:]}, crops)


def _convolution_depths(graph: ov.Model) -> dict[str, int]:
    """How many others lie on the longest way to each convolution."""
    passed: dict[str, int] = {}
    depths = {}
    for node in graph.get_ordered_ops():
        before = max(
            (passed[each.get_node().get_name()] for each in node.input_values()), default=0
        )
        if convolves := node.get_type_name() == "Convolution":
            depths[node.get_friendly_name()] = before
        passed[node.get_name()] = before + convolves
    return depths


def _of_type(graph: ov.Model, kind: str) -> list[ov.Node]:
    return [node for node in graph.get_ordered_ops() if node.get_type_name() == kind]


def _dense_as_convolutions(graph: ov.Model) -> list[str]:
    """Without VNNI, OpenVINO's matrix product gains nothing from int8. Its convolution does."""
    ops, names = ov.opset13, []
    for node in _of_type(graph, "MatMul"):
        rows, weights = node.input_value(0), node.input_value(1).get_node()
        options, name = node.get_attributes(), node.get_friendly_name()
        *places, width = rows.get_shape()
        dense = weights.get_type_name() == "Constant" and not options["transpose_a"]
        if not dense or not LARGE_DENSE.search(name) or math.prod(places) < LEAST_TOKENS:
            continue
        kernel = weights.get_data() if options["transpose_b"] else weights.get_data().T
        grid = ops.transpose(ops.reshape(rows, [1, 1, -1, width], False), [0, 3, 1, 2])
        kernel = ops.constant(np.ascontiguousarray(kernel[..., None, None]))
        product = ops.convolution(grid, kernel, [1, 1], [0, 0], [0, 0], [1, 1], name=name)
        result = ops.reshape(ops.transpose(product, [0, 2, 3, 1]), [*places, -1], False)
        node.output(0).replace(result.output(0))
        names.append(name)
    return names


def _quantised(
    graph: ov.Model, products: set[str], cnn: set[str], crops: Sequence[np.ndarray]
) -> ov.Model:
    """Only `products`, and what joins the CNN's. All else, preprocessing above all, stays exact."""
    joined, ignored = set(cnn), []
    for node in graph.get_ordered_ops():
        name, kind = node.get_friendly_name(), node.get_type_name()
        sources = {each.get_node().get_friendly_name() for each in node.input_values()}
        if kind in BETWEEN_CONVOLUTIONS and sources & joined:
            joined.add(name)
        elif name not in products and kind not in ("Constant", "Parameter", "Result"):
            ignored.append(name)
    logging.getLogger("nncf").setLevel(logging.ERROR)
    with contextlib.redirect_stdout(io.StringIO()):  # its progress bars
        return nncf.quantize(
            graph,
            nncf.Dataset(crops),
            preset=nncf.QuantizationPreset.MIXED,
            subset_size=len(crops),
            ignored_scope=nncf.IgnoredScope(names=ignored, validate=False),
            advanced_parameters=nncf.AdvancedQuantizationParameters(
                overflow_fix=nncf.OverflowFix.DISABLE,
                activations_range_estimator_params=RangeEstimatorParametersSet.HISTOGRAM,
            ),
        )
