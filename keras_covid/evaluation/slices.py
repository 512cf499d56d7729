"""The held-out slices, read as training read its own, and a model's probabilities for them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np

from keras_covid.data.sampling import balanced_weights
from keras_covid.evaluation.held_out import HeldOut
from keras_covid.evaluation.stress import Change, changed
from keras_covid.lungs.findings import Findings
from keras_covid.progress import progress_bar
from keras_covid.runtimes.classifier import Classifier, Slice


@dataclass(frozen=True)
class Slices:
    """Every slice of the held-out items: a row of `predictions.csv` each."""

    held: HeldOut
    items: np.ndarray
    places: np.ndarray  # within the item
    counted: np.ndarray  # a labelled scan's slices count only where they show lung

    @classmethod
    def of(cls, held: HeldOut) -> Self:
        store = held.corpus.store
        every = np.concatenate([store.slices_of(item) for item in held.items])
        items = store.item_of_slice()[every]
        return cls(held, items, every - store.starts[items], store.column("counted")[every])

    @property
    def labels(self) -> np.ndarray:
        return self.held.corpus.labels[self.items]

    @property
    def patients(self) -> np.ndarray:
        return self.held.corpus.people.groups[self.items]

    def rows_of(self, stored: np.ndarray) -> np.ndarray:
        """From the numbers of slices in the store."""
        return np.searchsorted(self.held.corpus.store.starts[self.items] + self.places, stored)

    def read(self, rows: Iterable[int]) -> Iterator[Slice]:
        for index, own in groupby(rows, lambda row: self.items[row]):
            item = self.held.corpus.store.items[index]
            scan = item.inside_box(item.source.read(self.held.hu_offset))
            yield from (Slice(scan.pixels[self.places[row]], scan.hounsfield) for row in own)

    def sample(self, count: int) -> np.ndarray:
        """Up to `count` counted rows, spread over classes and patients."""
        rows = np.flatnonzero(self.counted)
        weights = balanced_weights(self.labels[rows], self.patients[rows])
        rng = np.random.default_rng(0)
        return np.sort(rng.choice(rows, min(count, len(rows)), replace=False, p=weights))

    def score(self, classifier: Classifier, rows: np.ndarray | None = None) -> np.ndarray:
        rows = np.arange(len(self.items)) if rows is None else rows
        return classifier.classify(_shown(self.read(rows), len(rows), "Scoring"))

    def score_changed(
        self, classifier: Classifier, rows: np.ndarray, changes: Mapping[str, Change]
    ) -> dict[str, np.ndarray]:
        slices = (changed(each, change) for each in self.read(rows) for change in changes.values())
        scores = classifier.classify(_shown(slices, len(rows) * len(changes), "Stress checks"))
        return {name: scores[number :: len(changes)] for number, name in enumerate(changes)}

    def grouped(self, keys: np.ndarray) -> list[np.ndarray]:
        """The counted rows that share each key."""
        rows = np.flatnonzero(self.counted)
        rows = rows[np.argsort(keys[rows], kind="stable")]
        return np.split(rows, np.unique(keys[rows], return_index=True)[1][1:])

    def findings(self, rows: np.ndarray) -> Findings:
        """As if the rows were one scan."""
        store = self.held.corpus.store
        lung, lesion, looks = (
            e[store.starts[self.items[rows]] + self.places[rows]] for e in store.found
        )
        return Findings(lung, lesion, np.average(looks, 0, lung + 1e-9))


def _shown(slices: Iterable[Slice], total: int, title: str) -> Iterable[Slice]:
    return progress_bar(slices, total=total, desc=title, unit=" slices", delay=2)
