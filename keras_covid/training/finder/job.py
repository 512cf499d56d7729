"""From masks to a folder with the lung finder's weights."""

import logging
import tempfile
from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from safetensors.numpy import save_file

from keras_covid.layers.base import Tensor
from keras_covid.lungs.finder import GRAPH, SIZE, WEIGHTS, LungFinder
from keras_covid.models.config import CNNConfig
from keras_covid.models.lung_finder import ENCODER, build_lung_finder, load_lung_finder
from keras_covid.models.pretrained import load_backbone
from keras_covid.openvino.conversion import convert, save
from keras_covid.progress import progress_bar
from keras_covid.threads import ahead
from keras_covid.training.finder.batches import Batches
from keras_covid.training.finder.examples import Series, label_missing_lungs

log = logging.getLogger(__name__)

LEARNING_RATE = 2e-3
ROUNDS = (0.15, 0.35, 0.65, 1.0)  # shares of the steps; missing lung masks are labelled in between
DICE_SMOOTHING = 40.0  # pixels


def is_finder(weights: str) -> bool:
    return (Path(weights) / WEIGHTS).is_file()


def new_network(weights: str, seed: int) -> keras.Model:
    """`weights` is a finder's folder, or for the encoder alone what `train --weights` takes."""
    keras.utils.set_random_seed(seed)
    if is_finder(weights):
        return load_lung_finder(Path(weights))
    network = build_lung_finder()
    if weights != "none":
        load_backbone(network, CNNConfig(name=ENCODER, cnn=ENCODER, weights=weights))
    return network


def fit(
    network: keras.Model,
    masks: Sequence[Series],
    labelled: Sequence[Series],
    pictures: Sequence[np.ndarray],
    steps: int,
    seed: int,
    fine_tuning: bool,
) -> None:
    """With `fine_tuning`, the network is a finder already."""
    warm_up = steps // 20
    rate = keras.optimizers.schedules.CosineDecay(
        0.0,
        steps - warm_up,
        warmup_target=LEARNING_RATE / (2 if fine_tuning else 1),
        warmup_steps=warm_up,
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.02, global_clipnorm=2)
    optimizer.build(network.trainable_weights)

    @partial(tf.function, autograph=False)
    def update(images: Tensor, targets: dict[str, Tensor]) -> Tensor:
        with tf.GradientTape() as tape:
            loss = finder_loss(targets, network(images, training=True))
        optimizer.apply(tape.gradient(loss, network.trainable_weights))
        return loss

    ends = sorted({round(share * steps) for share in ROUNDS} - {0})
    with progress_bar(total=steps, unit="step") as bar:
        for start, end in zip([0, *ends], ends, strict=False):
            if start or fine_tuning:
                with tempfile.TemporaryDirectory() as folder:
                    save_finder(network, Path(folder))
                    label_missing_lungs([*masks, *labelled], LungFinder(Path(folder)))
            batches, losses = Batches(masks, labelled, pictures), []
            for batch in ahead(map(partial(batches.batch, seed), range(start, end)), 2):
                losses.append(float(update(*batch)))
                bar.set_postfix_str(f"loss {np.mean(losses[-50:]):.3f}", refresh=False)
                bar.update()
            log.info("Step %d of %d: loss %.3f", end, steps, np.mean(losses[-100:]))


def finder_loss(targets: dict[str, Tensor], outputs: dict[str, Tensor]) -> Tensor:
    """Dice and cross-entropy on the pixels that are known, and cross-entropy on the view."""
    masks, logits = (ops.transpose(each["masks"], (0, 3, 1, 2)) for each in (targets, outputs))
    known, truth = ops.cast(masks >= 0, "float32"), ops.relu(masks)
    found = ops.sigmoid(logits) * known

    def total(values: Tensor) -> Tensor:
        return ops.sum(values, axis=(2, 3))

    entropy = total(known * ops.binary_crossentropy(truth, logits, from_logits=True)) / SIZE**2
    dice = (2 * total(found * truth) + DICE_SMOOTHING) / (total(found + truth) + DICE_SMOOTHING)
    # A slice that is only known to be ill has a lesion where the network most expects one.
    likeliest = ops.mean(ops.top_k(ops.reshape(logits[:, 1], (-1, SIZE**2)), 16)[0], axis=1)
    view = ops.sparse_categorical_crossentropy(targets["view"], outputs["view"], from_logits=True)
    return ops.mean(
        ops.sum(entropy * (3, 4, 2) + (1 - dice) * (1, 1, 0), axis=1)
        + 0.05 * targets["ill"] * ops.softplus(-likeliest)
        + 0.4 * view
    )


def save_finder(network: keras.Model, folder: Path) -> None:
    """The graph that runs, and the Keras weights to train on from. Both are float16."""
    graph = convert(lambda x: itemgetter("masks", "view")(network(x)), (1, SIZE, SIZE, 1))
    save(graph, folder / GRAPH, float16=True)
    save_file({w.path: w.numpy().astype(np.float16) for w in network.weights}, folder / WEIGHTS)
