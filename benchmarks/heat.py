"""How much of a model's Grad-CAM heat falls in the lungs, and on lesions.

    python -m benchmarks.heat MODEL --masks MASKS --hold-out NAME... [--slices 40]

`--masks` and `--hold-out` are as for `train-finder`: scans that the lung finder was not trained on.
"""

import argparse
from pathlib import Path

import numpy as np
from tabulate import tabulate

from keras_covid.backend import start_tensorflow
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.opening import open_classifier
from keras_covid.saliency.overlay import placed
from keras_covid.training.finder.examples import is_within, read_masks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--masks", type=Path, required=True)
    parser.add_argument("--hold-out", nargs="+", required=True)
    parser.add_argument("--slices", type=int, default=40)
    options = parser.parse_args()
    start_tensorflow()
    classifier = open_classifier(options.model)
    held = (each for each in read_masks(options.masks) if is_within(each.name, options.hold_out))
    ill = [e for each in held for e in each.examples if e.given_lung and (e.lesion == 1).any()]
    shares = []
    for index in np.linspace(0, len(ill) - 1, options.slices).astype(int):
        example, one = ill[index], Slice(ill[index].image, hounsfield=False)
        diseases = classifier.classify([one])[0]
        diseases[classifier.card.healthy or 0] *= classifier.card.healthy is None
        heat, box = classifier.gradcam(one, int(diseases.argmax()))
        maps = [placed(each, box, one.pixels.shape) for each in (heat, np.ones_like(heat))]
        masks = example.lung == 1, example.lesion == 1
        shares.append(
            [[each[mask].sum() / max(each.sum(), 1e-9) for mask in masks] for each in maps]
        )
    rows = zip(("Grad-CAM", "even heat over the crop"), np.mean(shares, axis=0), strict=True)
    print(
        tabulate(
            [[name, *own] for name, own in rows], ["", "in the lungs", "on lesions"], floatfmt=".3f"
        )
    )


if __name__ == "__main__":
    main()
