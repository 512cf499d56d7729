"""What is wrong with a data set, before a network learns it."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import SPLITS
from keras_covid.data.layouts import open_dataset
from keras_covid.data.prepare import Corpus, decode
from keras_covid.data.shortcuts import find_shortcuts
from keras_covid.data.split import UNSET


def audit(config: DataConfig) -> dict[str, Any]:
    """The findings, ready for JSON. They name files and patient IDs, but no DICOM identity."""
    dataset = open_dataset(config)
    corpus = decode(dataset, config)
    items = corpus.store.items
    twins = [(items[first], items[second]) for first, second in corpus.people.twins]
    same_person = {
        tuple(sorted((a.shown_id, b.shown_id))) for a, b in twins if a.patient and b.patient
    }
    return {
        "layout": corpus.layout,
        "rules": dataset.rules(),
        "classes": corpus.classes,
        "labels": "scans" if corpus.labels_scans else "slices",
        "patient_level": corpus.people.patient_level,
        "counts": _counts(corpus),
        "same_person": sorted(same_person),
        "across_splits": _across_splits(corpus),
        "near_identical": [
            {
                "inputs": (a.source.name, b.source.name),
                "labels": (a.label, b.label),
                "splits": (a.split, b.split),
            }
            for a, b in twins
        ],
        "shortcuts": [asdict(shortcut) for shortcut in find_shortcuts(corpus)],
        "left_out": [
            {"input": each.name, "reason": each.reason, "damaged": each.damaged}
            for each in corpus.left_out
        ],
    }


def _counts(corpus: Corpus) -> dict[str, dict[str, dict[str, int]]]:
    """Slices and patient IDs of each class, in each given split."""
    sizes = np.diff(corpus.store.starts)
    patients = np.array([item.patient for item in corpus.store.items], dtype=object)
    counts: dict[str, dict[str, dict[str, int]]] = defaultdict(dict)
    for split in np.unique(corpus.given):
        for number, name in enumerate(corpus.classes):
            chosen = (corpus.given == split) & (corpus.labels == number)
            counts["unsplit" if split == UNSET else SPLITS[split]][name] = {
                "slices": int(sizes[chosen].sum()),
                "patients": len(set(patients[chosen]) - {""}),
            }
    return counts


def _across_splits(corpus: Corpus) -> list[dict[str, list[str]]]:
    """Each person who is in several given splits, under their IDs or else their files' names."""
    names, splits = defaultdict(set), defaultdict(set)
    for item, group in zip(corpus.store.items, corpus.people.groups, strict=True):
        if item.split:
            names[group].add(item.shown_id or item.source.name)
            splits[group].add(item.split)
    return [
        {"patients": sorted(names[group]), "splits": [each for each in SPLITS if each in found]}
        for group, found in splits.items()
        if len(found) > 1
    ]
