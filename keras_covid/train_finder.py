"""Trains a lung finder on your own masks, for `--finder`, and prints its Dice on held-out scans."""

import argparse
import shutil
from pathlib import Path
from typing import Any

from keras_covid import cli
from keras_covid.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--masks", required=True, type=Path, metavar="DIR", help="with images/, lung/ and lesion/")
    add("--out", required=True, type=Path, metavar="DIR", help="a new folder for the weights")
    names: Any = {"nargs": "+", "default": [], "metavar": "NAME"}
    add("--hold-out", **names, help="folders or volumes in images/ to score, and not train on")
    add("--unrelated", **names, help="folders in images/ whose slices are not one scan")
    add("--slices", metavar="PATH", help="a data set of labelled slices without masks, as extras")
    add("--negatives", type=Path, metavar="DIR", help="pictures that are not CT, to refuse")
    add(
        "--weights",
        metavar="imagenet|none|PATH",
        help="where to start: a finder's folder, or ResNet-18's; default: the shipped finder",
    )
    add("--steps", type=int, default=1000, metavar="N", help="of 16 slices; default: 1000")
    add("--seed", type=int, default=0, metavar="N")


def run(options: argparse.Namespace) -> None:
    from tabulate import tabulate

    from keras_covid import storage
    from keras_covid.backend import start_tensorflow
    from keras_covid.lungs.finder import NOTICE, SHIPPED, LungFinder
    from keras_covid.training.finder import examples
    from keras_covid.training.finder.scores import dice_scores

    if options.steps < 0 or options.seed < 0:
        raise UserError("--steps and --seed cannot be negative")
    if options.out.exists() and (options.out.is_file() or any(options.out.iterdir())):
        raise UserError(f"{options.out}: is not empty; choose a new folder for --out")
    every = examples.read_masks(options.masks, options.unrelated)
    for name in (*options.hold_out, *options.unrelated):
        if not any(examples.is_within(each.name, [name]) for each in every):
            raise UserError(f"{options.masks / 'images' / name}: is no folder or volume of images")
    held = [each for each in every if examples.is_within(each.name, options.hold_out)]
    masks = [each for each in every if not examples.is_within(each.name, options.hold_out)]
    if not any((example.lung == 1).any() for each in masks for example in each.examples):
        raise UserError(f"{options.masks}: no image to train on has a mask in lung/ or lesion/")
    labelled = examples.read_labelled(options.slices) if options.slices else []
    pictures = examples.read_pictures(options.negatives) if options.negatives else []
    options.out.mkdir(parents=True, exist_ok=True)
    start_tensorflow(training=True)
    from keras_covid.training.finder import job

    start = options.weights or str(SHIPPED)
    network = job.new_network(start, options.seed)
    job.fit(network, masks, labelled, pictures, options.steps, options.seed, job.is_finder(start))
    with storage.atomic(options.out) as partial:
        partial.mkdir()
        job.save_finder(network, partial)
        if Path(start, NOTICE).is_file():  # its terms pass on with its weights
            shutil.copy(Path(start, NOTICE), partial)
    if held:
        finder = LungFinder(options.out)
        print(tabulate([dice_scores(each, finder) for each in held], "keys", floatfmt=".3f"))
    print(f"Use it with: --finder {options.out}")


if __name__ == "__main__":
    cli.run_module("train-finder")
