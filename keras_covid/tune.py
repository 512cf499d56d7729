"""Searches for a network's best options with KerasTuner. The same command resumes a search.

It ends with a table of trials, and DIR/best.toml for `train --config`.
"""

import argparse

from keras_covid import cli
from keras_covid.options import add_training_options, given, training_choices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training_options(parser, "DIR")
    add = parser.add_argument
    add("--algorithm", choices=("bayesian", "random", "hyperband"), help="default: bayesian")
    add("--trials", type=int, metavar="N", help="default: 12; Hyperband sets its own number")


def run(options: argparse.Namespace) -> None:
    from keras_covid.backend import start_tensorflow
    from keras_covid.studies.space import SearchConfig, search_space

    choices = training_choices(options, "algorithm", "trials")
    choices["tune"] = choices.get("tune", {}) | given(options, "algorithm", "trials")
    search_space(choices, SearchConfig.parse(choices["tune"], "[tune]").space)  # fail at once
    start_tensorflow(training=True)
    from tabulate import tabulate

    from keras_covid.studies.search import BEST, search

    if table := search(choices, options.out):
        cells = [[f"{c:.4g}" if isinstance(c, float) else c for c in row] for row in table]
        print(tabulate(cells, "firstrow", disable_numparse=True))
        print(f"\nThe best options: {options.out / BEST}")


if __name__ == "__main__":
    cli.run_module("tune")
