"""When a model abstains, and where it flags a class. Both are set on validation patients."""

from collections.abc import Mapping

import numpy as np

from keras_covid.data.sampling import balanced_weights
from keras_covid.runs.card import Thresholds

ANSWERED_ACCURACY = 0.97
MOST_ABSTAINED = 0.25  # of the ill
# A few validation patients who are all classified rightly do not show that a near tie is safe.
LEAST_CONFIDENCE = 0.6


def fit_thresholds(
    probabilities: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    diseases: Mapping[int, str],
    healthy: int | None,
    sensitivity: float,
) -> Thresholds:
    points = operating_points(probabilities, labels, groups, sensitivity)
    ill = labels != healthy  # the healthy are easy, and would hide how the ill fare
    return Thresholds(
        min_confidence=min_confidence(probabilities[ill], labels[ill], groups[ill]),
        sensitivity=sensitivity,
        by_class={name: points[number] for number, name in diseases.items() if number in points},
    )


def operating_points(
    probabilities: np.ndarray, labels: np.ndarray, groups: np.ndarray, sensitivity: float
) -> dict[int, float]:
    """For each class present, the highest probability that this share of its cases reach."""
    weights = balanced_weights(labels, groups)
    points = {}
    for label in np.unique(labels):
        own = labels == label
        points[int(label)] = _quantile(probabilities[own, label], 1 - sensitivity, weights[own])
    return points


def min_confidence(probabilities: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> float:
    """The lowest top probability from which answers are accurate enough, within the limits."""
    weights, confidence = balanced_weights(labels, groups), probabilities.max(axis=1)
    order = np.argsort(-confidence, kind="stable")
    right = weights * (probabilities.argmax(axis=1) == labels)
    accurate = np.cumsum(right[order]) >= ANSWERED_ACCURACY * np.cumsum(weights[order])
    accurate[:-1] &= np.diff(confidence[order]) < 0  # a threshold cannot part equal confidences
    needed = float(confidence[order][accurate].min(initial=1))
    return max(LEAST_CONFIDENCE, min(needed, _quantile(confidence, MOST_ABSTAINED, weights)))


def _quantile(values: np.ndarray, share: float, weights: np.ndarray) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))
