"""All that is measured of one run on held-out patients."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_covid.evaluation import cost
from keras_covid.evaluation.class_map import ClassMap
from keras_covid.evaluation.intervals import Resampling
from keras_covid.evaluation.metrics import Measures, Scored, measure
from keras_covid.evaluation.scoring import Scorer, Slices
from keras_covid.evaluation.stress import FRAGILE_DROP, Change
from keras_covid.inference.card import ModelCard
from keras_covid.inference.cohort import Cohort
from keras_covid.inference.scan_rule import scan_probabilities
from keras_covid.inference.thresholds import operating_points

UNCHANGED = "unchanged"
UNDER_STRESS = ("balanced_accuracy", "auc", "ece", "confidence", "coverage", "answered_accuracy")


@dataclass(frozen=True)
class Assessment:
    card: ModelCard
    classes: ClassMap
    probabilities: np.ndarray  # of the model's own classes, for every row of `Slices`
    sensitivity: float
    points: dict[int, float]  # the probability that flagged a class that often in validation
    levels: dict[str, Measures]  # "slice" and "patient"
    stress: dict[str, Measures]  # on a sample, UNCHANGED first
    parameters: int
    flops: int

    @property
    def fragile(self) -> list[str]:
        """The changes under which the model falls apart."""
        drops = {name: self._change(name)["value"] for name in self.stress}
        return [name for name, change in drops.items() if change < -FRAGILE_DROP]

    def as_json(self) -> dict[str, Any]:
        card, names = self.card, self.classes.names
        return {
            "model": {
                "name": card.network["name"],
                "recipe": card.recipe,
                "seed": card.training["seed"],
                "image_size": card.network["image_size"],
                "parameters": self.parameters,
                "flops": self.flops,
            },
            **{level: measures.as_json(names) for level, measures in self.levels.items()},
            "thresholds": {
                "temperature": card.temperature,
                "min_confidence": card.thresholds.min_confidence,
                "sensitivity": self.sensitivity,
                "by_class": {names[label]: point for label, point in self.points.items()},
            },
            "stress": {
                name: {"count": len(each.scored.labels), "change": self._change(name)}
                | {key: each.interval(each.overall[key]) for key in UNDER_STRESS}
                for name, each in self.stress.items()
            },
            "fragile": self.fragile,
        }

    def _change(self, name: str) -> Any:
        return self.stress[name].minus(self.stress[UNCHANGED], "balanced_accuracy")


def assess(
    run: Path,
    scorer: Scorer,
    slices: Slices,
    classes: ClassMap,
    changes: Mapping[str, Change],
    stress_slices: int,
    sensitivity: float | None = None,
) -> Assessment:
    card, labels, patients = scorer.card, classes.of_data[slices.labels], slices.patients
    sensitivity = sensitivity or card.thresholds.sensitivity
    points = _points(run, card, classes, sensitivity)
    resampling = Resampling(patients, labels)

    def measured(probabilities: np.ndarray, rows: np.ndarray, draws: Resampling) -> Measures:
        merged, confidence = classes.merge(probabilities), probabilities.max(axis=1)
        scored = Scored(merged, labels[rows], patients[rows], confidence)
        return measure(scored, draws, card.thresholds.min_confidence, points)

    every = scorer.score(slices.images(range(len(labels))), len(labels), "Scoring")
    counted = np.flatnonzero(slices.counted)
    cases = _cases(slices, labels)
    pooled = [scan_probabilities(every[rows], card.healthy, card.scan_rule) for rows in cases]
    firsts = np.array([rows[0] for rows in cases], int)
    levels = {
        "slice": measured(every[counted], counted, resampling),
        "patient": measured(np.reshape(pooled, (-1, len(card.classes))), firsts, resampling),
    }
    stress = {}
    if stress_slices:
        rows = slices.sample(stress_slices)
        scores = {UNCHANGED: every[rows]} | scorer.score_changed(slices, rows, changes)
        draws = Resampling(patients[rows], labels[rows])
        stress = {name: measured(each, rows, draws) for name, each in scores.items()}
    size = cost.parameters(scorer.network), cost.flops(scorer.network)
    return Assessment(card, classes, every, sensitivity, points, levels, stress, *size)


def _points(run: Path, card: ModelCard, classes: ClassMap, sensitivity: float) -> dict[int, float]:
    cohort = Cohort.load(run)
    merged, labels = classes.merge(cohort.val_probabilities), classes.of_model[cohort.val_labels]
    points = operating_points(merged, labels, cohort.val_groups, sensitivity)
    healthy = None if card.healthy is None else classes.of_model[card.healthy]
    return {label: point for label, point in points.items() if label != healthy}


def _cases(slices: Slices, labels: np.ndarray) -> list[np.ndarray]:
    """The counted rows of each patient and label. Lone slices without IDs make no patients."""
    corpus, rows = slices.held.corpus, np.flatnonzero(slices.counted)
    if not corpus.people.patient_level and not corpus.labels_scans:
        return []
    keys = (slices.patients * (labels.max() + 1) + labels)[rows]
    order = np.argsort(keys, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1)
