"""From a model and files to a record for each scan."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from keras_covid.errors import UserError
from keras_covid.imaging.reader import find_scans
from keras_covid.imaging.scan import LeftOut, NotAScanError, Scan
from keras_covid.inference.card import ModelCard
from keras_covid.inference.chest_check import require_chest_ct
from keras_covid.inference.model import Model, Slice, VersionGoneError
from keras_covid.inference.scan_rule import lung_span, scan_probabilities
from keras_covid.threads import ahead

Record = dict[str, Any]
Input = str | os.PathLike[str] | Scan
BATCH = 16
MOST_SUSPICIOUS = 5


@dataclass(frozen=True)
class Result:
    record: Record
    scan: Scan | None = None  # None unless it was classified
    model: Model | None = None  # the version that did so


@dataclass(frozen=True)
class _Accepted:
    scan: Scan
    lung: range
    slices: list[Slice]  # those of `lung`


class Predictor:
    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def card(self) -> ModelCard:
        return self.model.card

    def predict(
        self, *inputs: Input | Iterable[Input], hu_offset: float | None = None, stack: bool = False
    ) -> list[Record]:
        """A record for each scan in the files, folders, archives or `Scan`s. None stops another."""
        flat = [
            each
            for given in inputs
            for each in ([given] if isinstance(given, str | os.PathLike | Scan) else given)
        ]
        return list(map(attrgetter("record"), self.results(flat, hu_offset, stack)))

    def results(
        self, inputs: Iterable[Input], hu_offset: float | None, stack: bool
    ) -> Iterator[Result]:
        """As `predict`, but as they come. The next scan is decoded while one is classified."""
        for batch in ahead(_batches(_scans(inputs, hu_offset, stack)), 1):
            yield from self._answer(batch)

    def _answer(self, waiting: list[Scan | LeftOut], tries: int = 3) -> list[Result]:
        """If a server drops its version half-way, these scans start again on the next one."""
        try:
            model = self.model = self.model.current()
            with ThreadPoolExecutor(model.surveys_at_once) as pool:
                screened = list(pool.map(partial(_screen, model), waiting))
            accepted = [each for each in screened if isinstance(each, _Accepted)]
            rows = model.classify([one for each in accepted for one in each.slices])
        except UserError as error:  # only a server raises it
            if isinstance(error, VersionGoneError) and tries > 1:
                return self._answer(waiting, tries - 1)
            lost = (LeftOut.because(e.name, error) if isinstance(e, Scan) else e for e in waiting)
            return [Result(_refusal(each)) for each in lost]
        parts = iter(np.split(rows, np.cumsum([len(each.slices) for each in accepted], dtype=int)))
        return [
            Result(_record(each, next(parts), model), each.scan, model)
            if isinstance(each, _Accepted)
            else Result(_refusal(each))
            for each in screened
        ]


def explained_class(record: Record, card: ModelCard) -> str:
    """The likeliest disease, even in a healthy scan: health is nowhere in particular."""
    diseases = [name for name in card.classes if name != card.healthy_class]
    return max(diseases, key=record["probabilities"].get)


def telling_slices(record: Record, name: str, count: int) -> list[int]:
    """The slices likeliest to show a class, kept apart so that each shows something new."""
    lung = [each for each in record["slices"] if each["lung"]]
    gap, chosen = max(1, len(lung) // (4 * count)), list[int]()
    for each in sorted(lung, key=lambda each: -each["probabilities"][name]):
        if len(chosen) < count and all(abs(each["index"] - other) >= gap for other in chosen):
            chosen.append(each["index"])
    return chosen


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


def _batches(scans: Iterable[Scan | LeftOut]) -> Iterator[list[Scan | LeftOut]]:
    """Lone images wait until they fill a batch."""
    waiting: list[Scan | LeftOut] = []
    for scan in scans:
        waiting.append(scan)
        if sum(len(each.pixels) if isinstance(each, Scan) else 1 for each in waiting) >= BATCH:
            yield waiting
            waiting = []
    if waiting:
        yield waiting


def _screen(model: Model, scan: Scan | LeftOut) -> _Accepted | LeftOut:
    if isinstance(scan, LeftOut):
        return scan
    slices, shares = model.survey(scan.pixels, scan.hounsfield)
    try:
        require_chest_ct(scan, shares, model)
    except NotAScanError as error:
        return LeftOut.because(scan.name, error)
    span = lung_span(shares, model.card.scan_rule)
    return _Accepted(scan, range(len(shares))[span], slices[span])


def _refusal(problem: LeftOut) -> Record:
    status = "error" if problem.damaged else "refused"
    return {"input": problem.name, "status": status, "reason": problem.reason}


def _record(accepted: _Accepted, rows: np.ndarray, model: Model) -> Record:
    card = model.card

    def verdict(probabilities: np.ndarray) -> Record:
        return {
            "label": card.classes[probabilities.argmax()],
            "probabilities": dict(zip(card.classes, probabilities.tolist(), strict=True)),
        }

    scan, lung, rows = accepted.scan, accepted.lung, rows.astype(np.float64)
    pooled = scan_probabilities(rows, card.healthy, card.scan_rule)
    suspicion = rows[:, pooled.argmax()] if card.healthy is None else -rows[:, card.healthy]
    points = card.thresholds.by_class.items()
    return {
        "input": scan.name,
        "status": card.thresholds.status(pooled.max()),
        **verdict(pooled),
        "flagged": [name for name, point in points if pooled[card.classes.index(name)] >= point],
        "calibrated": (len(scan.pixels) > 1) == (card.labels == "scans"),
        "runtime": model.runtime,
        "most_suspicious": [
            lung[index] for index in np.argsort(-suspicion, kind="stable")[:MOST_SUSPICIOUS]
        ],
        "slices": [
            {"index": index, "file": file, "lung": index in lung}
            | (verdict(rows[index - lung.start]) if index in lung else {})
            for index, file in enumerate(scan.slice_names)
        ],
    }
