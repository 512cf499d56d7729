"""The finished run that another is fine-tuned from."""

from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np

from keras_covid.data.dataset import class_key
from keras_covid.data.prepare import Corpus
from keras_covid.models.weights import named_weights
from keras_covid.runs.card import ModelCard
from keras_covid.runs.cohort import Cohort
from keras_covid.runtimes.keras import stored_weights


def inherit(network: keras.Model, parent: Path, classes: Sequence[str]) -> None:
    """Takes the parent's weights. Only classes of the same name keep theirs in the head."""
    stored, theirs = stored_weights(parent), [*map(class_key, ModelCard.load(parent).classes)]
    for name, weight in named_weights(network).items():
        if name not in stored:  # an auxiliary head, which a finished run does not keep
            continue
        value = stored[name]
        if name.startswith("logits/"):
            value = weight.numpy()
            for number, own in enumerate(map(class_key, classes)):
                if own in theirs:
                    value[..., number] = stored[name][..., theirs.index(own)]
        weight.assign(value)


def seen_by(
    parent: Path, unrelated_ids: bool, corpus: Corpus, splits: tuple[int, ...]
) -> np.ndarray:
    """Which items are of patients whom the parent had in one of `splits`."""
    cohort, groups = Cohort.load(parent), corpus.people.groups
    seen = cohort.resembles(corpus.store, splits)
    if not unrelated_ids:
        seen |= cohort.shares_id(corpus.store, splits)
    return np.isin(groups, groups[seen])
