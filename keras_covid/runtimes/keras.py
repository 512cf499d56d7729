"""A run's model in Keras, under TensorFlow."""

import zipfile
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy.special import softmax

from keras_covid.backend import at_least_two
from keras_covid.errors import UserError
from keras_covid.models.build import build_crop, build_trained
from keras_covid.models.weights import Weights, weights_by_path
from keras_covid.runs.card import ModelCard
from keras_covid.runs.folders import MODEL
from keras_covid.runtimes.classifier import Classifier, HeatMap, Slice
from keras_covid.runtimes.preprocess import CompiledCrop
from keras_covid.saliency.gradcam import gradcam


class Local:
    """A model's parts in this process."""

    def __init__(self, card: ModelCard, weights: Weights) -> None:
        self.crop = CompiledCrop(build_crop(card.config, weights))
        self.network = build_trained(card.config, card.temperature, weights, card.members or ())

    @property
    def weights(self) -> Weights:
        return weights_by_path(self.crop.layer) | weights_by_path(self.network)

    def crops(self, slices: Sequence[Slice]) -> np.ndarray:
        alike = (list(own) for _, own in groupby(slices, lambda each: each.pixels.shape))
        return np.concatenate([self.crop(np.stack([*map(Slice.windowed, e)]))[0] for e in alike])


class KerasClassifier(Classifier):
    def __init__(self, run: Path, stored: keras.Model | None = None) -> None:
        """`stored` is its `model.keras`, if that is loaded already."""
        self.card, self._run = ModelCard.load(run), run
        self._local = Local(self.card, weights_by_path(stored or load_stored_model(run)))
        self._logits = compile_logits(self._local.network)

    @property
    def local(self) -> Local:
        return self._local

    @property
    def run(self) -> Path:
        return self._run

    def classify_batch(self, slices: Sequence[Slice]) -> np.ndarray:
        return softmax(self._logits(at_least_two(self.local.crops(slices)))[: len(slices)], axis=1)

    def gradcam(self, one: Slice, target: int) -> HeatMap:
        crop, box = self.local.crop.one(one.windowed())
        crops = tf.constant(at_least_two(crop[None]))
        maps = gradcam(self.local.network, self.card.config, crops, tf.fill([len(crops)], target))
        return HeatMap(maps.combined[0].numpy(), box)


def compile_logits(
    network: keras.Model, strategy: tf.distribute.Strategy | None = None
) -> Callable[[Any], np.ndarray]:
    """From a batch of crops to its logits. With a strategy, the batch is a distributed one."""

    def logits(crops: Any) -> tf.Tensor:
        return network(crops, training=False)["logits"]

    if strategy:
        graph = tf.function(
            lambda x: strategy.gather(strategy.run(logits, (x,)), 0), autograph=False
        )
    else:
        graph = tf.function(logits, [tf.TensorSpec(network.input.shape)], autograph=False)
    return lambda crops: graph(crops).numpy()


def load_stored_model(run: Path) -> keras.Model:
    """`model.keras`: from windowed slices of one size to probabilities."""
    try:
        return keras.saving.load_model(run / MODEL, compile=False)
    except (ValueError, zipfile.BadZipFile) as error:
        raise UserError(f"{run / MODEL}: missing or damaged") from error


def stored_weights(run: Path) -> Weights:
    return weights_by_path(load_stored_model(run))
