"""Opens the model in a finished run or in an export."""

import zipfile
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import keras_covid.models.build  # noqa: F401 (registers our layers)
from keras_covid.errors import UserError
from keras_covid.inference.card import EXPORT_EXTRAS, MODEL

IMAGES = tf.TensorSpec((None, None, None, 1), name="images")


def load_classifier(run: Path) -> keras.Model:
    try:
        return keras.saving.load_model(run / MODEL, compile=False)
    except (ValueError, zipfile.BadZipFile) as error:
        raise UserError(f"{run / MODEL}: missing or damaged") from error


def load_function(folder: Path) -> Callable[[np.ndarray], np.ndarray]:
    """From windowed slices to their probabilities."""
    if not (folder / EXPORT_EXTRAS).is_dir():
        compiled = tf.function(load_classifier(folder), input_signature=[IMAGES], autograph=False)
        return lambda images: compiled(images).numpy()
    try:
        stored = tf.saved_model.load(str(folder))
    except (OSError, tf.errors.OpError) as error:
        raise UserError(f"{folder}: not a whole SavedModel") from error
    return lambda images: stored.signatures["serving_default"](images=images)[
        "probabilities"
    ].numpy()
