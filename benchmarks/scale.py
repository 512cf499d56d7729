"""Peak memory and input wait of `train` on a large COVIDx-style data set of phantoms.

    python benchmarks/scale.py FOLDER 20000 200000

The files are small and the network is tiny, which is the hardest case for the input pipeline.
"""

import argparse
import csv
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from keras_covid.data.dataset import COVIDX_CLASSES
from keras_covid.data.phantom import phantom_scan
from keras_covid.layers.window import lung_window

SLICES_PER_PATIENT = 50
CONFIG = """
[model]
name = "transformer"
image_size = 64
num_layers = 1

[training]
epochs = 1
batch_size = 128
"""


def write_data(folder: Path, count: int) -> None:
    """Heavy noise makes each slice unlike the others, so that none is taken for a copy."""
    rng = np.random.default_rng(0)
    bodies = [phantom_scan(label, 0, 1, size=64)[0][0] for label in COVIDX_CLASSES]
    (folder / "images").mkdir(parents=True)
    lines = []
    for index in range(count):
        patient = index // SLICES_PER_PATIENT
        name = f"CP_{patient}_1_{index}.png"
        image = lung_window(bodies[patient % 3] + rng.normal(0, 250, (64, 64)))
        Image.fromarray((255 * image).astype(np.uint8)).save(folder / "images" / name)
        lines.append(f"{name} {patient % 3} 0 0 64 64\n")
    (folder / "train_COVIDx_CT.txt").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder to work in")
    parser.add_argument("counts", type=int, nargs="+")
    options = parser.parse_args()
    options.folder.mkdir(parents=True)
    config = options.folder / "config.toml"
    config.write_text(CONFIG)
    os.environ["KERAS_COVID_CACHE"] = str(options.folder / "cache")
    for count in options.counts:
        data, run = options.folder / f"data-{count}", options.folder / f"run-{count}"
        write_data(data, count)
        started = time.monotonic()
        command = ["keras_covid.train", f"--data={data}", f"--config={config}", f"--out={run}"]
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", *command]).pid, 0)
        if status:
            sys.exit("train failed")
        (row,) = csv.DictReader((run / "history.csv").read_text().splitlines())
        waiting = float(row["input_seconds"]) / float(row["step_seconds"])
        print(
            f"{count} slices: {time.monotonic() - started:.0f} s, peak memory "
            f"{usage.ru_maxrss / 1024:.0f} MiB, {waiting:.1%} of a step spent waiting for input"
        )


if __name__ == "__main__":
    main()
