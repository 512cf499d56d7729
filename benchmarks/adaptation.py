"""What `calibrate` and `train --from` gain from a few labelled slices of another hospital.

    python -m benchmarks.adaptation RUN --outside FOLDER [--slices 30 100]

`--outside` has the class folders `covid` and `non_covid`. All are scored on the slices that the
largest leaves. Without patient IDs, one patient can be on both sides: the scores are optimistic.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate

import keras_covid
from keras_covid.backend import start_tensorflow

SHOWN = ("balanced_accuracy", "auc", "ece", "unfamiliar", "coverage", "answered_accuracy")


def copied(classes: list[list[Path]], part: slice, folder: Path) -> Path:
    for file in (each for own in classes for each in own[part]):
        (folder / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / file.parent.name)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--outside", type=Path, required=True)
    parser.add_argument("--slices", type=int, nargs="+", default=[30, 100])
    options = parser.parse_args()
    start_tensorflow(training=True)  # as `train` does
    rng, model = np.random.default_rng(0), keras_covid.load(options.run)
    classes = [
        sorted(each.iterdir()) for each in sorted(options.outside.iterdir()) if each.is_dir()
    ]
    classes = [[own[index] for index in rng.permutation(len(own))] for own in classes]
    with tempfile.TemporaryDirectory() as name:
        folder, models = Path(name), {"as it was": (model, 0.0)}
        rest = copied(classes, slice(max(options.slices) // 2, None), folder / "rest")
        for count in options.slices:
            local = copied(classes, slice(count // 2), folder / f"local-{count}")
            started = time.monotonic()
            calibrated = model.calibrate(local, folder / f"calibrated-{count}")
            models[f"calibrated on {count}"] = calibrated, (middle := time.monotonic()) - started
            split = {"val_fraction": 0.3, "test_fraction": 0}
            tuned = keras_covid.fit(local, folder / f"tuned-{count}", parent=model, **split)
            models[f"fine-tuned on {count}"] = tuned, time.monotonic() - middle
        # Compared, so that all leave out the slices that any of them recognises.
        first, *others = (each for each, _ in models.values())
        scores = first.evaluate(rest, compare=others, skip_seen=True, stress_slices=0)
    rows = [
        [title, seconds, *(each["slice"][key]["value"] for key in SHOWN)]
        for (title, (_, seconds)), each in zip(
            models.items(), [scores, *scores["comparison"]], strict=True
        )
    ]
    print(
        tabulate(rows, [f"on {scores['slice']['count']} slices", "seconds", *SHOWN], floatfmt=".3f")
    )


if __name__ == "__main__":
    main()
