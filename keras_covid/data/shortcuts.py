"""How well the label follows from things that are not the disease."""

import os
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from keras_covid.data.cache import STATISTICS
from keras_covid.data.prepare import Corpus
from keras_covid.imaging.files import ITK_SUFFIXES, PICTURE_SUFFIXES

MAX_ITEMS = 5000  # a sample of this size measures a shortcut well enough
FOLDS = 5
KNOWN_SUFFIXES = (*PICTURE_SUFFIXES, *ITK_SUFFIXES, ".dcm", ".nii", ".gz")
FLAG_AUC = 0.8
FLAG_GAIN = 0.4  # the share of the way from chance to a perfect score


@dataclass(frozen=True)
class Shortcut:
    cue: str
    balanced_accuracy: float  # of a random forest that sees the cue alone, on unseen patients
    chance: float
    feature: str  # the single feature that best tells a class from the rest
    label: str
    auc: float
    flagged: bool

    def __str__(self) -> str:
        return (
            f"{self.cue} alone: {self.balanced_accuracy:.0%} balanced accuracy (chance "
            f"{self.chance:.0%}); {self.feature} has an AUC of {self.auc:.2f} for {self.label}"
        )


def find_shortcuts(corpus: Corpus, among: np.ndarray | None = None) -> list[Shortcut]:
    """One result for each cue that varies. Empty if there are too few patients to tell."""
    items = np.arange(len(corpus.labels)) if among is None else among
    chosen = np.sort(np.random.default_rng(0).permutation(items)[:MAX_ITEMS])
    labels, groups = corpus.labels[chosen], corpus.people.groups[chosen]
    present = np.unique(labels)
    if len(np.unique(groups)) < 2 * FOLDS or len(present) < 2:
        return []
    shortcuts = []
    for cue, rows in _cues(corpus, chosen).items():
        vectorizer = DictVectorizer(sparse=False)
        features = vectorizer.fit_transform(rows)
        if not features.size or not np.ptp(features, axis=0).any():
            continue
        forest = RandomForestClassifier(
            30, min_samples_leaf=2, class_weight="balanced", random_state=0
        )
        guesses = cross_val_predict(forest, features, labels, groups=groups, cv=GroupKFold(FOLDS))
        accuracy, chance = float(balanced_accuracy_score(labels, guesses)), 1 / len(present)
        auc, feature, label = max(
            (_separation(labels == label, column), name, corpus.classes[label])
            for name, column in zip(vectorizer.feature_names_, features.T, strict=True)
            for label in present
        )
        flagged = accuracy > chance + FLAG_GAIN * (1 - chance) or (
            auc > FLAG_AUC and accuracy > chance + 0.1
        )
        shortcuts.append(Shortcut(cue, accuracy, chance, feature, label, auc, flagged))
    return shortcuts


def _separation(truth: np.ndarray, values: np.ndarray) -> float:
    auc = float(roc_auc_score(truth, values))
    return max(auc, 1 - auc)


def _cues(corpus: Corpus, chosen: np.ndarray) -> dict[str, list[dict[str, float | str]]]:
    store = corpus.store
    shapes, statistics = store.column("shape"), store.column("statistics")
    cues: dict[str, list[dict[str, float | str]]] = {}
    for index in chosen:
        source, slices = store.items[index].source, store.slices_of(index)
        suffix = os.path.splitext(source.files[0].name)[1].lower()
        rows, columns = shapes[slices[0]]
        found = {
            "image size": {"rows": rows, "columns": columns, "slice count": len(slices)},
            # Anything else after a dot may be part of a UID or a name.
            "file type": {"suffix": suffix if suffix in KNOWN_SUFFIXES else "other"},
            "intensity statistics": dict(
                zip(STATISTICS, statistics[slices].mean(axis=0), strict=True)
            ),
            "acquisition tags": dict(source.acquisition.tags),
        }
        for cue, features in found.items():
            cues.setdefault(cue, []).append(features)
    return cues
