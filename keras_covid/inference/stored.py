"""Opens the model in a finished run or in an export."""

import zipfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError

import keras_covid.models.build  # noqa: F401 (registers our layers)
from keras_covid.errors import UserError
from keras_covid.inference.card import EXPORT_EXTRAS, MODEL, ModelCard, find_model
from keras_covid.inference.signatures import signatures
from keras_covid.inference.wire import Arrays, pack


class VersionGoneError(UserError):
    """A server has unloaded the version that was being called."""


class Model(ABC):
    """One version of a model, wherever it runs."""

    card: ModelCard

    @abstractmethod
    def call(self, signature: str, inputs: Arrays) -> Arrays: ...

    def current(self) -> "Model":
        """The version that new scans should go to."""
        return self

    def classify(self, slices: Sequence[np.ndarray], hounsfield: bool) -> np.ndarray:
        return self.call(*pack(slices, hounsfield))["probabilities"]

    def heat_maps(self, slices: Sequence[np.ndarray], hounsfield: bool, target: int) -> Arrays:
        form, inputs = pack(slices, hounsfield)
        targets = np.full(len(slices), target, np.int32)
        return self.call(f"gradcam_{form}", inputs | {"target": targets})


class RunModel(Model):
    def __init__(self, run: Path) -> None:
        self.card = ModelCard.load(run)
        self.classifier = load_classifier(run)
        self.signatures = signatures(self.classifier, self.card)

    def call(self, signature: str, inputs: Arrays) -> Arrays:
        function = self.signatures[signature]
        outputs = function(*(inputs[spec.name] for spec in function.input_signature))
        return {name: value.numpy() for name, value in outputs.items()}


class ExportedModel(Model):
    """Runs the stored graph in a session, as TF Serving does, without rebuilding it in Python."""

    def __init__(self, folder: Path) -> None:
        self.card = ModelCard.load(folder / EXPORT_EXTRAS)
        self.session = tf.compat.v1.Session(graph=tf.Graph())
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


def open_model(path: Path) -> Model:
    """A run, an export, or the newest version under an export's base path."""
    folder, _ = find_model(path)
    return ExportedModel(folder) if (folder / EXPORT_EXTRAS).is_dir() else RunModel(folder)


def load_classifier(run: Path) -> keras.Model:
    try:
        return keras.saving.load_model(run / MODEL, compile=False)
    except (ValueError, zipfile.BadZipFile) as error:
        raise UserError(f"{run / MODEL}: missing or damaged") from error
