"""Finds near-identical slices, whatever their window, size, compression or file name."""

import numpy as np
from PIL import Image
from scipy import ndimage

LENGTH = 256
SIDE = 64
SAME_IMAGE = 0.94  # two exports of one slice correlate above this
SAME_SCAN = 0.85  # neighbouring slices of one scan mostly do, and two people's hardly ever
LEAF = 2048  # up to this many slices are compared each with each
TREES = 8

_frozen = np.random.RandomState(0)  # its stream, unlike a Generator's, never changes
_ORDER = _frozen.permutation(SIDE * SIDE)
# The outline of the body and the table are alike in everyone, so the centre counts for more.
_WEIGHTS = np.outer(np.hanning(SIDE), np.hanning(SIDE)) * _frozen.choice([-1, 1], (SIDE, SIDE))


def fingerprint(image: np.ndarray) -> np.ndarray:
    """A random projection of a slice's fine detail, which keeps correlations but is no picture."""
    small = np.asarray(Image.fromarray(image).resize((SIDE, SIDE), Image.Resampling.BOX))
    detail = (small - ndimage.gaussian_filter(small, 2)) * _WEIGHTS
    sketch = detail.ravel()[_ORDER].reshape(LENGTH, -1).sum(axis=1)
    peak = np.abs(sketch).max()
    return np.round(sketch * (127 / peak if peak > 0.01 else 0)).astype(np.int8)


def saturated(image: np.ndarray) -> np.ndarray:
    """The fingerprint of a slice as a window would show it that turns soft tissue white."""
    step = max(1, min(image.shape) // SIDE)
    sample = image[::step, ::step]
    air, tissue = np.percentile(sample, (10, 90))
    white = np.float32(air + 0.55 * (tissue - air))
    dark = sample < white
    centre = dark[tuple(slice(side * 3 // 10, side * 7 // 10 + 1) for side in sample.shape)]
    # Without lung only the body's outline would be left, which is alike in many people.
    if centre.mean() < 0.1 and np.mean(dark & ndimage.binary_fill_holes(~dark)) < 0.04:
        return np.zeros(LENGTH, np.int8)
    return fingerprint(np.minimum(image, white))


def similar_pairs(prints: np.ndarray, owners: np.ndarray, threshold: float) -> np.ndarray:
    """Pairs of slices with different owners that correlate above `threshold`, as (pairs, 2).

    Each slice is paired with its best matches only. Large sets are searched by a forest of
    random splits, which takes n log n time and may miss a pair near the threshold.
    """
    rng = np.random.default_rng(0)
    found = [np.empty((0, 2), dtype=np.int64)]
    for _ in range(TREES if len(prints) > LEAF else 1):
        pending = [np.arange(len(prints))]
        while pending:
            members = pending.pop()
            if len(members) > LEAF:
                direction = rng.normal(size=LENGTH).astype(np.float32)
                chunks = np.array_split(members, len(members) // LEAF)
                side = np.concatenate([_unit(prints[chunk]) @ direction for chunk in chunks])
                pending += np.array_split(members[np.argsort(side, kind="stable")], 2)
            elif len(members):
                found.append(members[_best_matches(prints[members], owners[members], threshold)])
    return np.unique(np.sort(np.concatenate(found), axis=1), axis=0)


def _unit(prints: np.ndarray) -> np.ndarray:
    vectors = prints.astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)


def _best_matches(prints: np.ndarray, owners: np.ndarray, threshold: float) -> np.ndarray:
    vectors = _unit(prints)
    # Matching with earlier slices alone chains any number of copies into one group.
    similarity = np.tril(vectors @ vectors.T * (owners[:, None] != owners), -1)
    pairs = []
    for _ in range(3):
        best = similarity.argmax(axis=1)
        rows = np.flatnonzero(similarity[np.arange(len(best)), best] > threshold)
        pairs.append(np.stack([rows, best[rows]], axis=1))
        similarity[rows, best[rows]] = 0
    return np.concatenate(pairs)
