"""From slices to a scan: which slices count, and how their probabilities are pooled.

Training on scan labels, validation and prediction all use this one rule.
"""

from typing import Any

import numpy as np

from keras_covid.inference.card import ScanRule


def lung_span(lung_shares: np.ndarray, rule: ScanRule) -> slice:
    """The slices from the lungs' apex to their base; empty if there is no lung.

    Consolidated slices in between belong to it. Airways and bowel gas beyond it do not.
    """
    aerated = lung_shares >= max(rule.min_lung, lung_shares.max() / 15)
    if not aerated.any():
        return slice(0, 0)
    sure = np.flatnonzero(aerated & (lung_shares >= lung_shares.max() / 2))
    airless = np.flatnonzero(~aerated)
    start = airless[airless < sure[0]].max(initial=-1) + 1
    return slice(int(start), int(airless[airless > sure[-1]].min(initial=len(aerated))))


def counted_span(lung_shares: np.ndarray, rule: ScanRule) -> slice:
    """A labelled scan is never refused: if it shows no lung, all of it counts."""
    span = lung_span(lung_shares, rule)
    return span if span.stop else slice(None)


def pooling_weights(probabilities: Any, healthy: int | None, rule: ScanRule, ops: Any = np) -> Any:
    """Weights over the slices of (..., slices, classes) that pick the most suspicious share.

    A slice on the edge of that share counts in part, so repeating every slice changes nothing.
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


def scan_probabilities(
    probabilities: np.ndarray, healthy: int | None, rule: ScanRule
) -> np.ndarray:
    return pooling_weights(probabilities, healthy, rule) @ probabilities
