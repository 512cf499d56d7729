"""Whom a run has seen, so that they are recognised later, even under other names."""

import hashlib
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from keras_covid import storage
from keras_covid.data import fingerprints
from keras_covid.data.cache import SliceStore
from keras_covid.data.dataset import Item
from keras_covid.data.prepare import SplitCorpus
from keras_covid.data.split import TRAIN, UNSET, VAL
from keras_covid.errors import UserError

COHORT = "cohort.npz"


@dataclass(frozen=True)
class Cohort:
    keys: np.ndarray  # a hash of each item's pixels
    splits: np.ndarray  # of each item
    prints: np.ndarray  # the fingerprints of training and validation slices
    print_splits: np.ndarray
    ids: np.ndarray  # hashes of their patient and study IDs
    id_splits: np.ndarray
    val_probabilities: np.ndarray  # calibrated, a row for each validation item
    val_labels: np.ndarray
    val_groups: np.ndarray
    # Of the first of `prints`, those that are not of a whole boxed slice. Format 1 has none.
    saturated: np.ndarray = field(default_factory=lambda: np.empty((0, fingerprints.LENGTH), "i1"))

    @classmethod
    def of(cls, data: SplitCorpus, val_probabilities: np.ndarray) -> Self:
        corpus, splits, val = data.corpus, data.splits, data.items_in(VAL)
        prints, owners = _prints(corpus.store)
        by_slice = splits[owners]
        seen = np.isin(by_slice, (TRAIN, VAL))
        ids = {
            (each, splits[index])
            for index in np.flatnonzero(np.isin(splits, (TRAIN, VAL)))
            for each in _ids(corpus.store.items[index])
        }
        hashes, id_splits = np.array(sorted(ids), np.int64).reshape(-1, 2).T
        return cls(
            *(_keys(corpus.store), splits),
            *(prints[seen], by_slice[seen]),
            *(hashes, id_splits),
            *(val_probabilities, corpus.labels[val], corpus.people.groups[val]),
            corpus.store.column("saturated")[seen[: corpus.store.starts[-1]]],
        )

    def after(self, parent: "Cohort | None") -> Self:
        """With the patients whom the model that it comes from has seen."""
        if parent is None:
            return self
        own, theirs = len(self.saturated), len(parent.saturated)

        def joined(name: str) -> np.ndarray:  # those with a `saturated` print stay in front
            first, second = getattr(self, name), getattr(parent, name)
            return np.concatenate([first[:own], second[:theirs], first[own:], second[theirs:]])

        names = ("prints", "print_splits", "saturated", "ids", "id_splits")
        return replace(self, **{name: joined(name) for name in names})

    def save(self, run: Path) -> None:
        with storage.atomic(run / COHORT) as partial:
            np.savez(partial, **vars(self), allow_pickle=False)

    @classmethod
    def load(cls, run: Path) -> Self:
        try:
            with np.load(run / COHORT) as stored:
                return cls(**stored)
        except (FileNotFoundError, zipfile.BadZipFile, EOFError, TypeError, ValueError) as error:
            raise UserError(f"{run / COHORT}: missing or damaged") from error

    def splits_of(self, store: SliceStore) -> np.ndarray:
        """The run's split of each item that it knows pixel for pixel, and UNSET for the others."""
        # Of identical items in several splits, the one that was held out least decides.
        pairs = sorted(zip(self.keys.tolist(), self.splits.tolist(), strict=True), reverse=True)
        known = dict(pairs)
        return np.array([known.get(key, UNSET) for key in _keys(store).tolist()])

    def resembles(self, store: SliceStore, splits: tuple[int, ...]) -> np.ndarray:
        """Which items hold a copy, or a close neighbour, of a slice in one of `splits`."""
        chosen, (new, items) = np.isin(self.print_splits, splits), _prints(store)
        seen, their_own = self.prints[chosen], self.saturated[chosen[: len(self.saturated)]]
        across = _matched(
            np.concatenate([seen, their_own]),
            np.concatenate([new, store.column("saturated")]),
            fingerprints.SAME_IMAGE,
        )
        matched = np.concatenate(
            [
                items[_matched(seen, new, fingerprints.SAME_SCAN)],
                np.concatenate([items, store.item_of_slice()])[across],
            ]
        )
        return np.isin(np.arange(len(store.items)), matched)

    def shares_id(self, store: SliceStore, splits: tuple[int, ...]) -> np.ndarray:
        known = set(self.ids[np.isin(self.id_splits, splits)].tolist())
        return np.array([not known.isdisjoint(_ids(item)) for item in store.items])


def _matched(seen: np.ndarray, new: np.ndarray, threshold: float) -> np.ndarray:
    """The indices of the `new` prints that are like a seen one."""
    owners = np.repeat([0, 1], [len(seen), len(new)])
    return fingerprints.similar_pairs(np.concatenate([seen, new]), owners, threshold)[:, 1] - len(
        seen
    )


def _prints(store: SliceStore) -> tuple[np.ndarray, np.ndarray]:
    """With the item of each. A slice that a list crops may turn up cropped or whole."""
    items, unboxed = store.item_of_slice(), store.column("unboxed")
    boxed = unboxed.any(axis=1)
    prints = np.concatenate([store.column("fingerprint"), unboxed[boxed]])
    return prints, np.concatenate([items, items[boxed]])


def _keys(store: SliceStore) -> np.ndarray:
    items = np.split(store.column("fingerprint"), store.starts[1:-1])
    return np.array([_hash(each.tobytes()) for each in items], np.int64)


def _ids(item: Item) -> list[int]:
    names = filter(None, (item.patient, *item.ties))
    return [_hash(name.casefold().encode(errors="replace")) for name in names]


def _hash(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8], signed=True)
