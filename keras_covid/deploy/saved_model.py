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


def export(run: Path, base: Path, int8: bool = False, data: str | None = None) -> Path:
    """Publishes `base/<version>`, with the next free number: whole and checked, or not at all."""
    if base.is_file():
        raise UserError(f"{base}: is a file; --out takes a folder")
    base.mkdir(parents=True, exist_ok=True)
    # TF Serving picks up any folder with a numeric name, even a half-written one.
    with storage.scratch(base, "export") as partial:
        write_checked(run, partial, int8, data)
        return versions.publish(partial, base)


def write_checked(run: Path, folder: Path, int8: bool, data: str | None = None) -> float:
    """Returns how far the SavedModel's probabilities are from Keras's."""
    if not int8:
        return _write_saved_model(RunModel(run), folder)
    from keras_covid.deploy.agreement import RunSlices  # these take seconds to import
    from keras_covid.deploy.fast_export import add_fast_model
    from keras_covid.evaluation.scoring import Scorer

    slices, model = RunSlices(run, data), RunModel(run)
    difference = _write_saved_model(model, folder)
    add_fast_model(Scorer(run, model.classifier), slices, folder)
    return difference


def _write_saved_model(model: RunModel, folder: Path) -> float:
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
