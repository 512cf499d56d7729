"""Writes a run's model as a new version for TF Serving."""

import logging
from pathlib import Path

import tensorflow as tf

from keras_covid import storage
from keras_covid.deploy import versions
from keras_covid.deploy.verify import verify
from keras_covid.deploy.warm_up import write_warm_up
from keras_covid.errors import UserError
from keras_covid.inference.card import EXPORT_EXTRAS
from keras_covid.inference.stored import RunModel

log = logging.getLogger(__name__)


def export(run: Path, base: Path) -> Path:
    """Publishes `base/<version>`, with the next free number: whole and checked, or not at all."""
    if base.is_file():
        raise UserError(f"{base}: is a file; --out takes a folder")
    model = RunModel(run)
    base.mkdir(parents=True, exist_ok=True)
    # TF Serving picks up any folder with a numeric name, even a half-written one.
    with storage.scratch(base, "export") as partial:
        write_checked(model, partial)
        return versions.publish(partial, base)


def write_checked(model: RunModel, folder: Path) -> float:
    """Returns how far the export's probabilities are from Keras's."""
    (folder / EXPORT_EXTRAS).mkdir(parents=True)
    # Keras's own `export` stores every weight twice.
    module = tf.Module()
    module.weights = [weight.value for weight in model.classifier.variables]
    try:
        tf.saved_model.save(module, str(folder), model.signatures)
        write_warm_up(folder)
    except tf.errors.ResourceExhaustedError:
        raise UserError(f"{folder.parent}: no space left") from None
    model.card.save(folder / EXPORT_EXTRAS)
    difference = verify(folder, model.classifier)
    log.info("TensorFlow's C++ loader runs it, and agrees with Keras to %.0e", difference)
    return difference
