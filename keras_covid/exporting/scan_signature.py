"""The `scan` signature: a whole scan's answer, for clients without our lung finder.

It follows `lungs/finder.py`, but keeps stray patches of lung: no stock op joins them in 3-D.
"""

from collections.abc import Callable
from functools import partial

import keras
import tensorflow as tf
from keras import ops

from keras_covid.exporting.unpacking import SCANS, checked, unpack_scan
from keras_covid.inference.pooling import Pooling, involvement
from keras_covid.inference.verdict import judge, reasons
from keras_covid.layers.geometry import as_mask, bounding_boxes, resample
from keras_covid.lungs import finder as local
from keras_covid.lungs.findings import APPEARANCE_SLICES, Findings, appearance, draw
from keras_covid.runs.card import ModelCard

Tensors = dict[str, tf.Tensor]
WHOLE = (0.0, 0.0, 1.0, 1.0)


def judge_scans(
    card: ModelCard,
    finder: keras.Model,
    classify: Callable[[tf.Tensor], tf.Tensor],
    *inputs: tf.Tensor,
) -> Tensors:
    """`classify` takes windowed slices."""
    outputs = dict.fromkeys(("probabilities", "involvement"), tf.float32)
    outputs |= {"familiar": tf.int32, "status": tf.string, "reason": tf.string}
    shaped = tuple(map(tf.ensure_shape, inputs, (spec.shape for spec in SCANS)))

    def find(image: tf.Tensor, box: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        found = finder(resample(image[None], local.SIZE, box[None])[..., None], training=False)
        return found["masks"][0], tf.nn.softmax(found["view"][0])

    specs = tf.TensorSpec((None, None)), tf.TensorSpec((4,))
    one = partial(_judge_scan, card, tf.function(find, specs, autograph=False), classify)
    return tf.map_fn(
        lambda row: one(*row), shaped, fn_output_signature=outputs, parallel_iterations=1
    )


def _judge_scan(
    card: ModelCard,
    find: Callable[..., tuple[tf.Tensor, tf.Tensor]],
    classify: Callable[[tf.Tensor], tf.Tensor],
    pixels: tf.Tensor,
    shape: tf.Tensor,
) -> Tensors:
    read = unpack_scan(pixels, shape)
    box = _lung_box(lambda index: find(read(index), WHOLE), shape[0])
    corner, far = tf.split(
        tf.cast(tf.round(box * tf.cast(tf.tile(shape[1:], (2,)), tf.float32)), tf.int32), 2
    )

    def masks(index: tf.Tensor) -> tf.Tensor:
        return tf.image.resize(find(read(index), box)[0], far - corner) > 0

    def areas(index: tf.Tensor) -> tf.Tensor:
        lung, lesion, _ = tf.unstack(masks(index), 3, axis=2)
        return tf.reduce_sum(as_mask(tf.stack([lung, lung & lesion])), (1, 2))

    def measures(index: tf.Tensor) -> tf.Tensor:
        lung = tf.pad(masks(index)[..., 0], tf.stack([corner, shape[1:] - far], 1))
        return appearance(read(index), lung, tf.cast(shape[1:], tf.float32), ops)

    lung, lesion = tf.unstack(_each(areas, tf.range(shape[0])), 2, axis=1)
    looks = tf.reduce_mean(_each(measures, draw(lung, APPEARANCE_SLICES, ops)), 0)
    findings = Findings(lung, lesion, looks)
    chosen = Pooling.of(card).choose(findings, ops)
    different, places = tf.unique(chosen)
    rows = tf.gather(
        _each(lambda index: classify(read(index)[None, ..., None])[0], different), places
    )
    verdict = judge(card, tf.ensure_shape(rows, (*chosen.shape, len(card.classes))), findings, ops)
    holds = tf.stack(list(verdict.doubts.values()))
    texts = tf.boolean_mask([reasons(card)[name] for name in verdict.doubts], holds)
    return {
        "probabilities": verdict.probabilities,
        "involvement": involvement(findings, ops),
        "familiar": tf.cast(-1 if verdict.familiar is None else verdict.familiar, tf.int32),
        "status": tf.where(tf.reduce_any(holds), "uncertain", "ok"),
        "reason": tf.strings.reduce_join(texts, separator="; "),
    }


def _lung_box(
    find: Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]], count: tf.Tensor
) -> tf.Tensor:
    """The first pass. What is no upright chest is INVALID_ARGUMENT."""
    places = tf.linspace(0.0, tf.cast(count - 1, tf.float32), local.FIRST_PASS_SLICES)
    chosen = tf.unique(tf.cast(tf.round(places), tf.int32))[0]
    logits, views = tf.map_fn(
        find, chosen, fn_output_signature=(tf.float32,) * 2, parallel_iterations=2
    )
    lung = tf.ensure_shape(as_mask(logits[..., 0] > 0), (None, local.SIZE, local.SIZE))
    shares = tf.reduce_mean(lung, (1, 2))
    upright = ops.average(views[:, local.View.UPRIGHT], weights=shares + 1e-4) >= local.MIN_UPRIGHT
    lung = checked(
        lung, upright & (tf.reduce_max(shares) >= local.MIN_LUNG), "no upright CT of lungs"
    )
    low, high = tf.split(bounding_boxes(tf.reduce_max(lung, 0)[None])[0], 2)
    edges = local.widened(low, high, local.MARGIN, ops)
    large = tf.reduce_prod(edges[2:] - edges[:2]) > local.MAX_CROP
    return tf.where(large & tf.equal(tf.size(chosen), count), WHOLE, edges)


def _each(function: Callable[[tf.Tensor], tf.Tensor], indices: tf.Tensor) -> tf.Tensor:
    return tf.map_fn(function, indices, fn_output_signature=tf.float32, parallel_iterations=2)
