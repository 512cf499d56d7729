"""Opens a model, wherever it is."""

import os
from pathlib import Path
from typing import Any

from keras_covid.errors import UserError
from keras_covid.inference.card import EXPORT_EXTRAS, find_model, is_address
from keras_covid.inference.fast_card import has_fast_model
from keras_covid.inference.model import Model
from keras_covid.inference.predictor import Predictor


def load(model: str | os.PathLike[str], **connection: Any) -> Predictor:
    """A run, an export, the newest export under a base path, or `grpc://host:port/name`.

    A server's address may come with `timeout`, `ca_cert`, `client_cert` and `client_key`.
    """
    if is_address(model := os.fspath(model)):
        from keras_covid.deploy.client import Connection, ConnectionOptions

        return Predictor(Connection(model, ConnectionOptions(**connection)).resolve())
    if connection:
        raise UserError(f"{model}: is no grpc:// address, so it takes no {', '.join(connection)}")
    return Predictor(open_model(Path(model)))


def open_model(path: Path) -> Model:
    """Each kind is imported on its own, since the fast one needs no TensorFlow."""
    folder, _ = find_model(path)
    if has_fast_model(folder):
        from keras_covid.inference.fast import FastModel

        return FastModel(folder)
    from keras_covid.inference.stored import ExportedModel, RunModel

    return ExportedModel(folder) if (folder / EXPORT_EXTRAS).is_dir() else RunModel(folder)
