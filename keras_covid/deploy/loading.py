"""Opens a model, wherever it is."""

import os
from pathlib import Path
from typing import Any

from keras_covid.errors import UserError
from keras_covid.inference.card import is_address
from keras_covid.inference.predictor import Predictor
from keras_covid.inference.stored import open_model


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
