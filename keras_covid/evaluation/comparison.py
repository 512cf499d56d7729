"""Paired differences between two models on the same patients."""

from typing import Any

import numpy as np

from keras_covid.evaluation.intervals import Resampling
from keras_covid.evaluation.metrics import Measures, Scored, measure
from keras_covid.evaluation.repeats import joined

COMPARED = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision", "f1", "auc")
SWAPS = 2000


def compare(other: Measures, first: Measures) -> dict[str, dict[str, Any]]:
    """`other` less `first`: for each measure the `value`, its interval, and `p`."""
    found = p_values(other.scored, first.scored)
    return {name: {**other.minus(first, name), "p": found[name]} for name in COMPARED}


def p_values(first: Scored, second: Scored, swaps: int = SWAPS) -> dict[str, float | None]:
    """A two-sided permutation test that swaps all of a patient's answers between the models."""
    if not len(first.labels):
        return dict.fromkeys(COMPARED)
    people, index = np.unique(first.patients, return_inverse=True)
    both = joined([first, second])
    both = Scored.plain(both.probabilities, both.labels, np.r_[index, index + len(people)])
    swapped = np.random.default_rng(0).integers(2, size=(swaps + 1, len(people)))
    swapped[0] = 0
    sides = []
    for own in (swapped, 1 - swapped):
        weighed = Resampling(both.patients, both.labels, draws=0)
        weighed.weights = np.hstack([1 - own, own]).astype(np.float32)
        sides.append(measure(both, weighed).overall)
    found: dict[str, float | None] = {}
    for name in COMPARED:
        gaps = np.abs(sides[0][name].values - sides[1][name].values)
        found[name] = None if np.isnan(gaps[0]) else float(np.mean(~(gaps < gaps[0] - 1e-9)))
    return found
