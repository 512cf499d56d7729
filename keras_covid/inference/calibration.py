"""What a model learns from labelled patients after its weights, such as its temperature."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.metrics import accuracy_score, recall_score

from keras_covid.data.prepare import Corpus
from keras_covid.data.sampling import balanced_weights
from keras_covid.inference.familiarity import fit_familiarity
from keras_covid.inference.pooling import Pooling
from keras_covid.inference.thresholds import fit_thresholds
from keras_covid.lungs.findings import Findings
from keras_covid.lungs.masks import INVOLVED
from keras_covid.runs.card import Familiarity, Opacities

# A few patients who are all classified rightly would otherwise drive the temperature to zero.
TEMPERATURE_RANGE = (0.5, 10.0)
LESION_WEIGHTS = (1.0, 0.5, 0.0)
MOST = 0.75  # of an opacity class's patients are involved, and of the healthy ones are not


@dataclass(frozen=True)
class Validation:
    """Labelled slices or scans. Logits have a row for each of `slices`, in order."""

    targets: np.ndarray  # (items, classes): 1 for the label, or for each class that it may mean
    groups: np.ndarray
    findings: list[Findings]
    firsts: np.ndarray  # each item's first slice in the store
    pooling: Pooling

    @classmethod
    def of(
        cls, corpus: Corpus, items: np.ndarray, pooling: Pooling, meanings: np.ndarray | None = None
    ) -> Self:
        """`meanings` is (the data's classes, the model's), if those differ."""
        meanings = np.eye(len(corpus.classes)) if meanings is None else meanings
        findings = [corpus.store.findings(item) for item in items]
        people, firsts = corpus.people.groups[items], corpus.store.starts[items]
        return cls(meanings[corpus.labels[items]], people, findings, firsts, pooling)

    @cached_property
    def _chosen(self) -> tuple[np.ndarray, np.ndarray]:
        chosen = self.firsts[:, None] + [self.pooling.choose(each) for each in self.findings]
        slices, places = np.unique(chosen, return_inverse=True)
        return slices, places.reshape(chosen.shape)

    @property
    def slices(self) -> np.ndarray:
        """Those of the store that the scan rule reads."""
        return self._chosen[0]

    def probabilities(
        self, logits: np.ndarray, temperature: float = 1, lesion_weight: float | None = None
    ) -> np.ndarray:
        """A row for each item."""
        rows, places = softmax(logits.astype(np.float64) / temperature, axis=1), self._chosen[1]
        if all(len(each.lung) == 1 for each in self.findings):
            return rows[places[:, 0]]
        pooling = replace(self.pooling, opacities=self.opacities(lesion_weight))
        pairs = zip(places, self.findings, strict=True)
        return np.array([pooling.pool(rows[own], findings) for own, findings in pairs])

    def opacities(self, lesion_weight: float | None) -> Opacities:
        own = self.pooling.opacities
        return own if lesion_weight is None else own.model_copy(update={"weight": lesion_weight})

    def labels(self, probabilities: np.ndarray) -> np.ndarray:
        """Of the classes that a label may mean, the likeliest."""
        return np.argmax((probabilities + 1) * self.targets, axis=1)

    def scores(self, probabilities: np.ndarray) -> dict[str, float]:
        labels, guesses = self.targets.argmax(axis=1), probabilities.argmax(axis=1)
        guesses = np.where(guesses == self.labels(probabilities), labels, guesses)
        recall = recall_score(labels, guesses, labels=np.unique(labels), average="macro")
        return {
            "loss": self._loss(probabilities),
            "accuracy": float(accuracy_score(labels, guesses)),
            "balanced_accuracy": float(recall),
        }

    def calibration(self, logits: np.ndarray, ensemble_at: float | None = None) -> dict[str, float]:
        """The best `temperature` (Guo et al. 2017), and for scans the best `lesion_weight`.

        An ensemble's logits come with the temperature that they already have. Both together stay
        at 1 or more, which keeps a split vote from being sharpened.
        """
        lowest, highest = TEMPERATURE_RANGE
        lowest = max(lowest, 1 / ensemble_at) if ensemble_at else lowest

        def best(lesion_weight: float | None) -> Any:
            return minimize_scalar(
                lambda log: self._loss(self.probabilities(logits, math.exp(log), lesion_weight)),
                bounds=np.log([lowest, highest]),
                method="bounded",
            )

        if not (self.pooling.labels_scans and self.pooling.opacities.classes):
            return {"temperature": math.exp(best(None).x)}
        found = {weight: best(weight) for weight in LESION_WEIGHTS}
        # Involvement carries over to other hospitals, so chance must not vote it down.
        chance = 1 / math.sqrt(len(self.findings))
        weight = min(found, key=lambda each: found[each].fun + (1 - each) * chance)
        return {"temperature": math.exp(found[weight].x), "lesion_weight": weight}

    def card_values(
        self, probabilities: np.ndarray, sensitivity: float, lesion_weight: float | None
    ) -> dict[str, Any]:
        """What a model's card takes from its calibrated probabilities."""
        pooling, labels = self.pooling, self.labels(probabilities)
        named = self.targets[self.targets.sum(axis=1) == 1].any(axis=0)
        diseases = {
            n: c for n, c in enumerate(pooling.classes) if n != pooling.healthy and named[n]
        }
        return {
            "labels": "scans" if pooling.labels_scans else "slices",
            "opacities": self.opacities(lesion_weight),
            "thresholds": fit_thresholds(
                probabilities, labels, self.groups, diseases, pooling.healthy, sensitivity
            ),
        }

    def _loss(self, probabilities: np.ndarray) -> float:
        """Cross-entropy with classes weighted alike, and patients within a class."""
        weights = balanced_weights(self.targets.argmax(axis=1), self.groups)
        return float(-weights @ np.log((probabilities * self.targets).sum(axis=1) + 1e-30))


