"""How long each command takes on generated phantoms, and on ten times as many.

    python benchmarks/commands.py FOLDER [--slices 120] [--image-size 64]

The network is `fcf_res`. FOLDER must be new.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import nibabel
import numpy as np
from tabulate import tabulate

from keras_covid.data.phantom import phantom_scan, write_phantoms


def start(*arguments: object) -> subprocess.Popen:
    line = [sys.executable, "-m", "keras_covid", *map(str, arguments)]
    return subprocess.Popen(line, stdout=subprocess.DEVNULL)


def seconds(*arguments: object, until: Path | None = None) -> float:
    """To the command's end, or until it has written a file."""
    started, process = time.perf_counter(), start(*arguments)
    while process.poll() is None and not (until and until.exists()):
        time.sleep(0.01)
    taken = time.perf_counter() - started
    if process.returncode:
        raise SystemExit(f"{arguments[0]} failed")
    process.kill()
    process.wait()
    return taken


def write_inputs(folder: Path, slices: int) -> tuple[Path, Path, Path]:
    """A data set, another of other patients, and one scan, each with that many slices."""
    data, other, scan = folder / "data", folder / "other", folder / "scan.nii"
    write_phantoms(data, patients=2 * (slices // 30), slices=10)
    for label in list(data.iterdir()):
        (other / label.name).mkdir(parents=True)
        for patient in sorted(label.iterdir())[::2]:
            patient.rename(other / label.name / patient.name)
    pixels = phantom_scan("covid", 0, slices, 256)[0]
    nibabel.save(nibabel.Nifti1Image(pixels.T, np.diag([-1, -1, -1, 1.0])), scan)
    return data, other, scan


def measure(folder: Path, slices: int, size: int) -> dict[str, float]:
    data, other, scan = write_inputs(folder, slices)
    run, export, config = folder / "run", folder / "export", folder / "every_step.toml"
    os.environ["KERAS_COVID_CACHE"] = str(folder / "cache")
    config.write_text("[training]\ncheckpoint_minutes = 0\n")
    training = ("--data", data, f"--image-size={size}", "--epochs=1")
    stopped = ("--out", folder / "stopped", "--config", config)
    first = folder / "stopped/checkpoints/last.npz"
    taken = {
        "--help": seconds("--help"),
        "audit": seconds("audit", "--data", data),
        "train, to its first step": seconds("train", *training, *stopped, until=first),
    }
    commands = {
        "train, one epoch, from the cache": ("train", *training, "--out", run),
        "tune, one such trial": ("tune", *training, "--trials=1", "--out", folder / "tune"),
        "crossval, two folds": ("crossval", *training, "--folds=2", "--out", folder / "folds"),
        "evaluate": ("evaluate", run, "--out", folder / "report"),
        "calibrate": ("calibrate", run, "--data", other, "--out", folder / "calibrated"),
        "export --int8": ("export", run, "--out", export, "--int8"),
        "predict, the scan, from that export": ("predict", export, scan),
        "predict, the scan, from the run at its first use": ("predict", run, scan),
        "predict, the scan, from the run again": ("predict", run, scan),
        "explain, the scan": ("explain", export, scan, "--out", folder / "maps"),
        "segment, the scan": ("segment", scan, "--out", folder / "masks"),
    }
    for name, line in commands.items():
        taken[name] = seconds(*line)
        print(f"{slices} slices, {name}: {taken[name]:.1f} s", file=sys.stderr)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--slices", type=int, default=120)
    parser.add_argument("--image-size", type=int, default=64)
    options = parser.parse_args()
    sizes = (options.slices, 10 * options.slices)
    small, large = (measure(options.folder / str(size), size, options.image_size) for size in sizes)
    rows = [(name, small[name], large[name]) for name in small]
    print(tabulate(rows, ["seconds", *(f"{size} slices" for size in sizes)], "github", ".2f"))


if __name__ == "__main__":
    main()
