"""How long each command takes on generated phantoms, and on ten times as many.

    python benchmarks/commands.py FOLDER [--slices 300]

The network is small, so that the time is the command's own. FOLDER must be new.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tabulate import tabulate

from keras_covid.data.phantom import write_phantoms

NETWORK = ("--model=resnet10", "--image-size=64", "--weights=none", "--epochs=1")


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


def measure(folder: Path, slices: int) -> dict[str, float]:
    data, run, config = folder / "data", folder / "run", folder / "every_step.toml"
    write_phantoms(data, patients=slices // 30, slices=10)
    os.environ["KERAS_COVID_CACHE"] = str(folder / "cache")
    config.write_text("[training]\ncheckpoint_minutes = 0\n")
    training = ("--data", data, *NETWORK)

    def first_step() -> float:
        shutil.rmtree(out := folder / "stopped", ignore_errors=True)
        first = out / "checkpoints/last.npz"
        return seconds("train", *training, "--out", out, "--config", config, until=first)

    return {
        "--help": seconds("--help"),
        "audit": seconds("audit", "--data", data),
        "train, to its first step": first_step(),
        "the same, with the slices cached": first_step(),
        "train, one epoch": seconds("train", *training, "--out", run),
        "tune, one such trial": seconds("tune", *training, "--out", folder / "tune", "--trials=1"),
        "evaluate": seconds("evaluate", run, "--out", folder / "report"),
        "explain, one slice": seconds(
            "explain", run, min(data.rglob("4.png")), "--out", folder / "maps"
        ),
        "export --int8": seconds("export", run, "--out", folder / "export", "--int8"),
        "predict, every slice": seconds("predict", folder / "export", data, "--json"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--slices", type=int, default=300)
    options = parser.parse_args()
    sizes = (options.slices, 10 * options.slices)
    small, large = (measure(options.folder / str(size), size) for size in sizes)
    rows = [(name, small[name], large[name]) for name in small]
    print(tabulate(rows, ["seconds", *(f"{size} slices" for size in sizes)], "github", ".2f"))


if __name__ == "__main__":
    main()
