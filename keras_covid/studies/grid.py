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
from keras_covid.evaluation import cost
from keras_covid.evaluation.held_out import hold_out
from keras_covid.evaluation.metrics import Measures, Scored
from keras_covid.evaluation.repeats import joined, over_seeds
from keras_covid.evaluation.scoring import Scorer, Slices
from keras_covid.inference.card import CARD
from keras_covid.inference.scan_rule import scan_probabilities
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
    parameters: int
    flops: int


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
        by_seed[config.seed].append(
            Scored(probabilities, labels, patients, probabilities.max(axis=1))
        )
    measures = over_seeds([joined(folds) for folds in by_seed.values()])
    runs = [folder / name for name in row.repeats]
    return Outcome(row.title, runs, measures, *map(int, found[0]["cost"]))


def _scores(config: RunConfig, run: Path) -> dict[str, np.ndarray]:
    """Kept beside the run, unless the run is newer."""
    path = run.with_name(f"{run.name}.npz")
    if not path.exists() or path.stat().st_mtime < (run / CARD).stat().st_mtime:
        scorer, slices = Scorer(run), Slices.of(hold_out(config.data, [run]))
        rows, card = np.flatnonzero(slices.counted), scorer.card
        every = scorer.score(slices.images(rows), len(rows), "Scoring")
        _, firsts = np.unique(slices.items[rows], return_index=True)  # an item is a slice or a scan
        pooled = [
            scan_probabilities(e, card.healthy, card.scan_rule) for e in np.split(every, firsts[1:])
        ]
        with storage.atomic(path) as partial:
            np.savez(
                partial,
                probabilities=pooled,
                labels=slices.labels[rows[firsts]],
                patients=slices.patients[rows[firsts]],
                cost=[cost.parameters(scorer.network), cost.flops(scorer.network)],
            )
    with np.load(path) as stored:
        return dict(stored)
