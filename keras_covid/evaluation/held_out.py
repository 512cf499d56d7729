"""Chooses the items to score, and refuses those whose patients a model has seen."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from keras_covid.data.config import DataConfig
from keras_covid.data.layouts import open_dataset
from keras_covid.data.prepare import Corpus, decode, log_rules, require_readable
from keras_covid.data.split import DROPPED, TEST, TRAIN, UNSET, VAL
from keras_covid.errors import UserError
from keras_covid.runs.cohort import Cohort
from keras_covid.runs.folders import fold_runs, trained_on

log = logging.getLogger(__name__)

MOVED_SHARE = 0.95  # of the items alike, for a folder to pass for a run's own data


@dataclass(frozen=True)
class HeldOut:
    corpus: Corpus
    items: np.ndarray
    hu_offset: float | None
    split: str
    own: bool  # whether it comes from the data that the first run was trained on
    skipped: int  # items whose patients a model had seen
    missing: int  # items of the run's split that are gone or changed
    ids_checked: bool
    run_splits: np.ndarray  # the first run's split of each item of the corpus, or UNSET


def hold_out(
    config: DataConfig,
    runs: Sequence[Path],
    split: str = "test",
    skip_seen: bool = False,
    unrelated_ids: bool = False,
    advice: str = ". Give other patients with --data, or score validation with --split val",
) -> HeldOut:
    """The data's own list if it has one, the first run's split of its own data, or else all.

    `split` is "test", "val", or "development": all but test patients, whether seen or not.
    """
    dataset, cohorts = open_dataset(config), [Cohort.load(run) for run in runs]
    log_rules(dataset)
    by_list = split == "test" and not (config.cross_validated and config.fold)
    listed = [item for item in dataset.items if item.split == "test"] if by_list else []
    corpus = decode(replace(dataset, items=listed) if listed else dataset, config)
    require_readable(corpus, config)
    if corpus.left_out:
        log.warning("Left out %d files, series or rows that cannot be used", len(corpus.left_out))
    wanted, own, missing = TEST if split == "test" else VAL, False, 0
    known = cohorts[0].splits_of(corpus.store) if runs else np.full(len(corpus.labels), UNSET)
    if runs:
        moved = np.sum(known >= 0) >= MOVED_SHARE * max(len(known), len(cohorts[0].keys))
        own = bool(moved) or config.whole_path == trained_on(runs[0]).path
    if listed:
        chosen = np.ones(len(known), bool)
    elif split == "development":
        chosen = (corpus.given != TEST) & ~(own & np.isin(known, (TEST, DROPPED)))
    elif own:
        chosen = known == wanted
        missing = max(0, int(np.sum(cohorts[0].splits == wanted) - chosen.sum()))
        if new := np.sum(known < 0):
            log.warning("%d items are new or changed since training, and are not scored", new)
    else:
        chosen = corpus.given == VAL if split == "val" else np.ones(len(known), bool)
    if own and split == "test" and not chosen.any() and fold_runs(runs[0]):
        raise UserError(
            f"{config.path}: the members of {runs[0]} have seen these patients. Give others with "
            "--data, or score each by the member that has not with --split folds"
        )
    if not chosen.any():
        raise UserError(f"{config.path}: has no {split} patients of this run{advice}")
    skipped = 0
    for run, cohort in zip(runs, cohorts, strict=True):
        for seen, why, way_out in _seen(corpus, cohort, chosen, wanted, unrelated_ids):
            if own and split == "development":  # the caller tells the run's own items apart
                seen = seen & (known == UNSET)
            if not (seen := seen & chosen).any():
                continue
            if not skip_seen or (seen == chosen).all():
                first = corpus.store.items[seen.argmax()].source.name
                raise UserError(
                    f"{first}: {run} has seen this patient ({why}); {seen.sum()} of "
                    f"{chosen.sum()} items are like it. {way_out}"
                )
            chosen, skipped = chosen & ~seen, skipped + int(seen.sum())
    if skipped:
        log.warning("Left out %d items of patients that a model has seen", skipped)
    own, items = bool(own or (known[chosen] >= 0).any()), np.flatnonzero(chosen)
    return HeldOut(
        corpus, items, dataset.hu_offset, split, own, skipped, missing, not unrelated_ids, known
    )


def hold_out_folds(config: DataConfig, models: Sequence[Path]) -> tuple[HeldOut, np.ndarray]:
    """The items that each cross-validation has tested, and by which member: (models, all items)."""
    dataset = open_dataset(config)
    log_rules(dataset)
    corpus = decode(dataset, config)
    require_readable(corpus, config)
    members, tested = np.full((len(models), len(corpus.labels)), -1), []
    for own, model in zip(members, models, strict=True):
        if not (cohorts := [Cohort.load(run) for run in fold_runs(model)]):
            raise UserError(f"{model}: has no folds; --split folds takes the folders of `crossval`")
        for number, cohort in enumerate(cohorts):
            own[cohort.splits_of(corpus.store) == TEST] = number
        tested.append(sum(int(np.sum(each.splits == TEST)) for each in cohorts))
    if not len(items := np.flatnonzero((members >= 0).all(axis=0))):
        raise UserError(f"{config.path}: has no patient whom all of the models were tested on")
    missing, known = max(0, tested[0] - len(items)), np.full(len(corpus.labels), UNSET)
    return HeldOut(
        corpus, items, dataset.hu_offset, "folds", True, 0, missing, True, known
    ), members


def _seen(
    corpus: Corpus, cohort: Cohort, chosen: np.ndarray, wanted: int, unrelated_ids: bool
) -> list[tuple[np.ndarray, str, str]]:
    """Which items are ruled out, why, and what the user can do. One slice rules out its patient."""
    # Validation patients set the temperature and the thresholds, so they are no test either.
    barred = (TRAIN, VAL) if wanted == TEST else (TRAIN,)
    groups, store = corpus.people.groups, corpus.store
    cleared = np.isin(cohort.splits_of(store), (wanted, TEST))  # checked when the run was split
    if cleared[np.isin(groups, groups[chosen])].all():
        return []
    skip = "--skip-seen scores the other patients"
    findings = [(cohort.resembles(store, barred), "near-identical slices", skip)]
    if not unrelated_ids:
        other_people = f"{skip}; if the IDs are other people's here, pass --unrelated-ids"
        findings.append((cohort.shares_id(store, barred), "the same ID", other_people))
    return [(np.isin(groups, groups[found & ~cleared]), why, how) for found, why, how in findings]
