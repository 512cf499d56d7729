"""A scan's result, as the dictionary that `predict` returns and prints."""

from typing import Any

import numpy as np

from keras_covid.data.dataset import CLEAR_LUNGS, UNINFORMATIVE, plain_name
from keras_covid.imaging.scan import Scan
from keras_covid.inference.pooling import pool
from keras_covid.lungs.coverage import scan_doubt
from keras_covid.lungs.masks import Lungs
from keras_covid.runs.card import ModelCard
from keras_covid.runtimes.classifier import Classifier

Record = dict[str, Any]
MOST_SUSPICIOUS = 5


def scan_record(scan: Scan, lungs: Lungs, rows: np.ndarray, classifier: Classifier) -> Record:
    """`rows` has the probabilities of the slices with lung."""
    card = classifier.card

    def verdict(probabilities: np.ndarray) -> Record:
        return {
            "label": card.classes[probabilities.argmax()],
            "probabilities": dict(zip(card.classes, probabilities.tolist(), strict=True)),
        }

    # Such a slice is not healthy, and would otherwise be among the most suspicious.
    judged = np.array([plain_name(name) != UNINFORMATIVE for name in card.classes])[rows.argmax(1)]
    pooled = pool(rows[judged] if judged.any() else rows, card.healthy, card.scan_rule)
    summary, label = lungs.summary(), card.classes[pooled.argmax()]
    doubts = [*filter(None, (scan_doubt(scan, lungs), card.thresholds.doubt(pooled.max())))]
    if len(scan.pixels) > 1 and summary["involved"] and plain_name(label) in CLEAR_LUNGS:
        doubts.append(
            f"it is called {label}, but {summary['involvement']:.1%} of the lungs has opacities"
        )
    suspicion = rows[:, pooled.argmax()] if card.healthy is None else -rows[:, card.healthy]
    by_index = dict(zip(lungs.slices.tolist(), map(verdict, rows), strict=True))
    points = card.thresholds.by_class.items()
    return {
        "input": scan.name,
        **({"status": "uncertain", "reason": "; ".join(doubts)} if doubts else {"status": "ok"}),
        **verdict(pooled),
        "flagged": [name for name, point in points if pooled[card.classes.index(name)] >= point],
        "calibrated": (len(scan.pixels) > 1) == (card.labels == "scans"),
        "runtime": classifier.runtime,
        "lungs": summary,
        "most_suspicious": lungs.slices[
            np.lexsort((-suspicion, ~judged))[:MOST_SUSPICIOUS]
        ].tolist(),
        "slices": [
            {"index": index, "instance": scan.instance(index), "file": file}
            | {"lung": index in by_index}
            | by_index.get(index, {})
            for index, file in enumerate(scan.slice_names)
        ],
    }


def explained_class(record: Record, card: ModelCard) -> str:
    """The likeliest disease, even in a healthy scan: health is nowhere in particular."""
    diseases = [name for name in card.classes if name != card.healthy_class]
    diseases = [name for name in diseases if plain_name(name) != UNINFORMATIVE] or diseases
    return max(diseases, key=record["probabilities"].get)


def top_slices(record: Record, name: str, count: int) -> list[int]:
    """The slices likeliest to show a class, kept apart so that each shows something new."""
    lung = [each for each in record["slices"] if each["lung"]]
    gap, chosen = max(1, len(lung) // (4 * count)), list[int]()
    for each in sorted(lung, key=lambda each: -each["probabilities"][name]):
        if len(chosen) < count and all(abs(each["index"] - other) >= gap for other in chosen):
            chosen.append(each["index"])
    return chosen
