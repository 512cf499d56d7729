"""A run's model in Keras, under TensorFlow."""

import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy.special import softmax

from keras_covid.errors import UserError
from keras_covid.models.build import build_trained, weights_by_path
from keras_covid.runs.card import ModelCard
from keras_covid.runs.folders import MODEL
from keras_covid.runtimes.classifier import Classifier, HeatMap, Slice
from keras_covid.runtimes.preprocess import crop_slice
from keras_covid.saliency.gradcam import gradcam


class KerasClassifier(Classifier):
    def __init__(self, run: Path) -> None:
        self.card, self._run = ModelCard.load(run), run
        weights = weights_by_path(load_stored_model(run))
        self._network = build_trained(self.card.config, self.card.temperature, weights)
        self._logits = compile_logits(self._network)

    @property
    def network(self) -> keras.Model:
        return self._network

    @property
    def run(self) -> Path:
        return self._run

    def classify_batch(self, slices: Sequence[Slice]) -> np.ndarray:
        size = self.card.config.image_size
        crops = np.stack([crop_slice(each.windowed(), size)[0] for each in slices])
        return softmax(self._logits(crops), axis=1)

    def gradcam(self, one: Slice, target: int) -> HeatMap:
        crop, box = crop_slice(one.windowed(), self.card.config.image_size)
        maps = gradcam(
            self.network, self.card.config, tf.constant(crop[None]), tf.constant([target])
        )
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
