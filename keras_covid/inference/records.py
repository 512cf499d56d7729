"""A scan's result, as the dictionary that `predict` returns and prints."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from keras_covid.data.dataset import UNINFORMATIVE, plain_name
from keras_covid.imaging.scan import Scan
from keras_covid.inference.pooling import Pooling
from keras_covid.inference.verdict import judge, reasons
from keras_covid.lungs.coverage import scan_doubt
from keras_covid.lungs.findings import Findings
from keras_covid.lungs.masks import Lungs
from keras_covid.runs.card import ModelCard
from keras_covid.runtimes.classifier import Classifier

Record = dict[str, Any]
MOST_SUSPICIOUS = 5


def scan_record(
    scan: Scan,
    lungs: Lungs,
    findings: Findings,
    rows: Mapping[int, np.ndarray],
    classifier: Classifier,
) -> Record:
    """`rows` has the probabilities of the slices that were classified, by index."""
    card, pooling = classifier.card, Pooling.of(classifier.card)

    def answer(probabilities: np.ndarray) -> Record:
        return {
            "label": card.classes[probabilities.argmax()],
            "probabilities": dict(zip(card.classes, probabilities.tolist(), strict=True)),
        }

    chosen = pooling.choose(findings)
    verdict = judge(card, np.array([rows[index] for index in chosen]), findings)
    own = [text for name, text in reasons(card).items() if verdict.doubts.get(name)]
    doubts, pooled = [*filter(None, (scan_doubt(scan, lungs), *own))], verdict.probabilities
    read = np.unique(chosen)
    table = np.array([rows[index] for index in read])
    suspicion = table[:, pooled.argmax()] if card.healthy is None else pooling.suspicion(table)
    points = card.thresholds.by_class.items()
    return {
        "input": scan.name,
        **({"status": "uncertain", "reason": "; ".join(doubts)} if doubts else {"status": "ok"}),
        **answer(pooled),
        "flagged": [name for name, point in points if pooled[card.classes.index(name)] >= point],
        "calibrated": (len(scan.pixels) > 1) == (card.labels == "scans"),
        "familiar": None if verdict.familiar is None else bool(verdict.familiar),
        "runtime": classifier.runtime,
        "lungs": lungs.summary(),
        "most_suspicious": read[np.argsort(-suspicion, kind="stable")[:MOST_SUSPICIOUS]].tolist(),
        "slices": [
            {"index": index, "instance": scan.instance(index), "file": file}
            | {"lung": bool(findings.lung[index])}
            | (answer(rows[index]) if index in rows else {})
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
    for each in sorted(
        (each for each in lung if "label" in each), key=lambda each: -each["probabilities"][name]
    ):
        if len(chosen) < count and all(abs(each["index"] - other) >= gap for other in chosen):
            chosen.append(each["index"])
    return chosen
