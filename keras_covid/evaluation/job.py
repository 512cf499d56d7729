"""A whole evaluation: from runs and data to metrics.json, predictions.csv and report.html."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from keras_covid import storage
from keras_covid.data.config import DataConfig
from keras_covid.data.shortcuts import find_shortcuts
from keras_covid.errors import UserError
from keras_covid.evaluation.assessment import Assessment, assess
from keras_covid.evaluation.caveats import caveats
from keras_covid.evaluation.class_map import map_classes
from keras_covid.evaluation.config import EvaluationConfig
from keras_covid.evaluation.held_out import hold_out
from keras_covid.evaluation.mistakes import worst_mistakes
from keras_covid.evaluation.report import render
from keras_covid.evaluation.scoring import Scorer, Slices
from keras_covid.evaluation.stress import CHANGES
from keras_covid.inference.card import ModelCard

METRICS, PREDICTIONS, REPORT = "metrics.json", "predictions.csv", "report.html"
COMPARED = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision", "f1", "auc")


def evaluate(
    runs: Sequence[Path], data: DataConfig, out: Path, config: EvaluationConfig
) -> dict[str, Any]:
    """Returns what `metrics.json` holds: the first run in full, and the others beside it."""
    cards = [ModelCard.load(run) for run in runs]
    _claim(out)
    held = hold_out(data, runs, config.split, config.skip_seen, config.unrelated_ids)
    maps = [map_classes(held.corpus.classes, card.classes, config.class_map) for card in cards]
    for run, each in zip(runs, maps, strict=True):
        if [name.casefold() for name in each.names] != [name.casefold() for name in maps[0].names]:
            raise UserError(f"{run}: its classes are not those of {runs[0]}")
    slices, assessments = Slices.of(held), []
    for run, classes in zip(runs, maps, strict=True):
        scorer = Scorer(run)
        options = CHANGES, config.stress_slices, config.sensitivity
        assessments.append(assess(run, scorer, slices, classes, *options))
        if len(assessments) == 1:
            mistakes = worst_mistakes(scorer, slices, assessments[0])

    first = assessments[0]
    metrics = {"classes": first.classes.names, "data": _data(slices, first), **first.as_json()}
    mapped = replace(held.corpus, classes=maps[0].names, labels=maps[0].of_data[held.corpus.labels])
    metrics["shortcuts"] = {
        "training_data": first.card.data["shortcuts"],
        "scored_data": [asdict(each) for each in find_shortcuts(mapped, held.items)],
    }
    metrics["comparison"] = [_compared(each, first) for each in assessments[1:]]
    metrics["caveats"] = caveats(metrics, first.card)
    page = render(metrics, first, mistakes, runs[0])

    storage.write_text(out / METRICS, json.dumps(metrics, indent=2, allow_nan=False) + "\n")
    for stale in out.iterdir():
        if re.fullmatch(r"predictions-run\d+\.csv", stale.name):
            stale.unlink()
    for number, found in enumerate(assessments, start=1):
        name = PREDICTIONS if number == 1 else f"predictions-run{number}.csv"
        storage.save_csv(out / name, _rows(slices, found))
    storage.write_text(out / REPORT, page)
    return metrics


def _claim(out: Path) -> None:
    """An earlier evaluation is replaced, but no one else's files of the same names."""
    out.mkdir(parents=True, exist_ok=True)
    if (out / METRICS).is_file() and b'"caveats"' in (out / METRICS).read_bytes():
        return
    for name in (METRICS, PREDICTIONS, REPORT):
        if (out / name).exists():
            raise UserError(f"{out / name}: is not from `evaluate`; choose another --out")


def _data(slices: Slices, first: Assessment) -> dict[str, Any]:
    held, labels = slices.held, first.classes.of_data[slices.labels]
    return {
        "split": held.split,
        "same_source": held.own,
        "layout": held.corpus.layout,
        "labels": "scans" if held.corpus.labels_scans else "slices",
        "patient_level": held.corpus.people.patient_level,
        "left_out": len(held.corpus.left_out),
        "skipped_as_seen": held.skipped,
        "missing": held.missing,
        "ids_checked": held.ids_checked,
        "counts": {
            name: {
                "slices": int(np.sum(labels == label)),
                "people": len(np.unique(slices.patients[labels == label])),
            }
            for label, name in enumerate(first.classes.names)
        },
    }


def _compared(other: Assessment, first: Assessment) -> dict[str, Any]:
    differences = {
        level: {name: measures.minus(first.levels[level], name) for name in COMPARED}
        for level, measures in other.levels.items()
    }
    return other.as_json() | {"minus_first": differences}


def _rows(slices: Slices, found: Assessment) -> Iterator[list[Any]]:
    card, names, items = found.card, found.classes.names, slices.held.corpus.store.items
    head = ["row", "input", "slice", "patient", "label", "predicted", "status", "counted"]
    yield [*head, *(f"p_{name}" for name in card.classes)]
    labels = found.classes.of_data[slices.labels]
    guesses = found.classes.merge(found.probabilities).argmax(axis=1)
    for row, probabilities in enumerate(found.probabilities):
        item = items[slices.items[row]]
        status = card.thresholds.status(probabilities.max())
        yield [
            *(row + 1, item.source.name, slices.places[row], item.patient),
            *(names[labels[row]], names[guesses[row]], status, int(slices.counted[row])),
            *(float(f"{each:.8g}") for each in probabilities),
        ]