def fit_pooling(corpus: Corpus, items: np.ndarray, healthy: int | None) -> Pooling:
    """Finds the classes that show as opacities, from the lung finder's masks alone.

    Labelled slices are pooled by patient. They are picked for their lesions, and so cannot tell at
    what involvement a whole scan is ill.
    """
    cases = items if corpus.labels_scans else corpus.people.groups[items]
    (labels, _), case = np.unique([corpus.labels[items], cases], axis=1, return_inverse=True)
    areas = np.array([[e.lung.sum(), e.lesion.sum()] for e in map(corpus.store.findings, items)])
    lung, lesion = (np.bincount(case, each) for each in areas.T)
    labels, shares = labels[lung > 0], lesion[lung > 0] / lung[lung > 0]

    def separation(threshold: float) -> tuple[float, tuple[str, ...]]:
        involved = {n: np.mean(shares[labels == n] >= threshold) for n in np.unique(labels)}
        false = 0 if healthy is None else involved.pop(healthy, 1)
        own = {n: share for n, share in involved.items() if min(share, 1 - false) >= MOST}
        return sum(own.values()) - false * len(own), tuple(corpus.classes[n] for n in own)

    steps = range(-4, 9) if corpus.labels_scans and healthy is not None else [0]
    found = {step: separation(INVOLVED * 2 ** (step / 2)) for step in steps}
    best = [step for step in found if found[step][0] == max(found.values())[0]]
    step = min(best, key=abs)
    opacities = Opacities(classes=found[step][1], involved=INVOLVED * 2 ** (step / 2), weight=1)
    return Pooling(corpus.classes, healthy, opacities, corpus.labels_scans)


def familiarity_of(corpus: Corpus, items: np.ndarray) -> Familiarity | None:
    found = {item: own for item in items if (own := corpus.store.findings(item)).lung.any()}
    appearances = np.array([each.appearance for each in found.values()])
    return fit_familiarity(appearances, corpus.people.groups[list(found)])
