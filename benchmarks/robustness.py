"""How the runs of one recipe hold up in other windows, at another hospital, and on whole scans.

    python -m benchmarks.robustness RUN... --outside FOLDER [--series FOLDER]

The runs are seeds on one data set, and all of its test slices are scored in each window.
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

from benchmarks.lungs import P002_INFECTED
from keras_covid.backend import start_tensorflow
from keras_covid.data.config import DataConfig
from keras_covid.evaluation.intervals import Interval
from keras_covid.evaluation.repeats import over_seeds
from keras_covid.evaluation.stress import WINDOWS
from keras_covid.imaging.scan import Scan
from keras_covid.runs.folders import trained_on

SHOWN = ("balanced_accuracy", "auc", "confidence", "ece", "coverage", "answered_accuracy")


def shown(interval: Interval) -> str:
    return "{value:.3f} ({low:.3f} to {high:.3f})".format_map(interval)


def in_round_field(scan: Scan) -> Scan:
    y, x = (np.linspace(-1, 1, side) for side in scan.pixels.shape[1:])
    return replace(scan, pixels=np.where(np.hypot(y[:, None], x) > 1, -1024, scan.pixels))


def print_series(run: Path, folder: Path) -> None:
    import keras_covid

    model = keras_covid.load(run)
    for whole in keras_covid.read_scans(folder):
        record, rounded = model.predict(whole, in_round_field(whole))
        scan, lung = Path(record["input"]), [each for each in record["slices"] if each["lung"]]
        verdict = {name: round(value, 2) for name, value in record["probabilities"].items()}
        print(run.name, f"{scan.parent.name}/{scan.name}", record["status"], verdict, flush=True)
        moved = max(
            abs(p - rounded["probabilities"][n]) for n, p in record["probabilities"].items()
        )
        print(f"  a round field of view moves a probability by at most {moved:.2f}")
        if scan.name == "P002":
            infected = [each["index"] + 1 in P002_INFECTED for each in lung]
            ill = [1 - each["probabilities"]["normal"] for each in lung]
            print(f"  AUC for infected slices: {roc_auc_score(infected, ill):.2f} of {len(lung)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--outside", required=True)
    parser.add_argument("--series", type=Path)
    options = parser.parse_args()
    start_tensorflow()
    from keras_covid.evaluation.assessment import assess
    from keras_covid.evaluation.class_map import map_classes
    from keras_covid.evaluation.held_out import hold_out
    from keras_covid.evaluation.slices import Slices
    from keras_covid.runtimes.opening import open_classifier

    sources = (trained_on(options.runs[0]), DataConfig(path=options.outside))
    own, outside = (Slices.of(hold_out(data, options.runs)) for data in sources)
    found = defaultdict(list)
    for run in options.runs:
        classifier = open_classifier(run)
        for slices, count in ((own, len(own.items)), (outside, 0)):
            classes = map_classes(slices.held.corpus.classes, classifier.card.classes, {})
            result = assess(classifier, slices, classes, WINDOWS, count)
            for name, measures in (result.stress or {"outside": result.levels["slice"]}).items():
                found[name].append(measures)
                scores = [round(float(measures.overall[key].values[0]), 3) for key in SHOWN]
                print(run.name, name, dict(zip(SHOWN, scores, strict=True)), flush=True)
        if options.series:
            print_series(run, options.series)
    rows = []
    for name, seeds in found.items():
        mean = over_seeds([each.scored for each in seeds])
        means = (sum(e.overall[key].values[0] for e in seeds) / len(seeds) for key in SHOWN[2:])
        rows.append([name, *(shown(mean.interval(mean.overall[key])) for key in SHOWN[:2]), *means])
    print(tabulate(rows, ["mean of the runs", *SHOWN], floatfmt=".3f"))


if __name__ == "__main__":
    main()
