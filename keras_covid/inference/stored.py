"""The model in a finished run or in an export, under TensorFlow."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError

import keras_covid.models.build  # noqa: F401 (registers our layers)
from keras_covid.errors import UserError
from keras_covid.inference.card import EXPORT_EXTRAS, MODEL, ModelCard
from keras_covid.inference.model import Model, Slice
from keras_covid.inference.preprocess import lung_shares, slice_anatomy
from keras_covid.inference.signatures import RUNTIME, signatures
from keras_covid.inference.wire import Arrays, pack

BATCH = 16
BATCH_PIXELS = BATCH * 768 * 768


class SignatureModel(Model):
    """Screens scans with TensorFlow, and classifies through the signatures."""

    runtime = RUNTIME

    def survey(self, pixels: np.ndarray, hounsfield: bool) -> tuple[list[Slice], np.ndarray]:
        shares = lung_shares(pixels, hounsfield, self.card.network["image_size"])
        return [Slice(plane, hounsfield) for plane in pixels], shares

    def anatomy(self, image: np.ndarray) -> Sequence[np.ndarray]:
        return slice_anatomy(image)

    def classify(self, slices: Sequence[Slice]) -> np.ndarray:
        rows = np.empty((len(slices), len(self.card.classes)), np.float32)
        for hounsfield in (False, True):
            alike = [index for index, each in enumerate(slices) if each.hounsfield == hounsfield]
            largest = max((slices[index].pixels.size for index in alike), default=1)
            step = min(BATCH, max(1, BATCH_PIXELS // largest))
            for first in range(0, len(alike), step):
                batch = alike[first : first + step]
                request = pack([slices[index].pixels for index in batch], hounsfield)
                rows[batch] = self.call(*request)["probabilities"]
        return rows


class RunModel(SignatureModel):
    def __init__(self, run: Path) -> None:
        self.card = ModelCard.load(run)
        self.classifier = load_classifier(run)
        self.signatures = signatures(self.classifier, self.card)

    def call(self, signature: str, inputs: Arrays) -> Arrays:
        function = self.signatures[signature]
        outputs = function(*(inputs[spec.name] for spec in function.input_signature))
        return {name: value.numpy() for name, value in outputs.items()}


class ExportedModel(SignatureModel):
    """Runs the stored graph in a session, as TF Serving does, without rebuilding it in Python."""

    def __init__(self, folder: Path, optimise: bool = True) -> None:
        """Optimising takes seconds for each signature, which one call does not earn back."""
        self.card = ModelCard.load(folder / EXPORT_EXTRAS)
        options = tf.compat.v1.ConfigProto()
        options.graph_options.rewrite_options.disable_meta_optimizer = not optimise
        self.session = tf.compat.v1.Session(graph=tf.Graph(), config=options)
        try:
            stored = tf.compat.v1.saved_model.load(self.session, ["serve"], str(folder))
        except (OSError, ValueError, RuntimeError, DecodeError, tf.errors.OpError) as error:
            raise UserError(f"{folder}: not a whole SavedModel") from error
        self.signatures = {
            name: ports for name, ports in stored.signature_def.items() if not name.startswith("__")
        }

    def call(self, signature: str, inputs: Arrays) -> Arrays:
        ports = self.signatures[signature]
        return self.session.run(
            {name: port.name for name, port in ports.outputs.items()},
            {port.name: inputs[name] for name, port in ports.inputs.items()},
        )


def load_classifier(run: Path) -> keras.Model:
    try:
        return keras.saving.load_model(run / MODEL, compile=False)
    except (ValueError, zipfile.BadZipFile) as error:
        raise UserError(f"{run / MODEL}: missing or damaged") from error
