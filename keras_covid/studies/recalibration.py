"""A new run with a model's weights, calibrated on other patients."""

import logging
import math
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from keras_covid import storage
from keras_covid.data.prepare import SplitCorpus
from keras_covid.data.split import DROPPED, TRAIN, VAL
from keras_covid.errors import UserError
from keras_covid.evaluation.class_map import map_classes
from keras_covid.evaluation.config import EvaluationConfig
from keras_covid.evaluation.held_out import hold_out
from keras_covid.evaluation.job import data_for
from keras_covid.evaluation.slices import Slices
from keras_covid.inference.calibration import Validation, familiarity_of, fit_pooling
from keras_covid.inference.pooling import Pooling
from keras_covid.inference.thresholds import ANSWERED_ACCURACY
from keras_covid.runs.card import FORMAT_VERSION, ModelCard
from keras_covid.runs.cohort import Cohort
from keras_covid.runs.folders import HISTORY
from keras_covid.runtimes.classifier import Classifier
from keras_covid.training.model_card import counts, finish
from keras_covid.training.run_folder import write_state

log = logging.getLogger(__name__)

FEWEST_PATIENTS = 3  # in each of two classes
OWN_OPTIONS = ("sensitivity", "skip_seen", "unrelated_ids")


def calibrate(classifier: Classifier, options: Mapping[str, Any], out: Path) -> ModelCard:
    """`options` are `OWN_OPTIONS` and those of `DataConfig`. `out` appears whole, or not at all."""
    if out.is_file() or any(out.glob("*")):
        raise UserError(f"{out}: is not empty; choose a new folder for --out")
    if classifier.local is None:
        raise UserError("a server's model cannot be calibrated; give its run or its export")
    if (run := classifier.run) is None:
        raise UserError("only its run knows whom this model has seen; give that as MODEL")
    config = EvaluationConfig.parse(
        {k: v for k, v in options.items() if k in OWN_OPTIONS}, "options"
    )
    data, class_map = data_for(
        classifier, {k: v for k, v in options.items() if k not in OWN_OPTIONS}
    )
    held = hold_out(data, [run], "development", config.skip_seen, config.unrelated_ids, advice="")
    corpus, old = held.corpus, classifier.card
    items = held.items[held.run_splits[held.items] != TRAIN]
    classes = map_classes(corpus.classes, old.classes, class_map)
    sensitivity = config.sensitivity or old.thresholds.sensitivity
    _require_enough(
        classes.of_data[corpus.labels[items]],
        corpus.people.groups[items],
        classes.names,
        sensitivity,
    )

    meanings = classes.of_data[:, None] == classes.of_model
    pooling = replace(Pooling.of(old), labels_scans=corpus.labels_scans)
    if (meanings.sum(axis=1) == 1).all() and meanings[corpus.labels[items]].any(axis=0).all():
        as_model = replace(
            corpus, classes=old.classes, labels=meanings.argmax(axis=1)[corpus.labels]
        )
        pooling = fit_pooling(as_model, held.items, old.healthy)
    validation, slices = (
        Validation.of(corpus, items, pooling, meanings),
        Slices.of(replace(held, items=items)),
    )
    logits = np.log(slices.score(classifier, slices.rows_of(validation.slices)) + 1e-30)
    fitted = validation.calibration(logits, old.temperature if old.members else None)
    pooled = validation.probabilities(logits, **fitted)
    values = validation.card_values(pooled, sensitivity, fitted.get("lesion_weight"))
    # A class that the local labels do not name keeps its operating point.
    points = old.thresholds.by_class | values["thresholds"].by_class
    splits = np.full(len(corpus.labels), DROPPED)
    splits[items] = VAL
    local = SplitCorpus(corpus, splits, old.healthy)
    card = old.model_copy(
        update=values
        | {
            "format_version": FORMAT_VERSION,
            "temperature": old.temperature * fitted["temperature"],
            "thresholds": values["thresholds"].model_copy(update={"by_class": points}),
            "familiarity": familiarity_of(corpus, held.items),
            "validation": validation.scores(pooled),
            "data": old.data | {"calibration": counts(local)["val"]},
        }
    )
    _warn_if_inaccurate(pooled, validation, card)
    cohort = replace(Cohort.of(local, pooled), val_labels=validation.labels(pooled))
    out.parent.mkdir(parents=True, exist_ok=True)
    with storage.atomic(out) as partial:
        partial.mkdir()
        stated = {"data": data.model_dump(mode="json", exclude_none=True), "model": card.network}
        write_state(partial, stated, local)
        if (run / HISTORY).exists():
            shutil.copy(run / HISTORY, partial)
        finish(partial, card, classifier.local.weights, cohort.after(Cohort.load(run)))
    return card


def _require_enough(
    labels: np.ndarray, groups: np.ndarray, names: tuple[str, ...], sensitivity: float
) -> None:
    people = {name: len(np.unique(groups[labels == n])) for n, name in enumerate(names)}
    listed = ", ".join(f"{name} {count}" for name, count in people.items())
    if sum(count >= FEWEST_PATIENTS for count in people.values()) < 2:
        raise UserError(
            f"too few patients that the model was not trained on ({listed}): calibration needs "
            f"{FEWEST_PATIENTS} in each of two classes at the very least"
        )
    wanted = max(10, math.ceil(1 / max(1 - sensitivity, 0.01) - 1e-6))
    if min(people.values()) < wanted:
        log.warning(
            "Too few patients for firm thresholds (%s): %.0f%% sensitivity needs %d in each class",
            *(listed, 100 * sensitivity, wanted),
        )


def _warn_if_inaccurate(pooled: np.ndarray, validation: Validation, card: ModelCard) -> None:
    right = (pooled.argmax(axis=1) == validation.labels(pooled))[
        pooled.max(axis=1) >= card.thresholds.min_confidence
    ]
    if len(right) and right.mean() < ANSWERED_ACCURACY - 0.05:
        log.warning(
            "Only %.0f%% of its confident answers are right on these patients. Calibration cannot "
            "mend that; `train --from` may",
            100 * right.mean(),
        )
