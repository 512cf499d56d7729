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


def find_people(store: SliceStore, any_window: bool = True) -> People:
    items = store.items
    patient_level = all(item.patient for item in items)
    by_patient = _first_with_same((index, item.patient) for index, item in enumerate(items))
    by_tie = _first_with_same((index, tie) for index, item in enumerate(items) for tie in item.ties)
    item_of = store.item_of_slice()
    threshold = fingerprints.SAME_IMAGE if patient_level else fingerprints.SAME_SCAN
    owners = by_patient[item_of, 1]
    prints = store.column("fingerprint")
    pairs = fingerprints.similar_pairs(prints, owners, threshold)
    if any_window:
        both, whose = np.concatenate([prints, store.column("saturated")]), np.tile(owners, 2)
        more = fingerprints.similar_pairs(both, whose, fingerprints.SAME_IMAGE) % len(prints)
        pairs = np.concatenate([pairs, np.sort(more, axis=1)])
    twins = np.unique(item_of[pairs], axis=0)

    links = np.concatenate([by_patient, by_tie, twins])
    graph = coo_matrix((np.ones(len(links), dtype=bool), links.T), shape=(len(items),) * 2)
    return People(connected_components(graph, directed=False)[1], twins, patient_level)


def _first_with_same(keyed: Iterable[tuple[int, str]]) -> np.ndarray:
    """Pairs each item with the first that has its key. An empty key is like no other."""
    first: dict[str, int] = {}
    pairs = [(index, first.setdefault(key, index) if key else index) for index, key in keyed]
    return np.array(pairs, dtype=int).reshape(-1, 2)
