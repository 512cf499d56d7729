"""Runs and plain exports as OpenVINO graphs in the cache, so that they start without TensorFlow."""

import logging
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path

from keras_covid import __version__, storage
from keras_covid.data.cache_folders import CacheFolder, file_state, short_hash, sweep
from keras_covid.errors import ExportError
from keras_covid.models.config import CNNConfig
from keras_covid.runs.card import ModelCard
from keras_covid.runs.folders import MODEL
from keras_covid.runs.openvino_card import FLOAT
from keras_covid.runtimes.classifier import Classifier, Slice
from keras_covid.runtimes.openvino import Graphs, OpenVINOClassifier

log = logging.getLogger(__name__)

GRAPHS, FAILED = "graphs", "failed"


def converted(folder: Path, card: ModelCard, in_tensorflow: Callable[[], Classifier]) -> Classifier:
    """Converts the model at its first use. TensorFlow's answers instead if that cannot be done."""
    in_tensorflow = cache(in_tensorflow)
    if isinstance(card.config, CNNConfig) and not card.config.own_cnn:  # untried in OpenVINO
        return in_tensorflow()
    files = [folder / MODEL, folder / "saved_model.pb", *sorted(folder.glob("variables/*"))]
    key = [__version__, metadata.version("openvino"), card.digest, *map(file_state, files)]
    try:
        kept = CacheFolder(f"model-{short_hash(key)}", str(folder.resolve()))
        if not any((kept.path / name).exists() for name in (GRAPHS, FAILED)):
            _convert(in_tensorflow(), kept.path)
    except OSError as error:  # a prediction needs no cache
        log.warning("Could not keep the model in the cache: %s", error.strerror)
        return in_tensorflow()
    if not (kept.path / GRAPHS).exists():
        return in_tensorflow()
    return OpenVINOClassifier(card, Graphs(kept.path / GRAPHS), FLOAT, in_tensorflow)


def _convert(classifier: Classifier, folder: Path) -> None:
    import tensorflow as tf

    from keras_covid.data.phantom import phantom_slices
    from keras_covid.runtimes.conversion import write_graphs

    if tf.config.get_visible_devices("GPU"):
        return
    assert classifier.local
    log.info("Converting the model for this CPU, once")
    sweep()
    with storage.scratch(folder, GRAPHS) as partial:
        try:
            write_graphs(classifier.local, partial, [Slice(e, True) for e in phantom_slices()])
        except (ExportError, RuntimeError):  # OpenVINO raises the second
            log.warning("OpenVINO cannot run this model, so TensorFlow does")
            (folder / FAILED).touch()
            return
        storage.flush(partial)
        if not (folder / GRAPHS).exists():  # another process may have been quicker
            partial.rename(folder / GRAPHS)
