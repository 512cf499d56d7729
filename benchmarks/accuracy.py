"""Balanced slice accuracy of exported SavedModels on a data set's test list.

    python benchmarks/accuracy.py DATA EXPORT... [--windows]

It calls `serving_default` with whole slices, as a client would. `--windows` scores the same
slices again under three other display windows. Intervals resample patients within each class.
"""

import argparse
from collections.abc import Callable

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from keras_covid.backend import start_tensorflow
from keras_covid.data.config import DataConfig
from keras_covid.data.layouts import open_dataset
from keras_covid.layers.window import windowed

WINDOWS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as stored": lambda x: x,
    "narrow": lambda x: np.clip((x - 0.05) / 0.65, 0, 1),
    "wide": lambda x: 0.08 + 0.8 * x,
    "dark": lambda x: x**1.5,
}


def interval(labels: np.ndarray, guesses: np.ndarray, patients: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(0)
    recalls = []
    for label in np.unique(labels):
        own = labels == label
        _, patient = np.unique(patients[own], return_inverse=True)
        right, count = np.bincount(patient, guesses[own] == label), np.bincount(patient)
        drawn = rng.integers(len(count), size=(2000, len(count)))
        recalls.append(right[drawn].sum(axis=1) / count[drawn].sum(axis=1))
    return np.quantile(np.mean(recalls, axis=0), (0.025, 0.975))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("exports", nargs="+", metavar="BASE/VERSION")
    parser.add_argument("--windows", action="store_true")
    options = parser.parse_args()
    start_tensorflow()
    import tensorflow as tf

    dataset = open_dataset(DataConfig(path=options.data))
    items = [item for item in dataset.items if item.split == "test"]
    labels = np.array([dataset.classes.index(item.label) for item in items])
    patients = np.array([item.patient for item in items])
    scans = (item.source.read(dataset.hu_offset) for item in items)
    images = np.stack([windowed(scan.pixels[0], scan.hounsfield) for scan in scans])[..., None]
    for export in options.exports:
        model = tf.saved_model.load(export)
        for name, window in list(WINDOWS.items())[: None if options.windows else 1]:
            batches = np.array_split(window(images), len(images) // 16 + 1)
            answers = (model.signatures["serving_default"](images=batch) for batch in batches)
            guesses = np.concatenate([each["probabilities"] for each in answers]).argmax(axis=1)
            low, high = 100 * interval(labels, guesses, patients)
            score = 100 * balanced_accuracy_score(labels, guesses)
            print(f"{export}  {name}: {score:.1f}% ({low:.1f} to {high:.1f})", flush=True)


if __name__ == "__main__":
    main()
