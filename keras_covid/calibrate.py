"""Makes a copy of a model whose temperature, thresholds and familiarity fit local patients."""

import argparse
from pathlib import Path
from typing import Any

from keras_covid import cli
from keras_covid.options import DATA, add_data_options, given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a run, a cross-validation or an export")
    add("--data", dest="path", required=True, metavar="PATH", help="labelled local patients")
    add("--out", required=True, type=Path, metavar="NEW", help="a new folder for the model")
    add(
        "--sensitivity",
        type=float,
        metavar="X",
        help="of the operating points; default: the model's",
    )
    switch: Any = {"action": "store_true", "default": None}
    add(
        "--skip-seen",
        **switch,
        help="leave out patients that it was trained on, instead of refusing",
    )
    add("--unrelated-ids", **switch, help="patient IDs shared with training are other people's")
    add_data_options(parser, "what a class of the data means, as in other=normal+pneumonia")


def run(options: argparse.Namespace) -> None:
    from keras_covid.backend import start_tensorflow
    from keras_covid.runtimes.opening import open_classifier

    classifier = open_classifier(options.model, start_tensorflow)
    start_tensorflow()  # the new model is stored by Keras
    from keras_covid.studies.recalibration import OWN_OPTIONS, calibrate

    own = given(options, *OWN_OPTIONS, *DATA)
    old, new = classifier.card, calibrate(classifier, own, options.out)
    print(f"Balanced accuracy on these {new.labels}: {new.validation['balanced_accuracy']:.1%}")
    print(f"Temperature: {new.temperature:.2f} (was {old.temperature:.2f})")
    least = (each.thresholds.min_confidence for each in (new, old))
    print("Abstains under: {:.2f} (was {:.2f})".format(*least))
    print(f"Model: {options.out}")


if __name__ == "__main__":
    cli.run_module("calibrate")
