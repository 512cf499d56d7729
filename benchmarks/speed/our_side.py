"""Our entries, through the paths that users take."""

import atexit
import csv
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import ndimage

import keras_covid
from benchmarks.speed.contender import Entry, compete
from keras_covid.backend import start_tensorflow
from keras_covid.data.phantom import phantom_scan
from keras_covid.imaging.scan import Scan
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.signatures import pack

CLIENTS = 8


def _lung_slices(count: int, size: int) -> np.ndarray:
    return np.concatenate([phantom_scan("covid", seed, 1, size)[0] for seed in range(count)])


def predict(export: str, series: str) -> Entry:
    """With the window, crop, lung and chest checks and record, which PyTorch is spared."""
    predictor = keras_covid.load(export)
    pixels = _lung_slices(32, size := predictor.card.network["image_size"])
    if series:  # from its middle, at the size that PyTorch is given
        whole = keras_covid.read_scans(series)[0].pixels
        places = np.linspace(0.2, 0.8, 32) * len(whole)
        pixels = ndimage.zoom(whole[places.astype(int)], (1, *(size / e for e in whole.shape[1:])))
    scan = Scan("slices", pixels, True, ("",) * len(pixels))

    def work() -> int:
        return sum(each["lung"] for each in predictor.predict(scan)[0]["slices"])

    return Entry(work, {"setting": predictor.classifier.runtime})


def train(name: str, batch: str) -> Entry:
    """The default recipe, but with no frozen stage or lesion map, as PyTorch's network has none."""
    start_tensorflow(training=True)
    import tensorflow as tf

    from keras_covid.training.config import RunConfig
    from keras_covid.training.job import new_network
    from keras_covid.training.trainer import Trainer

    model = {"name": name, "weights": "none", "num_classes": 3, "lungs": False}
    config = RunConfig.resolve({"data": {"path": "phantom"}, "model": model})
    network = new_network(config)
    trainer = Trainer(network, config, tf.distribute.get_strategy())
    images = tf.random.stateless_uniform((int(batch), *network.input.shape[1:]), (0, 0))
    labels = tf.range(int(batch)) % 3

    def work() -> int:
        trainer.update([(images, labels)], 1e-5, 1)
        return len(images)

    parameters = sum(int(np.prod(each.shape)) for each in network.trainable_variables)
    return Entry(work, {"setting": network.dtype_policy.name, "parameters": parameters})


def scan(export: str, folder: str) -> Entry:
    predictor = keras_covid.load(export)
    return Entry(
        lambda: _one_result(predictor.predict(folder, slices=False)),
        {"setting": predictor.classifier.runtime},
    )


def command(export: str, folder: str) -> Entry:
    line = [sys.executable, "-m", "keras_covid.predict", export, folder, "--csv"]

    def work() -> int:
        return _one_result(
            list(csv.DictReader(subprocess.check_output(line, text=True).splitlines()))
        )

    return Entry(work, {"setting": "`predict`"})


def masks(folder: str) -> Entry:
    def work() -> int:
        lungs = keras_covid.find_lungs(keras_covid.read_scans(folder)[0])
        return int(lungs.lung.shape == lungs.lesion.shape)

    return Entry(work, {"setting": "`find_lungs`"})


def segment(folder: str) -> Entry:
    def work() -> int:
        with tempfile.TemporaryDirectory() as out:
            subprocess.check_output(
                [sys.executable, "-m", "keras_covid.segment", folder, "--out", out]
            )
        return 1

    return Entry(work, {"setting": "`segment`"})


def _one_result(records: list[dict]) -> int:
    if len(records) != 1 or not records[0].get("label"):
        raise SystemExit("--series must hold one scan of a chest")
    return 1


def in_process(export: str) -> Entry:
    model = keras_covid.load(export).classifier
    slices = [Slice(each, hounsfield=True) for each in _lung_slices(32, 512)]
    return Entry(lambda: len(model.classify(slices)), {"setting": "in process"})


def served(export: str) -> Entry:
    """Each client sends one 512 px slice at a time, from the server's own cores."""
    start_tensorflow()
    import grpc
    from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

    from keras_covid.runtimes.protos import DEFAULT_NAME, predict_request

    line = [sys.executable, "-m", "keras_covid.serve", export, "--port=0", "--rest-port=0"]
    server = subprocess.Popen(line, stdout=subprocess.PIPE, text=True)
    atexit.register(server.terminate)
    assert server.stdout
    stub = PredictionServiceStub(grpc.insecure_channel(server.stdout.readline().split("/")[2]))
    requests = [
        predict_request(DEFAULT_NAME, *pack([Slice(each, True)])) for each in _lung_slices(64, 512)
    ]
    clients = ThreadPoolExecutor(CLIENTS)
    return Entry(lambda: len(list(clients.map(stub.Predict, requests))), {"setting": "gRPC"})


if __name__ == "__main__":
    entries = (predict, train, scan, command, masks, segment, in_process, served)
    compete({each.__name__: each for each in entries})
