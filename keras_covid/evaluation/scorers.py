"""Who answers for each held-out slice: one model, or the member of a fold that left it out."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from keras_covid.evaluation.slices import Slices
from keras_covid.evaluation.stress import Change
from keras_covid.inference.pooling import Pooling
from keras_covid.inference.verdict import Verdict, judge
from keras_covid.runs.folders import fold_runs
from keras_covid.runtimes.classifier import Classifier
from keras_covid.runtimes.opening import open_classifier


class Scorers:
    def __init__(
        self, slices: Slices, *classifiers: Classifier, members: np.ndarray | None = None
    ) -> None:
        """`members` has the number of each item's classifier, for all of the corpus."""
        self.slices = slices
        self.classifiers: Sequence[Classifier] = classifiers
        self.members = 0 * slices.items if members is None else members[slices.items]
        self.card = classifiers[0].card

    @classmethod
    def of_folds(cls, slices: Slices, folder: Path, members: np.ndarray) -> Self:
        return cls(slices, *map(open_classifier, fold_runs(folder)), members=members)

    @cached_property
    def probabilities(self) -> np.ndarray:
        found = np.empty((len(self.members), len(self.card.classes)))
        for number, classifier in enumerate(self.classifiers):
            rows = np.flatnonzero(self.members == number)
            found[rows] = self.slices.score(classifier, rows)
        return found

    def score_changed(
        self, rows: np.ndarray, changes: Mapping[str, Change]
    ) -> dict[str, np.ndarray]:
        found = {name: np.empty((len(rows), len(self.card.classes))) for name in changes}
        for number, classifier in enumerate(self.classifiers):
            own = self.members[rows] == number
            for name, scores in self.slices.score_changed(classifier, rows[own], changes).items():
                found[name][own] = scores
        return found

    def verdict(self, rows: np.ndarray) -> Verdict:
        """As `predict` would answer if the rows were one scan."""
        card, findings = self.classifiers[self.members[rows[0]]].card, self.slices.findings(rows)
        return judge(card, self.probabilities[rows[Pooling.of(card).choose(findings)]], findings)
