"""How long `train` takes to the worst-window validation score at which PyTorch's FCF-Res ends.

    python -m benchmarks.time_to_score DATA FOLDER --pytorch PYTHON [--image-size 128]

DATA has labelled slices of three classes, and FOLDER must be new. PyTorch takes as many steps as
the default recipe, on the same patients, cropped to the body. We then train for one epoch, two and
so on, until the score is reached. Both sides start from slices that are already decoded.
"""

import argparse
import math
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import tensorflow as tf
from sklearn.metrics import balanced_accuracy_score

from benchmarks.commands import seconds
from keras_covid.data.layouts import open_dataset
from keras_covid.data.sampling import balanced_weights
from keras_covid.data.split import TRAIN
from keras_covid.evaluation.held_out import hold_out
from keras_covid.evaluation.slices import Slices
from keras_covid.evaluation.stress import changed
from keras_covid.exporting.agreement import EVERY_WINDOW
from keras_covid.runtimes.opening import open_classifier
from keras_covid.runtimes.preprocess import first_crop
from keras_covid.training import job
from keras_covid.training.config import RunConfig, laid_over


def worst(labels: np.ndarray, by_window: list[np.ndarray]) -> float:
    return min(balanced_accuracy_score(labels, each.argmax(axis=1)) for each in by_window)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pytorch", required=True)
    parser.add_argument("--image-size", type=int, default=128)
    options = parser.parse_args()
    folder, size = options.folder, options.image_size
    folder.mkdir(parents=True)
    config = RunConfig.resolve(laid_over({}, {"path": options.data, "image_size": size}))
    data = job.prepared(open_dataset(config.data), config)  # which fills our cache
    training = job.fitted(config, data, tf.distribute.get_strategy()).training
    assert training.epochs
    assert training.batch_size

    def trained(epochs: int) -> tuple[Path, float]:
        run = folder / f"epochs-{epochs}"
        given = ("--data", options.data, "--image-size", size, "--epochs", epochs)
        return run, seconds("train", *given, "--out", run)

    run, taken = trained(1)
    validation = Slices.of(hold_out(config.data, [run], "val"))
    rows, items = np.arange(len(validation.items)), data.items_in(TRAIN)
    own = Slices.of(replace(validation.held, corpus=data.corpus, items=items))
    crop = first_crop(config.model.model_copy(update={"lungs": False}))
    windows = (changed(e, w) for w in EVERY_WINDOW.values() for e in validation.read(rows))
    np.savez(
        folder / "slices.npz",
        training=[crop.one(e.windowed())[0][..., 0] for e in own.read(range(len(items)))],
        validation=[crop.one(each.windowed())[0][..., 0] for each in windows],
        labels=own.labels.astype(np.int64),
        weights=balanced_weights(own.labels, own.patients),
    )
    steps = training.epochs * math.ceil(len(items) / training.batch_size)
    line = [options.pytorch, "-m", "benchmarks.speed.pytorch_training", folder / "slices.npz"]
    theirs = float(subprocess.check_output([*line, str(steps), folder / "logits.npy"]))
    target = worst(validation.labels, np.split(np.load(folder / "logits.npy"), len(EVERY_WINDOW)))
    print(f"PyTorch, {steps} steps: {target:.1%} in {theirs:.0f} s", flush=True)
    for epochs in range(1, training.epochs + 1):
        run, taken = trained(epochs) if epochs > 1 else (run, taken)
        found = validation.score_changed(open_classifier(run), rows, EVERY_WINDOW)
        score = worst(validation.labels, list(found.values()))
        print(f"ours, {epochs} epochs: {score:.1%} in {taken:.0f} s", flush=True)
        if score >= target:
            print(f"ratio: {theirs / taken:.2f}")
            break


if __name__ == "__main__":
    main()
