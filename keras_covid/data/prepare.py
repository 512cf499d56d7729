"""From a path to decoded slices, split by patient and checked."""

import hashlib
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from keras_covid.data.cache import Preprocess, SliceStore, build_store
from keras_covid.data.columns import column_named, one_spelling
from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import SPLITS, Dataset, Item, healthy_class
from keras_covid.data.people import People, find_people
from keras_covid.data.split import DROPPED, TEST, TRAIN, UNSET, VAL, split_people
from keras_covid.errors import UserError
from keras_covid.imaging.scan import LeftOut

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpus:
    """A decoded data set. `labels` and `given` have an entry for each of `store.items`."""

    layout: str
    classes: tuple[str, ...]
    store: SliceStore
    people: People
    labels: np.ndarray
    given: np.ndarray  # the split that the data set's own lists name
    left_out: list[LeftOut]

    @property
    def labels_scans(self) -> bool:
        return bool(self.store.starts[-1] > len(self.labels))

    def column(self, name: str, option: str) -> list[str]:
        """Each item's value in a table's column or a DICOM tag; empty where it has none."""
        known = dict.fromkeys(key for item in self.store.items for key in item.facts)
        headings = dict.fromkeys(key for item in self.store.items for key in item.columns or ())
        if (key := column_named(name, headings) or column_named(name, known)) is None:
            raise UserError(f"{option} {name}: the data has only {', '.join(known) or 'labels'}")
        return one_spelling([item.facts.get(key, "") for item in self.store.items])

    def folds(self, config: DataConfig) -> np.ndarray | None:
        """Each item's fold, from 1, if a column decides that."""
        if not config.group_by:
            return None
        values, listed = np.array(self.column(config.group_by, "--group-by")), self.given == TEST
        if blank := np.count_nonzero(values[~listed] == ""):
            raise UserError(f"--group-by {config.group_by}: {blank} items have no value there")
        return np.searchsorted(np.unique(values[~listed]), values) + 1

    def person_codes(self) -> np.ndarray:
        """A number for each item's person that, unlike a group's, holds in other folds too."""
        names: dict[int, str] = {}
        for item, group in zip(self.store.items, self.people.groups, strict=True):
            name = item.patient or os.path.abspath(item.source.name)
            names[group] = min(name, names.get(group, name))
        digests = (hashlib.sha256(os.fsencode(names[group])) for group in self.people.groups)
        return np.array([int.from_bytes(each.digest()[:7]) for each in digests])


@dataclass(frozen=True)
class SplitCorpus:
    corpus: Corpus
    splits: np.ndarray
    healthy: int | None  # the class without disease

    def items_in(self, *splits: int) -> np.ndarray:
        return np.flatnonzero(np.isin(self.splits, splits))

    def digest(self) -> str:
        """Changes with the pixels, labels or split, but not when the files are moved."""
        corpus = self.corpus
        digest = hashlib.sha256(repr((corpus.store.digest, corpus.classes)).encode())
        for values in (corpus.labels, corpus.people.groups, self.splits):
            digest.update(values.astype("<i8").tobytes())
        return digest.hexdigest()

    def rows(self) -> Iterator[tuple[str, ...]]:
        yield "input", "patient", "label", "split"
        for item, split in zip(self.corpus.store.items, self.splits, strict=True):
            yield item.source.name, item.shown_id, item.label, (*SPLITS, "dropped")[split]


def decode(dataset: Dataset, config: DataConfig, preprocess: Preprocess | None = None) -> Corpus:
    conflicts = {} if config.format_1_rules else _conflicts(dataset.items)
    items = [item for item in dataset.items if (item.source.files, item.box) not in conflicts]
    store = build_store(replace(dataset, items=items), config, preprocess)
    left_out = [*conflicts.values(), *dataset.left_out, *store.left_out]
    if not store.items:
        raise UserError(f"{config.path}: nothing in it can be used{_listing(left_out)}")
    numbers = {name: number for number, name in enumerate(dataset.classes)}
    labels = np.array([numbers[item.label] for item in store.items])
    given = np.array([SPLITS.index(item.split) if item.split else UNSET for item in store.items])
    people = find_people(store, any_window=not config.format_1_rules)
    return Corpus(dataset.layout, dataset.classes, store, people, labels, given, left_out)


def log_rules(dataset: Dataset) -> None:
    log.info(" ".join(f"{name.capitalize()}: {rule}." for name, rule in dataset.rules().items()))


