"""Opens a model, wherever it is."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from keras_covid.errors import UserError
from keras_covid.runs.card import EXPORT_EXTRAS
from keras_covid.runs.folders import find_model
from keras_covid.runs.openvino_card import OPENVINO, usable_openvino_card
from keras_covid.runtimes.classifier import Classifier


def open_classifier(
    model: str | os.PathLike[str],
    start_tensorflow: Callable[[], None] = lambda: None,
    convert: bool = False,
    **connection: Any,
) -> Classifier:
    """A run, an export, the newest export under a base path, or `grpc://host:port/name`.

    Each runtime is imported when it is needed. `start_tensorflow` is called first, unless it
    is OpenVINO, and only once the folder has been checked. `convert` is for short-lived
    processes: it keeps a run or a plain export in the cache, in a form that starts quickly.
    """
    if "://" in (model := os.fspath(model)):
        start_tensorflow()
        from keras_covid.runtimes.remote import Connection, ConnectionOptions

        return Connection(model, ConnectionOptions(**connection)).resolve()
    if connection:
        raise UserError(f"{model}: is no grpc:// address, so it takes no {', '.join(connection)}")
    folder, card = find_model(Path(model))
    in_tensorflow = partial(_in_tensorflow, folder, start_tensorflow)
    if openvino := usable_openvino_card(folder):
        from keras_covid.runtimes.openvino import Graphs, OpenVINOClassifier

        graphs = Graphs(folder / OPENVINO, openvino.preprocess)
        return OpenVINOClassifier(card, graphs, openvino.runtime, partial(in_tensorflow, False))
    if convert:
        from keras_covid.runtimes.converted import converted

        return converted(folder, card, in_tensorflow)
    return in_tensorflow()


def _in_tensorflow(
    folder: Path, start_tensorflow: Callable[[], None], optimise: bool = True
) -> Classifier:
    start_tensorflow()
    if (folder / EXPORT_EXTRAS).is_dir():
        from keras_covid.runtimes.saved_model import SavedModelClassifier

        return SavedModelClassifier(folder, optimise)
    from keras_covid.runtimes.keras import KerasClassifier

    return KerasClassifier(folder)
