"""The finished run that a student learns from."""

import logging
from pathlib import Path

import keras

from keras_covid.data.prepare import SplitCorpus
from keras_covid.errors import UserError
from keras_covid.runs.folders import read_state
from keras_covid.runtimes.keras import KerasClassifier
from keras_covid.training.config import RunConfig

log = logging.getLogger(__name__)


def require_teachers_split(config: RunConfig, data: SplitCorpus) -> None:
    """Or the teacher could pass on what it knows of the student's held-out patients."""
    teacher = config.training.teacher
    if not teacher:
        return
    card = config.sources()["teacher"]
    if "calibration" in card.data:
        raise UserError(f"{teacher}: is a calibrated copy; distil the model that it was made from")
    if card.members:
        log.warning("The ensemble has seen the validation patients, whose scores are so too high")
    if read_state(Path(teacher))["data_digest"] != data.digest():
        raise UserError(
            f"{teacher}: was trained on other data than {config.data.path}, or on another split "
            "of it; a student needs the same"
        )


def load_teacher(config: RunConfig) -> keras.Model | None:
    """Its `logits` are calibrated. Call it in the strategy's scope."""
    teacher = config.training.teacher
    return KerasClassifier(Path(teacher)).local.network if teacher else None
