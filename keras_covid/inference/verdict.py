"""A scan's answer, and the reasons to doubt it. `ops` is NumPy or, in an export, `keras.ops`."""

from typing import Any, NamedTuple

import numpy as np

from keras_covid.data.dataset import CLEAR_LUNGS, plain_name
from keras_covid.inference.familiarity import strangeness
from keras_covid.inference.pooling import Pooling, involvement
from keras_covid.lungs.findings import Findings
from keras_covid.lungs.masks import INVOLVED
from keras_covid.runs.card import ModelCard

MAX_DISAGREEMENT = 0.5  # between the finder's and the network's probability of opacities
BEYOND_DOUBT = 0.95  # the finder's probability at which its word holds for another source too


class Verdict(NamedTuple):
    probabilities: Any
    familiar: Any  # None if the model does not know what its data looked like
    doubts: dict[str, Any]  # whether each holds: "unfamiliar", "disagreement" and "confidence"

    @property
    def ok(self) -> bool:
        return not any(self.doubts.values())


def judge(card: ModelCard, rows: Any, findings: Findings, ops: Any = np) -> Verdict:
    """`rows` has the probabilities of the slices that `Pooling.choose` gave."""
    pooling = Pooling.of(card)
    pooled = pooling.pool(rows, findings, ops)
    label, whole = ops.argmax(pooled), ops.size(findings.lung) > 1
    by_finder, familiar, doubts = pooling.involved(findings, ops), None, {}
    if card.familiarity:
        score = strangeness(card.familiarity, findings.appearance[None], ops)[0]
        familiar = (score <= card.familiarity.threshold) | (ops.sum(findings.lung) < 1)
        # Whether lungs have opacities carries over to other hospitals. Their cause does not.
        sure = ops.take(_settled_by_involvement(pooling), label) * (2 * by_finder - 1)
        doubts["unfamiliar"] = ~familiar & ~(whole & (sure > 2 * BEYOND_DOUBT - 1))
    if pooling.opacities.classes:
        gap = ops.abs(by_finder - pooling.opacity_in_slices(rows, ops))
        doubts["disagreement"] = gap > MAX_DISAGREEMENT
    else:  # its diseases are not opacities, but a lung that has some is not normal
        clear = np.isin([*map(plain_name, card.classes)], CLEAR_LUNGS).astype(np.float32)
        doubts["disagreement"] = whole & (
            ops.take(clear, label) * involvement(findings, ops) >= INVOLVED
        )
    doubts["confidence"] = ops.max(pooled) < card.thresholds.min_confidence
    return Verdict(pooled, familiar, doubts)


def reasons(card: ModelCard) -> dict[str, str]:
    """For each of a verdict's doubts."""
    return {
        "unfamiliar": "it is unlike the model's data, so the answer is not to be trusted: "
        "`calibrate` the model on labelled patients from this source",
        "disagreement": "the lung finder and the network disagree on whether it has opacities: "
        "look at the slices, and `calibrate` the model if that is common here",
        "confidence": "the top probability is under the abstention threshold of "
        f"{card.thresholds.min_confidence:.2f}",
    }


def _settled_by_involvement(pooling: Pooling) -> np.ndarray:
    """For each class, 1 if opacities alone show it, -1 if their absence does, and else 0."""
    if not pooling.by_opacities_alone or pooling.healthy is None:
        return np.zeros(len(pooling.classes), np.float32)
    return pooling.opaque * np.float32(pooling.opaque.sum() == 1) - (1 - pooling.opaque)
