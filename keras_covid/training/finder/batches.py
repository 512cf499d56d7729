"""Draws the lung finder's batches. Each depends on the seed and its number alone."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from keras_covid.lungs.finder import View
from keras_covid.training.finder.augment import augmented, with_raised_diaphragm
from keras_covid.training.finder.examples import UNKNOWN, Example, Series
from keras_covid.training.finder.synthetic import not_a_chest, phantom

BATCH = 16
SHARES = {
    "masks": 0.5,
    "labelled": 0.2,
    "dome": 0.08,
    "turned": 0.07,
    "other": 0.1,
    "phantom": 0.05,
}
Row = tuple[np.ndarray, np.ndarray, View, bool]


class Pool:
    """Draws slices so that a long scan does not outweigh the others."""

    def __init__(self, series: Sequence[Series]) -> None:
        self.slices: list[tuple[Example, np.ndarray | None]] = []
        weights = []
        for each in series:
            lungs = np.any([e.lung == 1 for e in each.examples], axis=0) if each.is_scan else None
            own = np.array([_worth(example) for example in each.examples])
            # Unrelated slices are of many patients.
            weights += list(own / own.sum() * len(own) ** 0.25 * (1 if each.is_scan else 2.5))
            self.slices += [(example, lungs) for example in each.examples]
        self._shares = np.divide(weights, sum(weights))

    def draw(self, rng: Generator) -> tuple[Example, np.ndarray | None]:
        """With the mask to crop around: its scan's lungs, or else its own."""
        example, lungs = self.slices[rng.choice(len(self.slices), p=self._shares)]
        known = (example.lung == 0).any()
        if lungs is None or not lungs.any() or (known and rng.random() < 0.25):
            lungs = example.lung == 1 if known else None
        return example, lungs


class Batches:
    def __init__(
        self, masks: Sequence[Series], labelled: Sequence[Series], pictures: Sequence[np.ndarray]
    ) -> None:
        self.masks = Pool(masks)
        self.labelled = Pool(labelled) if labelled else self.masks
        self.scans = [each for each in masks if each.is_scan and len(each.examples) > 30]
        self.pictures = pictures
        self.domes = [pair for each in (*masks, *labelled) if (pair := _base_and_abdomen(each))]

    def batch(self, seed: int, number: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        rng = np.random.default_rng([seed, number])
        places = (np.arange(BATCH) + rng.random()) / BATCH  # so that batches are mixed alike
        kinds = np.array(list(SHARES))[np.searchsorted(np.cumsum(list(SHARES.values())), places)]
        images, masks, views, ill = zip(*(self._row(rng, kind) for kind in kinds), strict=True)
        targets = {
            "masks": np.stack(masks),
            "view": np.array(views, np.int32),
            "ill": np.array(ill, np.float32),
        }
        return np.stack(images, dtype=np.float32)[..., None], targets

    def _row(self, rng: Generator, kind: str) -> Row:
        if kind == "phantom":
            example = phantom(rng)
            return *augmented(rng, example, example.lung == 1, real=False), View.UPRIGHT, False
        if kind == "other":
            image = not_a_chest(rng, self.masks.draw(rng)[0], self.scans, self.pictures)
            nothing = Example(image, *np.zeros((2, *image.shape), np.int8))
            return *augmented(rng, nothing, None, real=False), View.OTHER, False
        if kind == "dome" and self.domes:
            pair = (
                each[rng.integers(len(each))] for each in self.domes[rng.integers(len(self.domes))]
            )
            example = with_raised_diaphragm(rng, chest := next(pair), next(pair))
            return *augmented(rng, example, chest.lung == 1, real=False), View.UPRIGHT, False
        from_masks = kind in ("masks", "dome") or (kind == "turned" and rng.random() < 0.5)
        example, lungs = (self.masks if from_masks else self.labelled).draw(rng)
        image, masks = augmented(rng, example, lungs, real=True)
        if kind == "turned":
            image = np.rot90(image, rng.choice((1, 2, 2, 3)))
            return image, np.full_like(masks, UNKNOWN), View.TURNED, False
        return image, masks, View.UPRIGHT, example.ill


def _base_and_abdomen(series: Series) -> tuple[list[Example], list[Example]] | None:
    """A whole scan's lower lung slices, and the slices below them."""
    if not series.is_scan or len(series.examples) < 30 or any(e.ill for e in series.examples):
        return None
    slices = [each for each in series.from_the_abdomen() if (each.lung == 0).any()]
    areas = np.array([np.mean(each.lung == 1) for each in slices])
    if not areas.any() or areas[0] > areas.max() / 10:
        return None
    base, top = np.flatnonzero(areas > areas.max() / 2)[[0, -1]]
    return slices[base : (base + top) // 2 + 1], slices[base // 3 : base]


def _worth(example: Example) -> float:
    if example.ill:  # they say less than healthy slices do, and come from more patients
        return 0.5
    return 1 + (example.lesion == 1).any()
