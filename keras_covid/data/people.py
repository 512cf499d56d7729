"""Which items come from one person: by ID, and by pixels where IDs differ or are missing."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from keras_covid.data import fingerprints
from keras_covid.data.cache import SliceStore


@dataclass(frozen=True)
class People:
    groups: np.ndarray  # a number for each item; a group is never split
    twins: np.ndarray  # (pairs, 2) items with near-identical slices, but not the same ID
    patient_level: bool  # whether every item has a patient ID


def find_people(store: SliceStore) -> People:
    items = store.items
    patient_level = all(item.patient for item in items)
    by_patient = _first_with_same(item.patient for item in items)
    by_tie = _first_with_same(item.tie for item in items)
    item_of = store.item_of_slice()
    threshold = fingerprints.SAME_IMAGE if patient_level else fingerprints.SAME_SCAN
    pairs = fingerprints.similar_pairs(store.column("fingerprint"), by_patient[item_of], threshold)
    twins = np.unique(item_of[pairs], axis=0)

    each = np.arange(len(items))
    links = (
        np.concatenate([each, each, twins[:, 0]]),
        np.concatenate([by_patient, by_tie, twins[:, 1]]),
    )
    graph = coo_matrix((np.ones(len(links[0]), dtype=bool), links), shape=(len(items),) * 2)
    return People(connected_components(graph, directed=False)[1], twins, patient_level)


def _first_with_same(keys: Iterable[str]) -> np.ndarray:
    """For each key the index where it first comes. An empty key is like no other."""
    first: dict[str, int] = {}
    return np.array(
        [first.setdefault(key, index) if key else index for index, key in enumerate(keys)]
    )
