"""How the runs of one recipe hold up in other windows, at another hospital, and on whole scans.

    python -m benchmarks.robustness RUN... --outside FOLDER [--series FOLDER] [--window-slices N]

The runs are seeds or folds on one data set, whose test list is scored.
`--outside` has the class folders `covid` and `non_covid`. `--series` has a folder of DICOM scans
from COVID-CT-MD for each class.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from tabulate import tabulate

import keras_covid
from benchmarks.lungs import P002_INFECTED
from keras_covid.backend import start_tensorflow
from keras_covid.data.config import DataConfig
from keras_covid.evaluation.intervals import Interval, Resampling
from keras_covid.evaluation.metrics import Measures, measure
from keras_covid.evaluation.repeats import over_seeds
from keras_covid.evaluation.stress import WINDOWS
from keras_covid.imaging.scan import Scan
from keras_covid.runs.folders import trained_on

SHOWN = (
    *("balanced_accuracy", "auc", "ece", "unfamiliar"),
    *("coverage", "answered_accuracy", "wrong_and_answered"),
)


def shown(interval: Interval) -> str:
    return "{value:.3f} ({low:.3f} to {high:.3f})".format_map(interval)


def in_round_field(scan: Scan) -> Scan:
    y, x = (np.linspace(-1, 1, side) for side in scan.pixels.shape[1:])
    return replace(scan, pixels=np.where(np.hypot(y[:, None], x) > 1, -1024, scan.pixels))


def print_series(model: keras_covid.Model, scans: list[Scan]) -> None:
    for whole in scans:
        scan = Path(whole.name)
        (record,) = model.predict(whole, slices=scan.name == "P002")
        (rounded,) = model.predict(in_round_field(whole), slices=False)
        verdict = {name: round(value, 2) for name, value in record["probabilities"].items()}
        print(f"  {scan.parent.name}/{scan.name}", verdict, record["status"], record.get("reason"))
        moved = max(
            abs(p - rounded["probabilities"][n]) for n, p in record["probabilities"].items()
        )
        print(f"    in a round field of view: {rounded['label']}, moved by at most {moved:.2f}")
        if scan.name == "P002":
            lung = [each for each in record["slices"] if each["lung"]]
            infected = [each["index"] + 1 in P002_INFECTED for each in lung]
            ill = [1 - each["probabilities"]["normal"] for each in lung]
            print(f"    AUC for infected slices: {roc_auc_score(infected, ill):.2f} of {len(lung)}")


def of_the_ill(measures: Measures, healthy: int | None) -> Measures:
    ill = measures.scored.of_rows(measures.scored.labels != healthy)
    return measure(ill, Resampling(ill.patients, ill.labels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--outside", required=True)
    parser.add_argument("--series", type=Path)
    parser.add_argument("--window-slices", type=int, default=10_000, metavar="N")
    options = parser.parse_args()
    start_tensorflow()
    from keras_covid.evaluation.assessment import assess
    from keras_covid.evaluation.class_map import map_classes
    from keras_covid.evaluation.held_out import hold_out
    from keras_covid.evaluation.scorers import Scorers
    from keras_covid.evaluation.slices import Slices

    sources = (
        DataConfig(path=each) for each in (trained_on(options.runs[0]).path, options.outside)
    )
    own, outside = (Slices.of(hold_out(data, options.runs)) for data in sources)
    scans, found = (
        keras_covid.read_scans(options.series) if options.series else [],
        defaultdict(list),
    )
    for run in options.runs:
        model, parts = keras_covid.load(run), dict[str, Measures]()
        for name, slices, count in (("test", own, options.window_slices), ("outside", outside, 0)):
            classes = map_classes(slices.held.corpus.classes, model.card.classes, {})
            result = assess(Scorers(slices, model.classifier), classes, WINDOWS, count)
            parts |= {name: result.levels["slice"]} | result.stress
        parts["test, ill slices"] = of_the_ill(parts["test"], model.card.healthy)
        for name, measures in parts.items():
            found[name].append(measures)
            scores = [round(float(measures.overall[key].values[0]), 3) for key in SHOWN]
            print(run.name, name, dict(zip(SHOWN, scores, strict=True)), flush=True)
        print_series(model, scans)
    rows = []
    for name, seeds in found.items():
        mean = over_seeds([each.scored for each in seeds])
        means = (sum(e.overall[key].values[0] for e in seeds) / len(seeds) for key in SHOWN[2:])
        rows.append([name, *(shown(mean.interval(mean.overall[key])) for key in SHOWN[:2]), *means])
    print(tabulate(rows, ["mean of the runs", *SHOWN], floatfmt=".3f"))


if __name__ == "__main__":
    main()
