"""The scan rule: which slices are classified, and how their probabilities become a scan's.

`ops` is NumPy or, in training and in an export, `keras.ops`.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from keras_covid.data.dataset import CLEAR_LUNGS, UNINFORMATIVE, class_key, plain_name
from keras_covid.lungs.findings import Findings, draw
from keras_covid.lungs.masks import INVOLVED
from keras_covid.runs.card import ModelCard, Opacities, ScanRule

BY_LESION = 8  # slices
SPREAD = 32  # slices, or SPREAD_AS_CHECK where involvement tells ill from healthy
SPREAD_AS_CHECK = 4
STEEPNESS = 3  # twice the threshold's involvement gives odds of 8 to 1
KNOWN_OPACITIES = ("covid", "pneumonia", "cap")


@dataclass(frozen=True)
class Pooling:
    classes: tuple[str, ...]
    healthy: int | None
    opacities: Opacities
    labels_scans: bool

    @classmethod
    def of(cls, card: ModelCard) -> Self:
        opacities = card.opacities or _by_name(card)
        return cls(card.classes, card.healthy, opacities, card.labels == "scans")

    @property
    def opaque(self) -> np.ndarray:
        """1 for each class that shows as opacities."""
        return np.isin(self.classes, self.opacities.classes).astype(np.float32)

    @property
    def by_opacities_alone(self) -> bool:
        """Whether every disease shows as opacities."""
        return len(self.opacities.classes) == len(self.classes) - (self.healthy is not None)

    def choose(self, findings: Findings, ops: Any = np) -> Any:
        """Slices by their share of the lesions, and then by their share of the lungs."""
        spread = SPREAD_AS_CHECK if self.by_opacities_alone and not self.labels_scans else SPREAD
        lung = findings.lung * np.float32(1) + 1e-9  # a data set may label slices without any
        lesion = findings.lesion * np.float32(1) + 1e-5 * lung if self.opacities.classes else lung
        by_lung = draw(lung, spread, ops)
        # Unread without opacities, so none that would cost a further pass.
        first = draw(lesion, BY_LESION, ops) if self.opacities.classes else by_lung[:BY_LESION]
        return ops.concatenate([first, by_lung])

    def pool(self, rows: Any, findings: Findings, ops: Any = np) -> Any:
        """A scan's probabilities, from those of the slices that `choose` gave."""
        seen = self._most_suspicious(rows, ops)
        if not self.opacities.classes:
            return seen
        kind = _normalised(ops.mean(rows[:BY_LESION], axis=0), self.opaque, ops)
        by_lesions = kind
        if not self.opaque.all():
            ill = self.involved(findings, ops)
            by_lesions = ill * kind + (1 - ill) * _normalised(seen, 1 - self.opaque, ops)
        # A lone slice's answer is the network's own.
        weight = ops.where(ops.size(findings.lung) > 1, self.opacities.weight, 0.0)
        return weight * by_lesions + (1 - weight) * seen

    def involved(self, findings: Findings, ops: Any = np) -> Any:
        """The probability of an opacity class by the lung finder alone."""
        odds = (involvement(findings, ops) / self.opacities.involved) ** STEEPNESS
        return odds / (1 + odds)

    def opacity_in_slices(self, rows: Any, ops: Any = np) -> Any:
        """The same by the network alone."""
        views = (ops.mean(rows[:BY_LESION], axis=0), self._most_suspicious(rows, ops))
        return ops.maximum(*(ops.sum(each * self.opaque) for each in views))

    def suspicion(self, rows: Any, ops: Any = np) -> Any:
        """iCTCF's slices with too little lung are not healthy, but come last all the same."""
        assert self.healthy is not None
        names = [plain_name(name) for name in self.classes]
        if UNINFORMATIVE not in names:
            return -rows[:, self.healthy]
        blank = ops.argmax(rows, axis=1) == names.index(UNINFORMATIVE)
        return ops.where(blank, -2.0, -rows[:, self.healthy])

    def _most_suspicious(self, rows: Any, ops: Any) -> Any:
        spread = rows[BY_LESION:]
        suspicion = None if self.healthy is None else self.suspicion(spread, ops)
        return top_mean(spread, suspicion, ops)


def involvement(findings: Findings, ops: Any = np) -> Any:
    return ops.sum(findings.lesion) / ops.maximum(ops.sum(findings.lung), 1)


def top_mean(probabilities: Any, suspicion: Any, ops: Any = np) -> Any:
    """The mean over the most suspicious share of the slices in (..., slices, classes).

    A slice on the edge of the share counts in part. Without a suspicion, all count alike.
    """
    if suspicion is None:
        return ops.mean(probabilities, axis=-2)
    count = probabilities.shape[-2]
    ranks = ops.argsort(ops.argsort(-suspicion, axis=-1), axis=-1)
    top = ScanRule().top_share * count
    by_rank = np.clip(top - np.arange(count), 0, 1) / top
    return ops.sum(ops.take(by_rank.astype(np.float32), ranks)[..., None] * probabilities, axis=-2)


def _normalised(probabilities: Any, among: np.ndarray, ops: Any) -> Any:
    own = (probabilities + 1e-12) * among
    return own / ops.sum(own)


def _by_name(card: ModelCard) -> Opacities:
    """A run of format 1 has not measured which classes show as opacities."""
    clear = plain_name(card.healthy_class or "") in CLEAR_LUNGS
    known = tuple(name for name in card.classes if clear and class_key(name) in KNOWN_OPACITIES)
    return Opacities(classes=known, involved=INVOLVED, weight=1)
