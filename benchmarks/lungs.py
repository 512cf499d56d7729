"""The shipped lung finder on data that it was not trained on.

    python -m benchmarks.lungs --masks MASKS --hold-out NAME... --series SCANS \
        --lung-pictures FOLDER... --not-chests FOLDER...

`--masks` and `--hold-out` are as for `train-finder`. `--series` holds COVID-CT-MD's scans.
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from tabulate import tabulate

from keras_covid.imaging.reader import each_scan
from keras_covid.imaging.scan import LeftOut, Scan
from keras_covid.lungs.coverage import missing_lung
from keras_covid.lungs.finder import LungFinder, open_finder
from keras_covid.training.finder.examples import Series, is_within, read_masks
from keras_covid.training.finder.scores import dice_scores

P002_INFECTED = (*range(25, 49), *range(67, 111))  # its makers' labels, counted from 1


def outcomes(finder: LungFinder, scans: Iterable[Scan | LeftOut]) -> dict[str, int]:
    found = map(finder.screen, scans)
    return dict(Counter(e.reason[:24] if isinstance(e, LeftOut) else "answered" for e in found))


def alone(planes: Iterable[np.ndarray]) -> Iterable[Scan]:
    return (Scan("", plane[None], False, ("",)) for plane in planes)


def print_held_out(finder: LungFinder, held: list[Series]) -> None:
    rows = [dice_scores(each, finder) for each in held]
    means = {kind: np.mean([row[kind] for row in rows]) for kind in ("lung", "lesion")}
    print(tabulate([*rows, {"scan": "mean"} | means], "keys", floatfmt=".3f"))
    pairs = [
        (example, found)
        for scan, examples in (part for each in held for part in each.parts())
        for example, found in zip(examples, finder.find(scan).areas, strict=True)
        if example.given_lung
    ]
    lung = [(example.image, found) for example, found in pairs if example.lung.any()]
    none = [(example.image, found) for example, found in pairs if not example.lung.any()]
    for title, slices in {"with lung": lung, "without lung": none}.items():
        print(f"{len(slices)} slices {title}: lung found in {sum(a > 0 for _, a in slices)}")
        print("  as lone pictures:", outcomes(finder, alone(image for image, _ in slices)))
    print("  upside down, with lung:", outcomes(finder, alone(image[::-1] for image, _ in lung)))


def print_series(finder: LungFinder, folder: str) -> None:
    for scan in each_scan([folder], None, False):
        assert isinstance(scan, Scan), scan
        lungs, name = finder.find(scan), Path(scan.name).name
        found = lungs.summary()
        print(name, f"{found['involvement']:.2%} of {found['volume_ml']} mL", missing_lung(lungs))
        if name == "P002":
            infected = np.isin(lungs.slices + 1, P002_INFECTED)
            area = roc_auc_score(infected, lungs.lesion_areas[lungs.slices])
            print(f"  AUC of lesion area over {len(infected)} slices with lung: {area:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--masks", type=Path)
    add("--series")
    add("--finder")
    for name in ("--hold-out", "--lung-pictures", "--not-chests"):
        add(name, nargs="+", default=[])
    options = parser.parse_args()
    finder = open_finder(options.finder)
    if options.masks:
        every = read_masks(options.masks)
        print_held_out(finder, [each for each in every if is_within(each.name, options.hold_out)])
    if options.series:
        print_series(finder, options.series)
    for folder in (*options.lung_pictures, *options.not_chests):
        # In grey, so that it is the network that must refuse a photograph.
        scans = (e for e in each_scan([folder], None, False) if isinstance(e, Scan))
        print(folder, outcomes(finder, (replace(each, colour=False) for each in scans)))


if __name__ == "__main__":
    main()
