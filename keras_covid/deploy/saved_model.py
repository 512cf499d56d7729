"""Writes a run's model as a new version for TF Serving."""

import logging
from pathlib import Path

import keras
import tensorflow as tf

from keras_covid import storage
from keras_covid.deploy.verify import verify
from keras_covid.errors import UserError
from keras_covid.inference.card import EXPORT_EXTRAS, ModelCard, export_versions
from keras_covid.inference.stored import IMAGES, load_classifier

log = logging.getLogger(__name__)


def export(run: Path, base: Path) -> Path:
    """Publishes `base/<version>`, with the next free number: whole and checked, or not at all."""
    card = ModelCard.load(run)
    if base.is_file():
        raise UserError(f"{base}: is a file; --out takes a folder")
    classifier = load_classifier(run)
    base.mkdir(parents=True, exist_ok=True)
    # TF Serving picks up any folder with a numeric name, even a half-written one.
    with storage.scratch(base, "export") as partial:
        (partial / EXPORT_EXTRAS).mkdir(parents=True)
        try:
            write_saved_model(classifier, partial)
        except tf.errors.ResourceExhaustedError:
            raise UserError(f"{base}: no space left") from None
        card.save(partial / EXPORT_EXTRAS)
        difference = verify(partial, classifier)
        log.info("TensorFlow's C++ loader runs it, and agrees with Keras to %.0e", difference)
        storage.flush(partial)
        while True:
            version = base / str(max(export_versions(base), default=0) + 1)
            try:
                return partial.rename(version)
            except OSError:
                if not version.exists():  # otherwise another export took this number first
                    raise


def write_saved_model(classifier: keras.Model, folder: Path) -> None:
    # Keras's own `export` stores every weight twice.
    module = tf.Module()
    module.weights = [weight.value for weight in classifier.variables]

    @tf.function(input_signature=[IMAGES], autograph=False)
    def serving_default(images: tf.Tensor) -> dict[str, tf.Tensor]:
        # The server checks no shapes. Colour, or 0..255, would be answered wrongly.
        images = tf.ensure_shape(images, IMAGES.shape)
        in_range = tf.reduce_all((images > -0.01) & (images < 1.01))
        with tf.control_dependencies([tf.Assert(in_range, ["images must be windowed to 0..1"])]):
            return {"probabilities": classifier(tf.identity(images), training=False)}

    tf.saved_model.save(module, str(folder), {"serving_default": serving_default})
