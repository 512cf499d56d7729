"""A run's probabilities for held-out slices, read as training read its own."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Self

import keras
import numpy as np
import tensorflow as tf

from keras_covid.data.sampling import balanced_weights
from keras_covid.evaluation.held_out import HeldOut
from keras_covid.evaluation.stress import Change, changed
from keras_covid.inference.card import ModelCard, ScanRule
from keras_covid.inference.preprocess import compile_preprocess, lung_shares
from keras_covid.inference.scan_rule import counted_span
from keras_covid.inference.stored import load_classifier
from keras_covid.inference.taps import tapped
from keras_covid.layers.window import windowed
from keras_covid.progress import progress_bar
from keras_covid.threads import ahead

BATCH = 16
GRID_SIZE = 128  # of the crops in which lung is found, so that all runs count the same slices


@dataclass(frozen=True)
class Slices:
    """Every slice of the held-out items: a row of `predictions.csv` each."""

    held: HeldOut
    items: np.ndarray
    places: np.ndarray  # within the item
    counted: np.ndarray  # a labelled scan's slices count only where they show lung

    @classmethod
    def of(cls, held: HeldOut) -> Self:
        sizes = np.diff(held.corpus.store.starts)[held.items]
        counted = [np.ones(size, bool) for size in sizes]
        for item, flags in zip(held.items, counted, strict=True):
            if len(flags) > 1:
                flags[:] = False
                flags[counted_span(lung_shares(*_read(held, item), GRID_SIZE), ScanRule())] = True
        places = np.concatenate([np.arange(size) for size in sizes])
        return cls(held, np.repeat(held.items, sizes), places, np.concatenate(counted))

    @property
    def labels(self) -> np.ndarray:
        return self.held.corpus.labels[self.items]

    @property
    def patients(self) -> np.ndarray:
        return self.held.corpus.people.groups[self.items]

    def images(self, rows: Iterable[int]) -> Iterator[np.ndarray]:
        for item, own in groupby(rows, lambda row: self.items[row]):
            pixels, hounsfield = _read(self.held, item)
            yield from (windowed(pixels[self.places[row]], hounsfield) for row in own)

    def sample(self, count: int) -> np.ndarray:
        """Up to `count` counted rows, spread over classes and patients."""
        rows = np.flatnonzero(self.counted)
        weights = balanced_weights(self.labels[rows], self.patients[rows])
        rng = np.random.default_rng(0)
        return np.sort(rng.choice(rows, min(count, len(rows)), replace=False, p=weights))


class Scorer:
    def __init__(self, run: Path, classifier: keras.Model | None = None) -> None:
        """`classifier` is the run's, if that is loaded already."""
        self.card = ModelCard.load(run)
        self.classifier = classifier or load_classifier(run)
        self.network = tapped(self.classifier)
        self.crop = compile_preprocess(self.card.network["image_size"]).crop
        self._classify = tf.function(
            lambda crops: tf.nn.softmax(self.network(crops)),
            input_signature=[tf.TensorSpec(self.network.input.shape)],
            autograph=False,
        )

    def score(self, images: Iterable[np.ndarray], total: int, title: str) -> np.ndarray:
        """Slices are cropped one by one, so that those of any sizes share a batch."""
        shown = progress_bar(images, total=total, desc=title, unit=" slices", delay=2)
        crops = (self.crop(image[None])[0, ..., None] for image in shown)
        batches = ahead(iter(lambda: list(islice(crops, BATCH)), []), 2)
        return np.concatenate([self._classify(np.stack(each)) for each in batches], dtype=float)

    def score_changed(
        self, slices: Slices, rows: np.ndarray, changes: Mapping[str, Change]
    ) -> dict[str, np.ndarray]:
        images = (changed(x, change) for x in slices.images(rows) for change in changes.values())
        scores = self.score(images, len(rows) * len(changes), "Stress checks")
        return {name: scores[number :: len(changes)] for number, name in enumerate(changes)}


def _read(held: HeldOut, index: int) -> tuple[np.ndarray, bool]:
    item = held.corpus.store.items[index]
    scan = item.source.read(held.hu_offset)
    return item.inside_box(scan.pixels), scan.hounsfield
