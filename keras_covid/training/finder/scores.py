"""A lung finder's Dice on scans with masks."""

from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from keras_covid.imaging.scan import NotAScanError
from keras_covid.lungs.finder import LungFinder
from keras_covid.training.finder.examples import UNKNOWN, Series


def dice_scores(series: Series, finder: LungFinder) -> dict[str, Any]:
    """Over all the pixels of the slices that have each mask. A refused scan has empty ones."""
    pairs: dict[str, list[np.ndarray]] = {"lung": [], "lesion": []}
    for scan, examples in series.parts():
        try:
            lungs = finder.find(scan)
            found = lungs.lung, lungs.lesion
        except NotAScanError:
            found = (np.zeros(scan.pixels.shape, bool),) * 2
        for kind, masks in zip(pairs, found, strict=True):
            for example, mask in zip(examples, masks, strict=True):
                if UNKNOWN not in (truth := getattr(example, kind)):
                    pairs[kind].append(np.stack([truth == 1, mask])[:, (truth == 1) | mask])
    joined = {kind: np.hstack(each) if each else np.zeros(0) for kind, each in pairs.items()}
    dice = {kind: f1_score(*each) if each.size else None for kind, each in joined.items()}
    return {"scan": series.name, "slices": len(series.examples), **dice}
