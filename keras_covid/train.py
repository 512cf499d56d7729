"""Trains a network on labelled chest CT. If it is stopped, the same command resumes it."""

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING

from keras_covid import cli

if TYPE_CHECKING:
    from keras_covid.inference.card import ModelCard
    from keras_covid.training.config import RunConfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", dest="path", metavar="PATH", help="a data set's folder or manifest, or 'phantom'")
    add("--out", required=True, type=Path, metavar="RUN", help="the folder for this run")
    add(
        "--model",
        dest="name",
        help="fcf_res (default), fcf_dense, trans_cnn, or a baseline such as resnet50",
    )
    add("--recipe", choices=("default", "paper"), help="ours (default), or the network's paper's")
    add("--config", type=Path, metavar="F.toml", help="further options; the command line's win")
    add("--weights", metavar="imagenet|none|PATH", help="the CNN's first weights")
    add("--cnn", help="another CNN branch, such as vgg16 or resnet18")
    add("--image-size", type=int, metavar="N", help="default: the paper's")
    add("--epochs", type=int, metavar="N", help="default: by the recipe and the amount of data")
    add("--batch-size", type=int, metavar="N", help="slices in an update, over all devices")
    add("--accumulate", type=int, metavar="N", help="cut each batch into N passes to save memory")
    add("--learning-rate", type=float, metavar="X")
    add("--precision", choices=("auto", "float32", "mixed_bfloat16", "mixed_float16"))
    add("--seed", type=int, metavar="N", help="for weights, order and augmentation; not the split")
    add("--fold", type=int, metavar="K", help="hold out fold K of --folds, counted from 1")
    add("--folds", type=int, metavar="N", help="default: 5")
    add("--healthy-class", metavar="NAME", help="the class without disease, if its name hides that")
    add("--skip-unreadable", action="store_true", default=None, help="train without such files")
    cli.add_reading_options(parser)


def run(options: argparse.Namespace) -> None:
    from keras_covid.backend import start_tensorflow

    started = time.monotonic()
    config = _config(options)
    start_tensorflow(training=True)
    from keras_covid.training.job import train

    print(_summary(train(config, options.out), options.out, time.monotonic() - started))


def _config(options: argparse.Namespace) -> "RunConfig":
    from keras_covid.training.config import RunConfig, read_config_file

    values = read_config_file(options.config) if options.config else {}
    values |= cli.given(options, "recipe", "seed")
    sections = {
        "data": ("path", "fold", "folds", "healthy_class", "skip_unreadable", "hu_offset", "stack"),
        "model": ("name", "weights", "cnn", "image_size"),
        "training": ("epochs", "batch_size", "accumulate", "learning_rate", "precision"),
    }
    for section, names in sections.items():
        values[section] = values.get(section, {}) | cli.given(options, *names)
    return RunConfig.resolve(values, str(options.config or "options"))


def _summary(card: "ModelCard", out: Path, seconds: float) -> str:
    import shlex

    caveat = "" if card.patient_level else " (not patient-level: patient IDs are missing)"
    lines = [
        f"{card.network['name']}: kept epoch {card.epoch}, after {seconds / 60:.1f} min",
        f"Classes: {', '.join(card.classes)}",
        f"Balanced accuracy on validation {card.labels}: "
        f"{card.validation['balanced_accuracy']:.1%}{caveat}",
        *["Synthetic data: this shows only that the plumbing works."] * card.synthetic,
        f"Next: keras-covid export {shlex.quote(str(out))} --out exports/{card.network['name']}",
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    cli.run_module("train")
