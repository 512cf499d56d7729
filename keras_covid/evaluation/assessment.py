"""All that is measured of one model on held-out patients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from keras_covid.errors import UserError
from keras_covid.evaluation.class_map import ClassMap
from keras_covid.evaluation.intervals import Resampling
from keras_covid.evaluation.metrics import Measures, Scored, measure
from keras_covid.evaluation.scorers import Scorers
from keras_covid.evaluation.stress import FRAGILE_DROP, Change
from keras_covid.inference.thresholds import operating_points
from keras_covid.inference.verdict import Verdict
from keras_covid.runs.card import ModelCard
from keras_covid.runs.cohort import Cohort
from keras_covid.runtimes.classifier import Classifier

UNCHANGED = "unchanged"
UNDER_STRESS = ("balanced_accuracy", "auc", "ece", "confidence", "coverage", "answered_accuracy")


@dataclass(frozen=True)
class Assessment:
    card: ModelCard
    classes: ClassMap
    verdicts: dict[str, list[Verdict]]  # by "slice", for every row of `Slices`, and by "patient"
    rows: dict[str, np.ndarray]  # of `Slices`, for each of a level's: a patient's first
    sensitivity: float
    points: dict[int, float]  # the probability that flagged a class that often in validation
    levels: dict[str, Measures]  # "slice" and "patient"
    stress: dict[str, Measures]  # on a sample, UNCHANGED first

    @property
    def probabilities(self) -> np.ndarray:
        """Of the model's own classes, for every row of `Slices`."""
        return np.array([each.probabilities for each in self.verdicts["slice"]])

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
    scorers: Scorers,
    classes: ClassMap,
    changes: Mapping[str, Change],
    stress_slices: int,
    sensitivity: float | None = None,
) -> Assessment:
    slices, card = scorers.slices, scorers.card
    labels, patients = classes.of_data[slices.labels], slices.patients
    sensitivity = sensitivity or card.thresholds.sensitivity
    points = [_points(each, classes, sensitivity) for each in scorers.classifiers]
    flag_from = np.array(
        [[each.get(n, np.nan) for n in range(len(classes.names))] for each in points]
    )

    def scored(verdicts: Sequence[Verdict], rows: np.ndarray) -> Scored:
        own = np.reshape([each.probabilities for each in verdicts], (-1, len(card.classes)))
        merged, limits = classes.merge(own), flag_from[scorers.members[rows]]
        return Scored(
            *(merged, labels[rows], patients[rows], own.max(axis=1)),
            np.array([each.ok for each in verdicts], bool),
            np.array([-1 if each.familiar is None else each.familiar for each in verdicts], int),
            np.where(np.isnan(limits), -1, merged >= limits),
        )

    corpus, counted = slices.held.corpus, np.flatnonzero(slices.counted)
    known = corpus.people.patient_level or corpus.labels_scans
    people = slices.grouped(patients * (labels.max() + 1) + labels) if known else []
    verdicts = {
        "slice": [scorers.verdict(row) for row in np.arange(len(labels))[:, None]],
        "patient": [scorers.verdict(rows) for rows in people],
    }
    rows = {"slice": counted, "patient": np.array([each[0] for each in people], int)}
    own = {"slice": [verdicts["slice"][row] for row in counted], "patient": verdicts["patient"]}
    resampling = Resampling(patients, labels)
    levels = {level: measure(scored(own[level], rows[level]), resampling) for level in rows}
    stress = {}
    if stress_slices:
        sample = slices.sample(stress_slices)
        scores = {UNCHANGED: scorers.probabilities[sample]} | scorers.score_changed(sample, changes)
        draws = Resampling(patients[sample], labels[sample])
        least = np.array([each.card.thresholds.min_confidence for each in scorers.classifiers])
        for name, changed in scores.items():  # the lung finder does not see the changed slices
            found = scored([Verdict(each, None, {}) for each in changed], sample)
            answered = found.confidence >= least[scorers.members[sample]]
            stress[name] = measure(replace(found, answered=answered), draws)
    shown = {n: float(point) for n, point in enumerate(flag_from.mean(axis=0)) if point >= 0}
    return Assessment(card, classes, verdicts, rows, sensitivity, shown, levels, stress)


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