def prepare(
    dataset: Dataset,
    config: DataConfig,
    preprocess: Preprocess | None,
    seen: Callable[[Corpus, tuple[int, ...]], np.ndarray] | None = None,
) -> SplitCorpus:
    """Decodes and splits a data set for training. The log gets counts, never names.

    `seen` tells which items the first weights have met in some splits.
    """
    if len(dataset.classes) < 2 and not dataset.left_out:
        found = ", ".join(dataset.classes) or "none"
        raise UserError(f"{config.path}: training needs two classes or more, but found {found}")
    log_rules(dataset)
    healthy = healthy_class(dataset.classes, config.healthy_class)
    corpus = decode(dataset, config, preprocess)
    require_readable(corpus, config)
    if corpus.left_out:
        log.warning(
            "Left out %d files, series or rows; left_out.csv says why", len(corpus.left_out)
        )
    splits = split_people(
        corpus.labels, corpus.people.groups, corpus.given, config, corpus.folds(config)
    )
    dropped = np.count_nonzero((splits == DROPPED) & (corpus.given != TEST))
    if dropped and not config.group_by:
        log.warning(
            "The given splits share patients. Each stays in test, or else validation, "
            "so %d items are dropped; split.csv marks them",
            dropped,
        )
    if seen:
        splits = _without_seen(corpus, splits, seen)
    if not corpus.people.patient_level:
        log.warning(
            "Patient IDs are missing. Near-identical slices are kept together, but one patient "
            "may still be in two splits: no score of this run is patient-level"
        )
    if absent := require_every_class(corpus, splits, config):
        log.warning("Validation has no patient of class %s", ", ".join(absent))
    return SplitCorpus(corpus, splits, corpus.classes.index(healthy) if healthy else None)


def require_readable(corpus: Corpus, config: DataConfig) -> None:
    damaged = [problem for problem in corpus.left_out if problem.damaged]
    if damaged and not config.skip_unreadable:
        raise UserError(
            f"{config.path}: {len(damaged)} missing or unreadable; mend them, or go on without "
            f"them with --skip-unreadable{_listing(damaged)}"
        )


def _without_seen(
    corpus: Corpus, splits: np.ndarray, seen: Callable[[Corpus, tuple[int, ...]], np.ndarray]
) -> np.ndarray:
    spoilt = (splits == VAL) & seen(corpus, (TRAIN,)) | (splits == TEST) & seen(
        corpus, (TRAIN, VAL)
    )
    if spoilt.any():
        log.warning(
            "The first model has seen the patients of %d held-out items, so those are dropped. "
            "If only their IDs are alike, pass --unrelated-ids",
            spoilt.sum(),
        )
    return np.where(spoilt, DROPPED, splits)


def _conflicts(items: list[Item]) -> dict[Hashable, LeftOut]:
    """The files that are listed with several labels."""
    listed = defaultdict(list)
    for item in items:
        listed[item.source.files, item.box].append(item)
    conflicts: dict[Hashable, LeftOut] = {}
    for key, same in listed.items():
        if len(labels := dict.fromkeys(item.label for item in same)) > 1:
            reason = f"is listed with different labels: {' and '.join(labels)}"
            conflicts[key] = LeftOut(same[0].source.name, reason)
    if conflicts:
        log.warning("%d files are listed with different labels, and left out", len(conflicts))
    return conflicts


def require_every_class(corpus: Corpus, splits: np.ndarray, config: DataConfig) -> list[str]:
    """Returns the classes that validation lacks, if it can do without."""
    if len(corpus.classes) < 2:
        raise UserError(f"{config.path}: only one class has scans{_listing(corpus.left_out)}")
    for number, name in enumerate(corpus.classes):
        if number not in corpus.labels[splits == TRAIN]:
            raise UserError(f"{config.path}: no patient of class {name!r} is left to train on")
    absent = [
        name for n, name in enumerate(corpus.classes) if n not in corpus.labels[splits == VAL]
    ]
    if len(corpus.classes) - len(absent) < 2:
        raise UserError(
            f"{config.path}: no patient of class {absent[0]!r} is left to validate on; "
            "a class needs two patients at least"
        )
    return absent


def _listing(problems: list[LeftOut], most: int = 20) -> str:
    more = [f"and {len(problems) - most} more, which audit --json lists"] * (len(problems) > most)
    return "".join(f"\n  {line}" for line in [*problems[:most], *more])
