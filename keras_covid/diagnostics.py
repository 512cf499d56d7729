"""The checks of `check-machine`. Each goes through the code that `train` and `export` use."""

import logging
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_covid.backend import ONEDNN
from keras_covid.data.layouts import open_dataset
from keras_covid.data.phantom import phantom_slices, write_phantoms
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.keras import KerasClassifier
from keras_covid.threads import cores
from keras_covid.training import devices, job
from keras_covid.training.config import RunConfig, laid_over
from keras_covid.training.fit import Fit

OK, SKIPPED, FAILED = "ok", "skipped", "FAILED"
Outcome = tuple[str, str]  # one of those, and what was found
SMALL = {"cnn": "resnet10", "width": 32, "num_layers": 1, "optimizer": "sgd"}
TIMED = {"name": "fcf_res"}
REPLICA_TOLERANCE = 0.02  # of an update's length
PRECISION_TOLERANCE = 0.05  # of the loss
LOSS_SCALE = 128.0
TIMED_SECONDS = 3


def check_machine() -> Iterator[tuple[str, str, str]]:
    """Each check's name and outcome. One that fails stops no other."""
    with tempfile.TemporaryDirectory() as folder, _quiet():
        machine = Machine(Path(folder))
        checks = "devices", "replicas", "precision", "export", "throughput"
        for name in checks:
            try:
                status, detail = getattr(machine, name)()
            except Exception as error:
                status, detail = FAILED, " ".join(str(error).split())[-300:] or repr(error)
            yield name, status, detail
            devices.free_memory()


class Machine:
    def __init__(self, folder: Path) -> None:
        self.folder, self.strategy = folder, devices.default_strategy()
        self.gpus = tf.config.get_visible_devices("GPU")
        self.size = 256 if self.gpus else 128
        write_phantoms(folder / "phantoms", patients=4, slices=2)

    def devices(self) -> Outcome:
        if trouble := devices.cuda_trouble():
            return FAILED, trouble
        details = map(tf.config.experimental.get_device_details, self.gpus)
        names = ", ".join(each.get("device_name", "GPU") for each in details) or f"{cores()} cores"
        versions = f"TensorFlow {tf.__version__}, Keras {keras.__version__}"
        return OK, f"{devices.describe(self.strategy)}: {names}; {versions}"

    def replicas(self) -> Outcome:
        if (replicas := self.strategy.num_replicas_in_sync) == 1:
            return SKIPPED, "there is only one"
        with _exact_float32():
            (_, one), (_, every) = (
                self._update(each, "float32", batch_size=4 * replicas)
                for each in (tf.distribute.get_strategy(), self.strategy)
            )
        difference = np.linalg.norm(every - one) / np.linalg.norm(one)
        detail = f"an update on {replicas} differs from that on one by {difference:.0e} of itself"
        return OK if difference < REPLICA_TOLERANCE else FAILED, detail

    def precision(self) -> Outcome:
        if (precision := devices.precision_for("auto")) == "float32":
            return SKIPPED, "this hardware has no fast half precision, so it trains in float32"
        (exact, _), (loss, moved) = (self._update(self.strategy, e) for e in ("float32", precision))
        learns = np.isfinite(moved).all() and moved.any()
        passed = learns and math.isclose(loss, exact, rel_tol=PRECISION_TOLERANCE)
        detail = f"the loss is {loss:.3f} in {precision}, and {exact:.3f} in float32"
        return (OK, detail) if passed else (FAILED, f"{detail}; train with --precision float32")

    def export(self) -> Outcome:
        run, base = self.folder / "run", self.folder / "export"
        job.train(self._config(**SMALL), run, self.strategy)
        # In a process of its own, since oneDNN, which suits training, may crawl on single images.
        plain = {name: value for name, value in os.environ.items() if name != ONEDNN}
        line = [sys.executable, "-m", "keras_covid.export", str(run), "--out", str(base)]
        with ThreadPoolExecutor(1) as pool:
            exporting = pool.submit(subprocess.run, line, capture_output=True, text=True, env=plain)
            heat, _ = KerasClassifier(run).gradcam(Slice(phantom_slices()[0], True), 0)
        if (done := exporting.result()).returncode:
            return FAILED, done.stderr.strip().rpartition("\n")[2]
        if not np.isfinite(heat).all():
            return FAILED, "a heat map is not finite"
        return OK, "a small FCF-Net trains, draws a heat map, and exports"

    def throughput(self) -> Outcome:
        replicas = self.strategy.num_replicas_in_sync
        fit = self._fit(self.strategy, **TIMED, batch_size=(32 if self.gpus else 8) * replicas)
        batches = (each for epoch in count(1) for each in fit.batches.training(epoch))
        steps = (fit.trainer.update([each], 0, 1) for each in batches)
        reads = (each for epoch in count(1) for each in fit.batches.passes(epoch))
        trained, read = (_rate(each) * fit.batches.pass_size for each in (steps, reads))
        return OK, (
            f"{TIMED['name']} trains on {trained:,.1f} slices a second at {self.size} px; "
            f"the host reads {read:,.0f}"
        )

    def _config(self, **options: Any) -> RunConfig:
        shared = {"path": str(self.folder / "phantoms"), "image_size": self.size, "weights": "none"}
        return RunConfig.resolve(laid_over({}, shared | {"epochs": 1} | options))

    def _fit(self, strategy: tf.distribute.Strategy, **options: Any) -> Fit:
        config = self._config(**options)
        data = job.prepared(open_dataset(config.data), config)
        config = job.fitted(config, data, strategy)
        with strategy.scope():
            network = job.new_network(config)
        return job.new_fit(network, config, data, strategy, None)

    def _update(
        self, strategy: tf.distribute.Strategy, precision: str, **options: Any
    ) -> tuple[float, np.ndarray]:
        """The first batch's loss, and how far it moves the weights."""
        fit = self._fit(strategy, **SMALL, **options, precision=precision)

        def weights() -> np.ndarray:
            return np.concatenate([each.numpy().ravel() for each in fit.trainer.optimizer.weights])

        before, batch = weights(), next(fit.batches.training(1))
        with devices.deterministic():
            loss = fit.trainer.update([batch], 0.1, 1, LOSS_SCALE)["loss"]
        return loss, weights() - before


def _rate(work: Iterator[object]) -> float:
    """Items a second, after a first one that compiles."""
    next(work)
    started, done = time.perf_counter(), 0
    while (seconds := time.perf_counter() - started) < TIMED_SECONDS:
        next(work)
        done += 1
    return done / seconds


@contextmanager
def _exact_float32() -> Iterator[None]:
    """GPUs otherwise multiply with a 10-bit mantissa, which would hide a fault."""
    before = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(before)


@contextmanager
def _quiet() -> Iterator[None]:
    """What training says of the phantoms is no news of the machine."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
