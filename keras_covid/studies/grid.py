"""Trains and scores every run of an experiment. What is finished is not done again."""

import gc
import logging
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np

from keras_covid import storage
from keras_covid.evaluation import cost
from keras_covid.evaluation.held_out import hold_out
from keras_covid.evaluation.intervals import Resampling
from keras_covid.evaluation.metrics import Draws, Measures, Scored, measure
from keras_covid.evaluation.scoring import Scorer, Slices
from keras_covid.inference.card import CARD
from keras_covid.inference.scan_rule import scan_probabilities
from keras_covid.studies.design import Row
from keras_covid.training.config import RunConfig
from keras_covid.training.job import train

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    title: str
    runs: list[Path]
    measures: Measures  # of all repeats' test slices or scans together
    parameters: int
    flops: int


def run_row(row: Row, out: Path) -> Outcome:
    folder, found = out / row.folder, []
    for name, config in row.repeats.items():
        log.info("%s, %s", row.title, name)
        train(config, folder / name)
        found.append(_scores(config, folder / name))
        keras.utils.clear_session()
        gc.collect()
    by_seed: dict[int, list[dict[str, np.ndarray]]] = {}
    for config, scores in zip(row.repeats.values(), found, strict=True):
        by_seed.setdefault(config.seed, []).append(scores)
    measures = _measured(found)
    if len(by_seed) > 1:
        _add_seed_spread(measures, [_measured(each) for each in by_seed.values()], row.title)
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


def _measured(found: list[dict[str, np.ndarray]]) -> Measures:
    keys = ("probabilities", "labels", "patients")
    probabilities, labels, patients = (np.concatenate([e[key] for e in found]) for key in keys)
    scored = Scored(probabilities, labels, patients, probabilities.max(axis=1))
    return measure(scored, Resampling(patients, labels), 0, {})


def _add_seed_spread(measures: Measures, seeds: list[Measures], title: str) -> None:
    """Resampling patients does not show how much a mean over other seeds would differ."""
    rng = np.random.default_rng(list(title.encode()))  # apart from the other rows' noise
    for name, (values, patients) in measures.overall.items():
        error = np.std([each.overall[name].values[0] for each in seeds], ddof=1) / len(seeds) ** 0.5
        noise = np.append(0, error * rng.standard_normal(len(values) - 1))
        measures.overall[name] = Draws(values + noise, patients)
