"""From a run or an export, and files, to a record for each scan."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_covid.errors import UserError
from keras_covid.imaging.reader import find_scans
from keras_covid.imaging.scan import LeftOut, NotAScanError, Scan
from keras_covid.inference.card import ModelCard, find_model
from keras_covid.inference.chest_check import require_chest_ct
from keras_covid.inference.preprocess import compile_preprocess
from keras_covid.inference.scan_rule import lung_span, scan_probabilities
from keras_covid.inference.stored import load_function
from keras_covid.layers.window import windowed, windowed_chunks

Record = dict[str, Any]
Input = str | os.PathLike[str] | Scan
BATCH = 16
MOST_SUSPICIOUS = 5


def load(path: str | os.PathLike[str]) -> "Predictor":
    """The model in a run, in an export, or in the newest version under an export's base path."""
    folder, card = find_model(Path(path))
    return Predictor(card, load_function(folder))


@dataclass
class _Accepted:
    scan: Scan
    lung: range
    probabilities: np.ndarray  # of the slices in `lung`, filled in once they are classified


class Predictor:
    """`classify` takes windowed (slices, rows, columns, 1) and returns their probabilities."""

    def __init__(self, card: ModelCard, classify: Callable[[np.ndarray], np.ndarray]) -> None:
        self.card = card
        self.classify = classify
        self._preprocess = compile_preprocess(card.network["image_size"])

    def predict(
        self, *inputs: Input | Iterable[Input], hu_offset: float | None = None, stack: bool = False
    ) -> list[Record]:
        """A record for each scan in the files, folders, archives or `Scan`s. None stops another."""
        flat = [
            each
            for given in inputs
            for each in ([given] if isinstance(given, str | os.PathLike | Scan) else given)
        ]
        return list(self.records(flat, hu_offset, stack))

    def records(
        self, inputs: Iterable[Input], hu_offset: float | None, stack: bool
    ) -> Iterator[Record]:
        """As `predict`, but as they come. Lone images wait until they fill a batch."""
        waiting: list[_Accepted | LeftOut] = []
        for scan in _scans(inputs, hu_offset, stack):
            waiting.append(self._screen(scan) if isinstance(scan, Scan) else scan)
            if sum(len(e.lung) if isinstance(e, _Accepted) else 1 for e in waiting) >= BATCH:
                yield from self._answer(waiting)
                waiting = []
        yield from self._answer(waiting)

    def _screen(self, scan: Scan) -> _Accepted | LeftOut:
        chunks = windowed_chunks(scan.pixels, scan.hounsfield)
        crops = (self._preprocess.crop(images) for _, images in chunks)
        shares = np.concatenate([self._preprocess.lung_share(each) for each in crops])
        try:
            require_chest_ct(scan, shares, self.card.scan_rule)
        except NotAScanError as error:
            return LeftOut.because(scan.name, error)
        lung = range(len(shares))[lung_span(shares, self.card.scan_rule)]
        return _Accepted(scan, lung, np.empty((len(lung), len(self.card.classes))))

    def _answer(self, waiting: list[_Accepted | LeftOut]) -> Iterator[Record]:
        by_shape: dict[tuple[int, ...], list[tuple[_Accepted, int]]] = defaultdict(list)
        for each in waiting:
            if isinstance(each, _Accepted):
                by_shape[each.scan.pixels.shape[1:]] += [(each, index) for index in each.lung]
        for slices in by_shape.values():
            for first in range(0, len(slices), BATCH):
                batch = slices[first : first + BATCH]
                images = np.stack([windowed(e.scan.pixels[i], e.scan.hounsfield) for e, i in batch])
                for (each, index), row in zip(batch, self.classify(images[..., None]), strict=True):
                    each.probabilities[index - each.lung.start] = row
        for each in waiting:
            if isinstance(each, _Accepted):
                yield self._record(each)
            else:
                status = "error" if each.damaged else "refused"
                yield {"input": each.name, "status": status, "reason": each.reason}

    def _record(self, accepted: _Accepted) -> Record:
        card, scan, lung, rows = self.card, accepted.scan, accepted.lung, accepted.probabilities
        pooled = scan_probabilities(rows, card.healthy, card.scan_rule)
        suspicion = rows[:, pooled.argmax()] if card.healthy is None else -rows[:, card.healthy]
        slices = [
            {"index": index, "file": file, "lung": index in lung}
            | (self._verdict(rows[index - lung.start]) if index in lung else {})
            for index, file in enumerate(scan.slice_names)
        ]
        return {
            "input": scan.name,
            "status": "ok",
            **self._verdict(pooled),
            "calibrated": (len(slices) > 1) == (card.labels == "scans"),
            "most_suspicious": [
                lung[i] for i in np.argsort(-suspicion, kind="stable")[:MOST_SUSPICIOUS]
            ],
            "slices": slices,
        }

    def _verdict(self, probabilities: np.ndarray) -> Record:
        classes = self.card.classes
        return {
            "label": classes[probabilities.argmax()],
            "probabilities": dict(zip(classes, probabilities.tolist(), strict=True)),
        }


def _scans(
    inputs: Iterable[Input], hu_offset: float | None, stack: bool
) -> Iterator[Scan | LeftOut]:
    for given in inputs:
        if isinstance(given, Scan):
            yield given
            continue
        found = find_scans(os.fspath(given), stack)
        for source in found.sources:
            try:
                yield source.read(hu_offset)
            except UserError as error:
                yield LeftOut.because(source.name, error)
        yield from found.left_out
