"""The finished run that a student learns from."""

from pathlib import Path

import keras

from keras_covid.data.prepare import SplitCorpus
from keras_covid.errors import UserError
from keras_covid.runs.folders import read_state
from keras_covid.runtimes.opening import open_classifier
from keras_covid.training.config import RunConfig


def require_teachers_split(config: RunConfig, data: SplitCorpus) -> None:
    """Or the teacher could pass on what it knows of the student's held-out patients."""
    teacher = config.training.teacher
    if teacher and read_state(Path(teacher))["data_digest"] != data.digest():
        raise UserError(
            f"{teacher}: was trained on other data than {config.data.path}, or on another split "
            "of it; a student needs the same"
        )


def load_teacher(config: RunConfig) -> keras.Model | None:
    """Its `logits` are calibrated. Call it in the strategy's scope."""
    teacher = config.training.teacher
    return open_classifier(teacher).network if teacher else None
