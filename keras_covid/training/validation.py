"""Scores and calibration on validation patients."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.metrics import accuracy_score, recall_score

from keras_covid.data.sampling import balanced_weights
from keras_covid.inference.pooling import pool_scans
from keras_covid.runs.card import ScanRule

# A few patients who are all classified rightly would otherwise drive the temperature to zero.
TEMPERATURE_RANGE = (0.5, 10.0)


@dataclass(frozen=True)
class Validation:
    """The labelled slices or scans that a run is steered by."""

    labels: np.ndarray
    groups: np.ndarray
    sizes: np.ndarray  # how many slices each has
    healthy: int | None

    def scores(self, logits: np.ndarray) -> dict[str, float]:
        probabilities = self.probabilities(logits)
        guesses, present = probabilities.argmax(axis=1), np.unique(self.labels)
        return {
            "loss": self._loss(probabilities),
            "accuracy": float(accuracy_score(self.labels, guesses)),
            "balanced_accuracy": float(
                recall_score(self.labels, guesses, labels=present, average="macro")
            ),
        }

    def temperature(self, logits: np.ndarray) -> float:
        """What to divide the logits by for the least loss (Guo et al. 2017)."""
        best = minimize_scalar(
            lambda log: self._loss(self.probabilities(logits / math.exp(log))),
            bounds=np.log(TEMPERATURE_RANGE),
            method="bounded",
        )
        return math.exp(best.x)

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        slices = softmax(logits.astype(np.float64), axis=1)
        return pool_scans(slices, self.sizes, self.healthy, ScanRule())

    def _loss(self, probabilities: np.ndarray) -> float:
        """Cross-entropy with classes weighted alike, and patients within a class."""
        likelihoods = probabilities[np.arange(len(self.labels)), self.labels]
        return float(-balanced_weights(self.labels, self.groups) @ np.log(likelihoods + 1e-30))
