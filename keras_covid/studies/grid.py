"""Trains and scores every run of an experiment. What is finished is not done again."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keras_covid import storage
from keras_covid.data.layouts import open_dataset
from keras_covid.errors import UserError
from keras_covid.evaluation.cost import Cost, cost_of
from keras_covid.evaluation.held_out import hold_out
from keras_covid.evaluation.metrics import Measures, Scored
from keras_covid.evaluation.repeats import joined, over_seeds
from keras_covid.evaluation.scorers import Scorers
from keras_covid.evaluation.slices import Slices
from keras_covid.runs.card import CARD
from keras_covid.runtimes.opening import open_classifier
from keras_covid.studies.design import Row
from keras_covid.training.config import RunConfig
from keras_covid.training.devices import free_memory
from keras_covid.training.job import train

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    title: str
    runs: list[Path]
    measures: Measures  # of test slices or scans, as a mean over seeds
    cost: Cost


def require_test_patients(rows: Sequence[Row]) -> None:
    """Before any training, which may take days."""
    for data in {config.data for row in rows for config in row.repeats.values()}:
        given = {item.split for item in open_dataset(data).items}
        if "test" not in given and not data.fold and ("val" in given or not data.test_fraction):
            raise UserError(f"{data.path}: leaves no test patients; run it with --folds 5")


def run_row(row: Row, out: Path) -> Outcome:
    folder, found = out / row.folder, []
    for name, config in row.repeats.items():
        log.info("%s, %s", row.title, name)
        train(config, folder / name)
        found.append(_scores(config, folder / name))
        free_memory()
    by_seed = defaultdict(list)
    for config, scores in zip(row.repeats.values(), found, strict=True):
        probabilities, labels, patients = (
            scores[key] for key in ("probabilities", "labels", "patients")
        )
        by_seed[config.seed].append(Scored.plain(probabilities, labels, patients))
    measures = over_seeds([joined(folds) for folds in by_seed.values()])
    runs = [folder / name for name in row.repeats]
    return Outcome(row.title, runs, measures, Cost(*found[0]["cost"].tolist()))


def _scores(config: RunConfig, run: Path) -> dict[str, np.ndarray]:
    """Kept beside the run, unless the run is newer."""
    path = run.with_name(f"{run.name}-scores.npz")
    if not path.exists() or path.stat().st_mtime < (run / CARD).stat().st_mtime:
        classifier, slices = open_classifier(run), Slices.of(hold_out(config.data, [run]))
        scorers, items = Scorers(slices, classifier), slices.grouped(slices.items)
        pooled = [scorers.verdict(rows).probabilities for rows in items]
        firsts = [rows[0] for rows in items]
        with storage.atomic(path) as partial:
            np.savez(
                partial,
                probabilities=pooled,
                labels=slices.labels[firsts],
                patients=slices.held.corpus.person_codes()[slices.items[firsts]],
                cost=cost_of(classifier),
            )
    with np.load(path) as stored:
        return dict(stored)
