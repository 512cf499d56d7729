"""A whole evaluation: from models and data to metrics.json, predictions.csv and report.html."""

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
from keras_covid.evaluation.cost import cost_of
from keras_covid.evaluation.held_out import MOVED_SHARE, HeldOut, hold_out
from keras_covid.evaluation.mistakes import worst_mistakes
from keras_covid.evaluation.report import render
from keras_covid.evaluation.slices import Slices
from keras_covid.evaluation.stress import CHANGES
from keras_covid.lungs.finder import open_finder
from keras_covid.runs.card import ModelCard
from keras_covid.runtimes.classifier import Classifier

METRICS, PREDICTIONS, REPORT = "metrics.json", "predictions.csv", "report.html"
LEFT_OUT = "left_out.csv"
OPTIONAL = re.compile(r"predictions-run\d+\.csv|left_out\.csv")
COMPARED = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision", "f1", "auc")


def evaluate(
    classifiers: Sequence[Classifier], data: DataConfig, out: Path, config: EvaluationConfig
) -> dict[str, Any]:
    """Returns what `metrics.json` holds: the first model in full, and the others beside it."""
    _claim(out)
    runs = [run for each in classifiers if (run := each.run)]
    held = hold_out(data, runs, config.split, config.skip_seen, config.unrelated_ids)
    maps = [map_classes(held.corpus.classes, e.card.classes, config.class_map) for e in classifiers]
    for number, (each, classes) in enumerate(zip(classifiers, maps, strict=True), start=1):
        if [*map(str.casefold, classes.names)] != [*map(str.casefold, maps[0].names)]:
            raise UserError(f"model {number}: its classes are not those of the first")
        if not each.run:
            _require_other_data(each.card, held, data.path)
    slices, options = Slices.of(held), (CHANGES, config.stress_slices, config.sensitivity)
    assessments = [assess(c, slices, m, *options) for c, m in zip(classifiers, maps, strict=True)]
    models = [_model(each) for each in classifiers]

    first = assessments[0]
    metrics = (
        {"classes": first.classes.names, "data": _data(slices, first)} | models[0] | first.as_json()
    )
    mapped = replace(held.corpus, classes=maps[0].names, labels=maps[0].of_data[held.corpus.labels])
    metrics["shortcuts"] = {
        "training_data": first.card.data["shortcuts"],
        "scored_data": [asdict(each) for each in find_shortcuts(mapped, held.items)],
    }
    metrics["comparison"] = [
        model | _compared(each, first)
        for model, each in zip(models[1:], assessments[1:], strict=True)
    ]
    metrics["caveats"] = caveats(metrics, first.card)
    mistakes = worst_mistakes(classifiers[0], slices, first, open_finder(data.finder))
    page = render(metrics, first, mistakes, classifiers[0].run)

    storage.write_text(out / METRICS, json.dumps(metrics, indent=2, allow_nan=False) + "\n")
    for stale in out.iterdir():
        if OPTIONAL.fullmatch(stale.name):
            stale.unlink()
    for number, found in enumerate(assessments, start=1):
        name = PREDICTIONS if number == 1 else f"predictions-run{number}.csv"
        storage.save_csv(out / name, _rows(slices, found))
    if left_out := [(each.name, each.reason) for each in held.corpus.left_out]:
        storage.save_csv(out / LEFT_OUT, [("input", "reason"), *left_out])
    storage.write_text(out / REPORT, page)
    return metrics


def _claim(out: Path) -> None:
    """An earlier evaluation is replaced, but no one else's files of the same names."""
    out.mkdir(parents=True, exist_ok=True)
    if storage.is_marked(out / METRICS, '"skipped_as_seen"'):
        return
    for file in out.iterdir():
        if file.name in (METRICS, PREDICTIONS, REPORT) or OPTIONAL.fullmatch(file.name):
            raise UserError(f"{file}: is not from `evaluate`; choose another --out")


def _require_other_data(card: ModelCard, held: HeldOut, path: str) -> None:
    """Without its run, only the counts in a card can show that these are a model's own patients."""
    corpus, counts = held.corpus, card.data["counts"]
    sizes = np.diff(corpus.store.starts)[held.items]
    scored = {
        name: sizes[corpus.labels[held.items] == n].sum() for n, name in enumerate(corpus.classes)
    }
    for splits in (["train"], ["train", "val"], list(counts)):
        seen = {name: sum(counts[s][name]["slices"] for s in splits) for name in card.classes}
        if all(MOVED_SHARE * count <= scored.get(name, 0) <= count for name, count in seen.items()):
            raise UserError(
                f"{path}: looks like the data that the model was trained on, and only its run "
                "knows the test patients; give that as --run"
            )


def _model(classifier: Classifier) -> dict[str, Any]:
    card = classifier.card
    facts = {
        "name": card.network["name"],
        "recipe": card.recipe,
        "seed": card.training["seed"],
        "image_size": card.network["image_size"],
        "runtime": classifier.runtime,
        "patients_known": classifier.run is not None,
    }
    return {"model": facts | cost_of(classifier)._asdict()}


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
        status = "uncertain" if card.thresholds.doubt(probabilities.max()) else "ok"
        yield [
            *(row + 1, item.source.name, slices.places[row], item.shown_id),
            *(names[labels[row]], names[guesses[row]], status, int(slices.counted[row])),
            *(float(f"{each:.8g}") for each in probabilities),
        ]
