"""Opens a finished run's model."""

from pathlib import Path

import keras

import keras_covid.models.build  # noqa: F401 (registers our layers)
from keras_covid.errors import UserError
from keras_covid.inference.card import MODEL


def load_classifier(run: Path) -> keras.Model:
    try:
        return keras.saving.load_model(run / MODEL, compile=False)
    except ValueError as error:
        raise UserError(f"{run / MODEL}: missing or damaged") from error
