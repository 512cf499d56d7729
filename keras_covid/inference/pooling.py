"""The scan rule: how slices' probabilities become a scan's, in training and ever after."""

from typing import Any

import numpy as np

from keras_covid.runs.card import ScanRule


def pool(probabilities: Any, healthy: int | None, rule: ScanRule, ops: Any = np) -> Any:
    """The mean over the most suspicious share of the slices in (..., slices, classes)."""
    weights = _weights(probabilities, healthy, rule, ops)
    return ops.sum(weights[..., None] * probabilities, axis=-2)


def pool_scans(
    probabilities: np.ndarray, sizes: np.ndarray, healthy: int | None, rule: ScanRule
) -> np.ndarray:
    """A row for each scan, from consecutive rows for its slices."""
    if len(sizes) == len(probabilities):  # each is a lone slice
        return probabilities
    scans = np.split(probabilities, np.cumsum(sizes))[:-1]
    return np.reshape([pool(each, healthy, rule) for each in scans], (-1, probabilities.shape[1]))


def _weights(probabilities: Any, healthy: int | None, rule: ScanRule, ops: Any) -> Any:
    """A slice on the edge of the share counts in part, so repeating every slice changes nothing.

    With no healthy class, no slice is more suspicious than another, and all count alike.
    `ops` is NumPy or `keras.ops`.
    """
    count = probabilities.shape[-2]
    if healthy is None:
        return ops.ones_like(probabilities[..., 0]) / count
    ranks = ops.argsort(ops.argsort(probabilities[..., healthy], axis=-1), axis=-1)
    top = rule.top_share * count
    by_rank = np.clip(top - np.arange(count), 0, 1) / top
    return ops.take(by_rank.astype(np.float32), ranks)
