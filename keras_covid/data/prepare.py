"""From a path to decoded slices, split by patient and checked."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from keras_covid.data.cache import Preprocess, SliceStore, build_store
from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import SPLITS, Dataset, healthy_class
from keras_covid.data.people import People, find_people
from keras_covid.data.split import DROPPED, TRAIN, UNSET, VAL, split_people
from keras_covid.errors import UserError
from keras_covid.imaging.scan import LeftOut

log = logging.getLogger(__name__)

MOST_UNCHECKED_CLASSES = 10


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


@dataclass(frozen=True)
class SplitCorpus:
    corpus: Corpus
    splits: np.ndarray
    healthy: int | None  # the class without disease

    def items_in(self, split: int) -> np.ndarray:
        return np.flatnonzero(self.splits == split)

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
            yield item.source.name, item.patient, item.label, (*SPLITS, "dropped")[split]


def decode(dataset: Dataset, config: DataConfig, preprocess: Preprocess | None = None) -> Corpus:
    store = build_store(dataset, config, preprocess)
    left_out = dataset.left_out + store.left_out
    if not store.items:
        raise UserError(f"{config.path}: nothing in it can be used{_listing(left_out)}")
    numbers = {name: number for number, name in enumerate(dataset.classes)}
    labels = np.array([numbers[item.label] for item in store.items])
    given = np.array([SPLITS.index(item.split) if item.split else UNSET for item in store.items])
    return Corpus(
        dataset.layout, dataset.classes, store, find_people(store), labels, given, left_out
    )


def prepare(dataset: Dataset, config: DataConfig, preprocess: Preprocess) -> SplitCorpus:
    """Decodes and splits a data set for training. The log gets counts, never names."""
    if len(dataset.classes) < 2 and not dataset.left_out:
        found = ", ".join(dataset.classes) or "none"
        raise UserError(f"{config.path}: training needs two classes or more, but found {found}")
    unnamed = dataset.layout == "class folders" and not all(item.patient for item in dataset.items)
    if unnamed and len(dataset.classes) > MOST_UNCHECKED_CLASSES:
        raise UserError(
            f"{config.path}: its {len(dataset.classes)} folders look like patients, not classes, "
            "and class names go into the export; give the folder above it, or a manifest"
        )
    healthy = healthy_class(dataset.classes, config.healthy_class)
    corpus = decode(dataset, config, preprocess)
    require_readable(corpus, config)
    if corpus.left_out:
        log.warning("Left out %d files or series; left_out.csv says why", len(corpus.left_out))
    splits = split_people(corpus.labels, corpus.people.groups, corpus.given, config)
    if dropped := np.count_nonzero(splits == DROPPED):
        log.warning(
            "The given splits share patients. Each stays in test, or else validation, "
            "so %d items are dropped; split.csv marks them",
            dropped,
        )
    if not corpus.people.patient_level:
        log.warning(
            "Patient IDs are missing. Near-identical slices are kept together, but one patient "
            "may still be in two splits: no score of this run is patient-level"
        )
    _require_every_class(corpus, splits, config)
    return SplitCorpus(corpus, splits, corpus.classes.index(healthy) if healthy else None)


def require_readable(corpus: Corpus, config: DataConfig) -> None:
    damaged = [problem for problem in corpus.left_out if problem.damaged]
    if damaged and not config.skip_unreadable:
        raise UserError(
            f"{config.path}: {len(damaged)} missing or unreadable; mend them, or go on without "
            f"them with --skip-unreadable{_listing(damaged)}"
        )


def _require_every_class(corpus: Corpus, splits: np.ndarray, config: DataConfig) -> None:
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
    if absent:
        log.warning("Validation has no patient of class %s", ", ".join(absent))


def _listing(problems: list[LeftOut], most: int = 20) -> str:
    more = [f"and {len(problems) - most} more, which audit --json lists"] * (len(problems) > most)
    return "".join(f"\n  {line}" for line in [*problems[:most], *more])
