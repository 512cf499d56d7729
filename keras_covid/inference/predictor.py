"""From a model and files to a record for each scan."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keras_covid.errors import UserError
from keras_covid.imaging.reader import Input, each_scan
from keras_covid.imaging.scan import LeftOut, Scan
from keras_covid.inference.pooling import Pooling
from keras_covid.inference.records import Record, scan_record
from keras_covid.lungs.finder import open_finder
from keras_covid.lungs.findings import Findings
from keras_covid.lungs.masks import Lungs
from keras_covid.runs.card import ModelCard
from keras_covid.runtimes.classifier import Classifier, Slice, VersionGoneError
from keras_covid.threads import ahead, cores

BATCH = 16


class Chest(NamedTuple):
    scan: Scan
    lungs: Lungs
    findings: Findings


@dataclass(frozen=True)
class Result:
    record: Record
    scan: Scan | None = None  # None unless it was classified
    lungs: Lungs | None = None
    classifier: Classifier | None = None  # the version that did so


class Predictor:
    def __init__(
        self, classifier: Classifier, finder: str | os.PathLike[str] | None = None
    ) -> None:
        self.classifier = classifier
        self.finder = open_finder(finder)

    @property
    def card(self) -> ModelCard:
        return self.classifier.card

    def results(
        self, inputs: Iterable[Input], hu_offset: float | None, stack: bool, slices: bool = True
    ) -> Iterator[Result]:
        """One for each scan. Without `slices`, only the scan rule's are classified."""
        for batch in self.chests(inputs, hu_offset, stack):
            yield from self._answer(batch, slices)

    def chests(
        self, inputs: Iterable[Input], hu_offset: float | None, stack: bool
    ) -> Iterator[list[Chest | LeftOut]]:
        """In batches. The next scan is decoded meanwhile."""
        with ThreadPoolExecutor(cores()) as pool:  # a lone image keeps only one core busy
            for batch in ahead(_batches(each_scan(inputs, hu_offset, stack)), 1):
                yield list(pool.map(self._screen, batch))

    def _screen(self, scan: Scan | LeftOut) -> Chest | LeftOut:
        found = self.finder.screen(scan)
        return found if isinstance(found, LeftOut) else Chest(*found, Findings.of(*found))

    def _answer(self, batch: list[Chest | LeftOut], slices: bool, tries: int = 3) -> list[Result]:
        """If a server drops its version half-way, these scans start again on the next one."""
        chests = [each for each in batch if isinstance(each, Chest)]
        try:
            classifier = self.classifier = self.classifier.current()
            pooling = Pooling.of(classifier.card)
            wanted = [
                each.lungs.slices if slices else np.unique(pooling.choose(each.findings))
                for each in chests
            ]
            rows = iter(
                classifier.classify(
                    Slice(each.scan.pixels[index], each.scan.hounsfield)
                    for each, indices in zip(chests, wanted, strict=True)
                    for index in indices
                )
            )
        except UserError as error:  # only a server raises it
            if isinstance(error, VersionGoneError) and tries > 1:
                return self._answer(batch, slices, tries - 1)
            lost = (
                each if isinstance(each, LeftOut) else LeftOut.because(each.scan.name, error)
                for each in batch
            )
            return [Result(each.as_record()) for each in lost]
        by_index = iter([{index: next(rows) for index in each.tolist()} for each in wanted])
        return [
            Result(each.as_record())
            if isinstance(each, LeftOut)
            else Result(scan_record(*each, next(by_index), classifier), *each[:2], classifier)
            for each in batch
        ]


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
