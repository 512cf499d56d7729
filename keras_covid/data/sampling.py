"""The order in which training items are seen."""

import numpy as np


def balanced_weights(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Weights that sum to 1 and give each class an equal share, and each patient within it."""
    _, pair, sizes = np.unique(
        np.stack([labels, groups]), axis=1, return_inverse=True, return_counts=True
    )
    weights = 1 / sizes[pair]
    weights /= np.bincount(labels, weights)[labels]
    return weights / weights.sum()


def draw_items(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` shuffled indices, each as often as its weight asks, to within one.

    Systematic sampling: with equal weights, no item comes twice before all have come once.
    """
    order = rng.permutation(len(weights))
    edges = np.cumsum(weights[order])
    marks = (np.arange(count) + rng.random()) / count * edges[-1]
    return rng.permutation(
        order[np.searchsorted(edges, marks, side="right").clip(max=len(order) - 1)]
    )


def draw_bag(slices: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """One of a scan's slices from each of `size` equal stretches, so that no part is skipped."""
    return slices[((np.arange(size) + rng.random(size)) / size * len(slices)).astype(int)]


def draw_partners(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A permutation that pairs each place with one of the same label."""
    partners = np.arange(len(labels))
    for label in np.unique(labels):
        partners[labels == label] = rng.permutation(partners[labels == label])
    return partners
