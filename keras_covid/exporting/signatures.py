"""The signatures of an export, as graphs of stock ops.

All inputs and outputs have a row for each slice or scan, and no row depends on another, as
TF Serving's batching requires.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from keras_covid.exporting.scan_signature import judge_scans
from keras_covid.exporting.unpacking import IMAGES, SCANS, SPECS, checked, checked_images, unpack
from keras_covid.runs.card import ModelCard
from keras_covid.runtimes.classifier import TENSORFLOW
from keras_covid.runtimes.keras import Local
from keras_covid.saliency.gradcam import gradcam

Tensors = dict[str, tf.Tensor]
TARGET = tf.TensorSpec((None,), tf.int32, "target")


def signatures(local: Local, finder: keras.Model, card: ModelCard) -> dict[str, Any]:
    """Functions by name. Each is traced when it is first used."""
    network = local.network
    crops_spec = tf.TensorSpec(network.input.shape)
    # As functions of their own, these are traced and stored once for all signatures.
    classify = _graph(
        lambda crops: {"probabilities": tf.nn.softmax(network(crops)["logits"])}, crops_spec
    )
    crop = _graph(local.crop.layer.with_boxes, IMAGES)

    def explain_row(crop: tf.Tensor, target: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        found = gradcam(network, card.config, crop[None], target[None])
        return found.logits[0], found.combined[0]

    # Row by row: for a batch of unknown size, TensorFlow takes a minute to optimise the gradient.
    explain = _graph(explain_row, tf.TensorSpec(crops_spec.shape[1:]), tf.TensorSpec((), tf.int32))

    def serving_default(images: tf.Tensor) -> Tensors:
        return classify(crop(checked_images(images))[0])

    def cropped(form: str, *inputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def one(row: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, ...]:
            return tuple(each[0] for each in crop(unpack(form, *row)[None, ..., None]))

        shaped = map(tf.ensure_shape, inputs, (spec.shape for spec in SPECS[form]))
        results = (tf.TensorSpec(crops_spec.shape[1:]), tf.TensorSpec((4,)))
        return tf.map_fn(one, tuple(shaped), fn_output_signature=results, parallel_iterations=2)

    def probabilities(form: str, *inputs: tf.Tensor) -> Tensors:
        return classify(cropped(form, *inputs)[0])

    def heat_map(form: str, target: tf.Tensor, *inputs: tf.Tensor) -> Tensors:
        crops, boxes = cropped(form, *inputs)
        known = tf.reduce_all((target >= -1) & (target < len(card.classes)))
        target = checked(target, known, "target must be a class's index, or -1")
        logits, maps = tf.map_fn(
            lambda row: explain(*row),
            (crops, target),
            fn_output_signature=(tf.float32,) * 2,
            parallel_iterations=1,
        )
        return {"probabilities": tf.nn.softmax(logits), "heat_map": maps, "box": boxes}

    def describe(rows: tf.Tensor) -> Tensors:
        facts = {"card": card.model_dump_json(), "classes": card.classes, "runtime": TENSORFLOW}
        return {name: tf.repeat([fact], tf.shape(rows)[0], axis=0) for name, fact in facts.items()}

    def slice_probabilities(images: tf.Tensor) -> tf.Tensor:
        return classify(crop(images)[0])["probabilities"]

    functions = {
        "scan": _graph(partial(judge_scans, card, finder, slice_probabilities), *SCANS),
        "serving_default": _graph(serving_default, IMAGES),
        "describe": _graph(describe, tf.TensorSpec((None,), tf.int32, "rows")),
    }
    for form, specs in SPECS.items():
        functions[form] = _graph(partial(probabilities, form), *specs)
        functions[f"gradcam_{form}"] = _graph(partial(heat_map, form), TARGET, *specs)
    return functions


def _graph(function: Callable[..., Any], *specs: tf.TensorSpec) -> Any:
    return tf.function(lambda *inputs: function(*inputs), input_signature=specs, autograph=False)
