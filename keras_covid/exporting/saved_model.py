"""Writes a run's model as a new version for TF Serving."""

import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tensorflow as tf

from keras_covid import storage
from keras_covid.errors import UserError
from keras_covid.exporting import versions
from keras_covid.exporting.signatures import signatures
from keras_covid.exporting.verify import verify
from keras_covid.exporting.warm_up import write_warm_up
from keras_covid.lungs.finder import NOTICE, SHIPPED
from keras_covid.models.lung_finder import load_lung_finder
from keras_covid.models.weights import named_weights
from keras_covid.runs.card import EXPORT_EXTRAS, ModelCard
from keras_covid.runs.folders import remember_run
from keras_covid.runtimes.keras import KerasClassifier, load_stored_model

log = logging.getLogger(__name__)


def export(
    run: Path, base: Path, int8: bool = False, data: str | None = None, labels: str | None = None
) -> Path:
    """Publishes `base/<version>`, with the next free number: whole and checked, or not at all."""
    if base.is_file():
        raise UserError(f"{base}: is a file; --out takes a folder")
    base.mkdir(parents=True, exist_ok=True)
    # TF Serving picks up any folder with a numeric name, even a half-written one.
    with storage.scratch(base, "export") as partial:
        write_checked(run, partial, int8, data, labels)
        return versions.publish(partial, base)


def write_checked(
    run: Path, folder: Path, int8: bool, data: str | None = None, labels: str | None = None
) -> float:
    """Returns how far the SavedModel's probabilities are from Keras's."""
    ModelCard.load(run)  # says best why this is no finished run
    if int8:  # these take seconds to import
        from keras_covid.exporting.agreement import RunSlices
        from keras_covid.exporting.int8 import add_int8

        slices = RunSlices(run, data, labels)  # first, since the data may be gone
    stored = load_stored_model(run)
    classifier = KerasClassifier(run, stored)
    _write_saved_model(classifier, folder)
    with ThreadPoolExecutor(1) as pool:  # neither keeps two cores busy
        verified = pool.submit(verify, folder, stored)
        if int8:
            add_int8(classifier, slices, folder)
        difference = verified.result()
    log.info("It runs in a session, as in TF Serving, and agrees with Keras to %.0e", difference)
    remember_run(run)
    return difference


def _write_saved_model(classifier: KerasClassifier, folder: Path) -> None:
    (folder / EXPORT_EXTRAS).mkdir(parents=True)
    # Keras's own `export` stores every weight twice.
    module = tf.Module()
    local = classifier.local
    finder = local.crop.layer.finder if classifier.card.config.lungs else load_lung_finder(SHIPPED)
    weights = named_weights(finder, nested=True) | named_weights(local.network)
    module.weights = {name: weight.value for name, weight in weights.items()}
    try:
        tf.saved_model.save(module, str(folder), signatures(local, finder, classifier.card))
        write_warm_up(folder)
    except tf.errors.ResourceExhaustedError:
        raise UserError(f"{folder.parent}: no space left") from None
    classifier.card.save(folder / EXPORT_EXTRAS)
    shutil.copy(SHIPPED / NOTICE, folder / EXPORT_EXTRAS / f"lung-finder-{NOTICE}")
