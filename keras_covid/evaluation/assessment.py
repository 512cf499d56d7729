"""All that is measured of one model on held-out patients."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from keras_covid.errors import UserError
from keras_covid.evaluation.class_map import ClassMap
from keras_covid.evaluation.intervals import Resampling
from keras_covid.evaluation.metrics import Measures, Scored, measure
from keras_covid.evaluation.slices import Slices
from keras_covid.evaluation.stress import FRAGILE_DROP, Change
from keras_covid.inference.thresholds import operating_points
from keras_covid.runs.card import ModelCard
from keras_covid.runs.cohort import Cohort
from keras_covid.runtimes.classifier import Classifier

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

    @property
    def fragile(self) -> list[str]:
        """The changes under which the model falls apart."""
        drops = {name: self._change(name)["value"] for name in self.stress}
        return [name for name, change in drops.items() if change < -FRAGILE_DROP]

    def as_json(self) -> dict[str, Any]:
        card, names = self.card, self.classes.names
        return {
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
    classifier: Classifier,
    slices: Slices,
    classes: ClassMap,
    changes: Mapping[str, Change],
    stress_slices: int,
    sensitivity: float | None = None,
) -> Assessment:
    card, labels, patients = classifier.card, classes.of_data[slices.labels], slices.patients
    sensitivity = sensitivity or card.thresholds.sensitivity
    points = _points(classifier, classes, sensitivity)
    resampling = Resampling(patients, labels)

    def measured(probabilities: np.ndarray, rows: np.ndarray, draws: Resampling) -> Measures:
        merged, confidence = classes.merge(probabilities), probabilities.max(axis=1)
        scored = Scored(merged, labels[rows], patients[rows], confidence)
        return measure(scored, draws, card.thresholds.min_confidence, points)

    every, counted = slices.score(classifier), np.flatnonzero(slices.counted)
    pooled, firsts = slices.pooled(every, patients * (labels.max() + 1) + labels, card)
    corpus = slices.held.corpus
    if not corpus.people.patient_level and not corpus.labels_scans:  # no ID, so no patient
        pooled, firsts = pooled[:0], firsts[:0]
    levels = {
        "slice": measured(every[counted], counted, resampling),
        "patient": measured(pooled, firsts, resampling),
    }
    stress = {}
    if stress_slices:
        rows = slices.sample(stress_slices)
        scores = {UNCHANGED: every[rows]} | slices.score_changed(classifier, rows, changes)
        draws = Resampling(patients[rows], labels[rows])
        stress = {name: measured(each, rows, draws) for name, each in scores.items()}
    return Assessment(card, classes, every, sensitivity, points, levels, stress)


def _points(classifier: Classifier, classes: ClassMap, sensitivity: float) -> dict[int, float]:
    card = classifier.card
    if (run := classifier.run) is None:  # the card has those of classes that are not merged
        if sensitivity != card.thresholds.sensitivity:
            raise UserError("--sensitivity needs the validation scores in the run; give --run")
        stored = card.thresholds.by_class
        return {n: stored[name] for n, name in enumerate(classes.names) if name in stored}
    cohort = Cohort.load(run)
    merged, labels = classes.merge(cohort.val_probabilities), classes.of_model[cohort.val_labels]
    points = operating_points(merged, labels, cohort.val_groups, sensitivity)
    healthy = None if card.healthy is None else classes.of_model[card.healthy]
    return {label: point for label, point in points.items() if label != healthy}
