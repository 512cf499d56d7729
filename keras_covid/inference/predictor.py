"""From a model and files to a record for each scan."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from keras_covid.errors import UserError
from keras_covid.imaging.reader import Input, each_scan
from keras_covid.imaging.scan import LeftOut, Scan
from keras_covid.inference.records import Record, scan_record
from keras_covid.lungs.finder import open_finder
from keras_covid.lungs.masks import Lungs
from keras_covid.runs.card import ModelCard
from keras_covid.runtimes.classifier import Classifier, Slice, VersionGoneError
from keras_covid.runtimes.opening import open_classifier
from keras_covid.threads import ahead, cores

BATCH = 16
Screened = tuple[Scan, Lungs] | LeftOut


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
        with ThreadPoolExecutor(cores()) as pool:  # a lone image keeps only one core busy
            for batch in ahead(_batches(each_scan(inputs, hu_offset, stack)), 1):
                yield from self._answer(list(pool.map(self.finder.screen, batch)))

    def _answer(self, screened: list[Screened], tries: int = 3) -> list[Result]:
        """If a server drops its version half-way, these scans start again on the next one."""
        accepted = [each for each in screened if not isinstance(each, LeftOut)]
        try:
            classifier = self.classifier = self.classifier.current()
            rows = classifier.classify(
                Slice(scan.pixels[index], scan.hounsfield)
                for scan, lungs in accepted
                for index in lungs.slices
            )
        except UserError as error:  # only a server raises it
            if isinstance(error, VersionGoneError) and tries > 1:
                return self._answer(screened, tries - 1)
            lost = (
                each if isinstance(each, LeftOut) else LeftOut.because(each[0].name, error)
                for each in screened
            )
            return [Result(each.as_record()) for each in lost]
        sizes = [len(lungs.slices) for _, lungs in accepted]
        parts = iter(np.split(rows, np.cumsum(sizes, dtype=int)))
        return [
            Result(each.as_record())
            if isinstance(each, LeftOut)
            else Result(scan_record(*each, next(parts), classifier), *each, classifier)
            for each in screened
        ]


def load(
    model: str | os.PathLike[str], finder: str | os.PathLike[str] | None = None, **connection: Any
) -> Predictor:
    """A run, an export, the newest export under a base path, or `grpc://host:port/name`.

    `finder` is a folder from `train-finder`. A server's address may come with `timeout`,
    `ca_cert`, `client_cert` and `client_key`.
    """
    return Predictor(open_classifier(model, **connection), finder)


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
