"""Times us and PyTorch by turns, and prints the ratios.

    make bench BENCH="--series DICOM_FOLDER --data FEW_SLICES"

Our models are trained for an epoch on `--data`, or else on phantoms, and exported into `--out`.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from benchmarks.speed.contender import Contender
from keras_covid.data.phantom import write_phantoms
from keras_covid.runs.card import CARD

GROUPS = (
    "fcf_res",
    "trans_cnn",
    "scan",
    "command",
    "serve",
    "masks",
    "train_fcf_res",
    "train_trans_cnn",
)
TRAINING_BATCH = 8


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.rows: list[list[str]] = []
        products = self.pytorch("peak")
        self.peak = max(products.rate(2) for _ in range(3))
        products.close()

    def ours(self, *entry: object) -> Contender:
        return Contender([sys.executable, "-m", "benchmarks.speed.our_side", *entry])

    def pytorch(self, *entry: object) -> Contender:
        return Contender([self.options.pytorch, "-m", "benchmarks.speed.pytorch_side", *entry])

    def run(self, name: str) -> Path:
        out, data = self.options.out, self.options.data
        run, weights = out / "runs" / name, "imagenet" if data and name != "trans_cnn" else "none"
        if not data and not (data := out / "phantoms").exists():
            write_phantoms(data, patients=4, slices=2, size=256)
        if not (run / CARD).exists():
            kind = ["--teacher", self.run("fcf_res")] if name == "student" else ["--model", name]
            _run("train", "--data", data, "--out", run, *kind, "--weights", weights, "--epochs=1")
        return run

    def export(self, name: str, int8: bool = True) -> Path:
        base = self.options.out / "exports" / (name if int8 else f"{name}_plain")
        if not (base / "1").exists():
            _run("export", self.run(name), "--out", base, *["--int8"] * int8)
        return base

    def forms(self) -> dict[str, Path]:
        plain = self.export("fcf_res", int8=False)
        return {"int8": self.export("fcf_res"), "plain export": plain, "run": self.run("fcf_res")}

    def predicting(self, name: str) -> Contender:
        return self.ours("predict", self.export(name), self.options.series or "")

    def compare(self, pairs: dict[str, tuple[Contender, Contender]], unit: str = "slices") -> None:
        everyone = list(dict.fromkeys(each for pair in pairs.values() for each in pair))
        rounds = [[each.rate(4) for each in everyone] for _ in range(self.options.rounds)]
        rates = dict(zip(everyone, np.transpose(rounds), strict=True))
        for title, (ours, theirs) in pairs.items():
            if len({each.facts.get("parameters") for each in (ours, theirs)} - {None}) > 1:
                raise SystemExit(f"{title}: the networks differ: {ours.facts}, {theirs.facts}")
            ratios = rates[ours] / rates[theirs]
            medians = [float(np.median(rates[each])) for each in (ours, theirs)]
            flops = None if "student" in title else theirs.facts.get("flops")
            row = [
                title,
                *(_cell(*each, unit) for each in zip(medians, (ours, theirs), strict=True)),
                f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})",
                " and ".join(f"{each * flops / self.peak:.0%}" for each in medians)
                if flops
                else "",
            ]
            print(*row, sep=" | ", file=sys.stderr)
            self.rows.append(row)
        for each in everyone:
            each.close()

    def measure(self, group: str) -> None:
        series = self.options.series
        if group == "fcf_res":
            ours, theirs = self.predicting(group), self.pytorch("predict", group)
            student = self.predicting("student")
            self.compare(
                {
                    "predict, FCF-Res 256": (ours, theirs),
                    "against PyTorch's network in our runtime": (
                        ours,
                        self.pytorch("exported", group),
                    ),
                    "its student, against PyTorch's FCF-Res": (student, theirs),
                }
            )
        elif group == "trans_cnn":
            pair = self.predicting(group), self.pytorch("predict", group)
            self.compare({"predict, Trans-CNN 224": pair})
        elif group in ("scan", "command"):
            title = f"DICOM folder, {'warm' if group == 'scan' else 'cold command'}"
            weights = [self.options.out / "fcf_res.pt"] * (group == "command")
            forms, theirs = self.forms(), self.pytorch(group, series, *weights)
            pairs = {
                f"{title}, {n}": (self.ours(group, e, series), theirs) for n, e in forms.items()
            }
            self.compare(pairs, "scans")
        elif group == "masks":
            theirs = self.pytorch(group, series)
            pairs = {
                "DICOM folder to masks, warm": (self.ours(group, series), theirs),
                "`segment`, cold, with all of its files": (self.ours("segment", series), theirs),
            }
            self.compare(pairs, "scans")
        elif group == "serve":
            base = self.export("fcf_res")
            pair = self.ours("served", base), self.ours("in_process", base)
            self.compare({"`serve`, 8 clients": pair})
        else:
            entry = ("train", group.removeprefix("train_"), TRAINING_BATCH)
            self.compare({f"training step, {entry[1]}": (self.ours(*entry), self.pytorch(*entry))})


def _cell(rate: float, contender: Contender, unit: str) -> str:
    figure = f"{1 / rate:.1f} s" if unit == "scans" else f"{rate:.3g}/s"
    return f"{figure} ({contender.facts['setting']})"


def _run(*arguments: Any) -> None:
    line = [sys.executable, "-m", "keras_covid", *map(str, arguments)]
    subprocess.run(line, check=True, stdout=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--pytorch", required=True, help="a Python with requirements-pytorch.txt")
    add("--series", type=Path, help="a folder with one DICOM series, for the rows on scans")
    add("--data", type=Path, help="a few hundred labelled slices, for the timed models")
    add("--out", type=Path, default=Path("runs/bench"))
    add("--only", nargs="+", choices=GROUPS, default=GROUPS)
    add("--rounds", type=int, default=3)
    add("--keep-exports", action="store_true", help="reuse those of the last run")
    options = parser.parse_args()
    for name in () if options.keep_exports else ("runs", "exports"):
        shutil.rmtree(options.out / name, ignore_errors=True)
    options.out.mkdir(parents=True, exist_ok=True)
    bench = Bench(options)
    for group in options.only:
        if options.series or group not in ("scan", "command", "masks"):
            bench.measure(group)
    header = ["work", "ours", "the other", "ratio (range)", "shares of the peak"]
    print(tabulate(bench.rows, header, "github"))
    print(f"\nPeak: {bench.peak / 1e9:.0f} GFLOP/s")


if __name__ == "__main__":
    main()
