"""The measures, for all draws of patients at once.

Calling scikit-learn for each draw takes minutes; the tests hold these equal to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from keras_covid.evaluation.intervals import Interval, Resampling

BINS = 10


@dataclass(frozen=True)
class Scored:
    """A row for each slice, or for each patient."""

    probabilities: np.ndarray
    labels: np.ndarray
    patients: np.ndarray
    confidence: np.ndarray  # what the model abstains by: its top probability before any merging
    answered: np.ndarray  # whether the status is `ok`
    familiar: np.ndarray  # 1, 0, or -1 if the model cannot tell
    flagged: np.ndarray  # (rows, classes): 1, 0, or -1 for a class without an operating point

    @classmethod
    def plain(cls, probabilities: np.ndarray, labels: np.ndarray, patients: np.ndarray) -> Self:
        """Of a model that always answers."""
        unknown = np.full(probabilities.shape, -1)
        top = probabilities.max(axis=1)
        return cls(probabilities, labels, patients, top, top > 0, unknown[:, 0], unknown)

    def of_rows(self, rows: np.ndarray) -> Self:
        return type(self)(*(each[rows] for each in vars(self).values()))

    @property
    def right(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1) == self.labels


class Draws(NamedTuple):
    values: np.ndarray  # NaN where undefined
    patients: float  # how many the measure rests on


@dataclass
class Measures:
    scored: Scored
    resampling: Resampling
    confusion: np.ndarray
    overall: dict[str, Draws] = field(default_factory=dict)
    per_class: list[dict[str, Draws]] = field(default_factory=list)

    def interval(self, draws: Draws) -> Interval:
        return self.resampling.interval(*draws, len(self.scored.labels))

    def minus(self, other: "Measures", name: str) -> Interval:
        values, patients = self.overall[name]
        return self.resampling.difference(values, other.overall[name].values, patients)

    def as_json(self, classes: Sequence[str]) -> dict[str, Any]:
        return {
            "count": len(self.scored.labels),
            **{name: self.interval(draws) for name, draws in self.overall.items()},
            "per_class": {
                label: {name: self.interval(draws) for name, draws in measures.items()}
                for label, measures in zip(classes, self.per_class, strict=True)
            },
            "confusion_matrix": self.confusion.tolist(),
        }


@np.errstate(invalid="ignore", divide="ignore")
def measure(scored: Scored, resampling: Resampling) -> Measures:
    labels, count = scored.labels, scored.probabilities.shape[1]

    def totals(bins: np.ndarray, size: int, values: Any = 1.0) -> np.ndarray:
        return resampling.weights @ resampling.tally(scored.patients, bins, size, values)

    def mean(values: np.ndarray, among: Any = True) -> np.ndarray:
        among = np.broadcast_to(among, labels.shape).astype(int)
        return totals(among, 2, values)[:, 1] / totals(among, 2)[:, 1]

    def people(among: np.ndarray) -> int:
        return len(np.unique(scored.patients[among]))

    guesses = scored.probabilities.argmax(axis=1)
    confusion = totals(labels * count + guesses, count**2).reshape(-1, count, count)
    result = Measures(scored, resampling, confusion[0].round().astype(int))
    sizes = [people(labels == label) for label in range(count)]
    everyone = len(np.unique(scored.patients))
    for label, size in enumerate(sizes):
        own, rest = labels == label, sum(sizes) - size
        hits, truly = confusion[:, label, label], confusion[:, label].sum(axis=1)
        called = confusion[:, :, label].sum(axis=1)
        measures = {
            "accuracy": Draws(mean(own == (guesses == label)), everyone),
            "sensitivity": Draws(hits / truly, size),
            "specificity": Draws(mean(guesses != label, ~own), rest),
            "precision": Draws(hits / called, people(guesses == label)),
            "f1": Draws(2 * hits / (truly + called), size),
            "auc": Draws(_auc(scored, label, resampling), min(size, rest)),
            "coverage": Draws(mean(scored.answered, own), size),
        }
        if len(labels) and scored.flagged[:, label].min() >= 0:
            flagged = scored.flagged[:, label] == 1
            measures["operating_sensitivity"] = Draws(mean(flagged, own), size)
            measures["operating_specificity"] = Draws(mean(~flagged, ~own), rest)
        result.per_class.append(measures)

    present = [each for each, size in zip(result.per_class, sizes, strict=True) if size]
    balanced = len(present) ** 2 / sum(1 / size for size in sizes if size) if present else 0
    macro = {
        name: Draws(np.divide(sum(each[name].values for each in present), len(present)), balanced)
        if present
        else Draws(np.full(len(confusion), np.nan), 0)
        for name in ("sensitivity", "specificity", "precision", "f1", "auc")
    }
    top, answered = scored.probabilities.max(axis=1), scored.answered
    gaps = totals(confidence_bins(top), BINS, top - scored.right)
    squares = np.square(scored.probabilities - np.eye(count)[labels]).sum(axis=1)
    plain = {
        "ece": np.abs(gaps).sum(axis=1) / confusion.sum(axis=(1, 2)),
        "brier": mean(squares / 2),  # halved, so that it lies in 0..1
        "confidence": mean(top),
        "coverage": mean(answered),
        "wrong_and_answered": mean(answered & ~scored.right),
        "unfamiliar": mean(scored.familiar == 0, scored.familiar >= 0),
    }
    result.overall = {
        "accuracy": Draws(mean(scored.right), everyone),
        "balanced_accuracy": macro["sensitivity"],
        **macro,
        **{name: Draws(values, everyone) for name, values in plain.items()},
        "answered_accuracy": Draws(mean(scored.right, answered), people(answered)),
    }
    for name, side in (("familiar", scored.familiar == 1), ("unfamiliar", scored.familiar == 0)):
        result.overall[f"{name}_accuracy"] = Draws(mean(scored.right, side), people(side))
    return result


def confidence_bins(top: np.ndarray) -> np.ndarray:
    return np.minimum((top * BINS).astype(int), BINS - 1)


def _auc(scored: Scored, label: int, resampling: Resampling) -> np.ndarray:
    """The chance that one of the class outranks one of the rest, with ties counting half."""
    levels, ranks = np.unique(scored.probabilities[:, label], return_inverse=True)
    own = scored.labels == label
    tallies = [resampling.tally(scored.patients, ranks, len(levels), v) for v in (own, ~own)]
    areas = []
    for weights in np.array_split(resampling.weights, 1 + len(levels) // 2000):  # bounds memory
        ill, others = (weights @ tally for tally in tallies)
        outranked = np.cumsum(others, axis=1) - others / 2
        areas.append((ill * outranked).sum(axis=1) / (ill.sum(axis=1) * others.sum(axis=1)))
    return np.concatenate(areas)
