"""The interface of every trained model. Loads no back end."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from keras_covid.errors import UserError
from keras_covid.layers.window import windowed
from keras_covid.runs.card import ModelCard
from keras_covid.runs.folders import find_run
from keras_covid.threads import ahead

if TYPE_CHECKING:
    from keras_covid.runtimes.keras import Local

TENSORFLOW = "tensorflow"
PIXELS_PER_ROW = 768 * 768  # larger slices make smaller batches


class VersionGoneError(UserError):
    """A server has unloaded the version that was being called."""


class Slice(NamedTuple):
    pixels: np.ndarray  # Hounsfield units, or else windowed greys in 0..255
    hounsfield: bool

    @classmethod
    def of_windowed(cls, image: np.ndarray) -> "Slice":
        return cls(image * np.float32(255), False)

    def windowed(self) -> np.ndarray:
        return windowed(self.pixels, self.hounsfield)


class HeatMap(NamedTuple):
    heat: np.ndarray  # in 0..1
    box: np.ndarray  # the (top, left, bottom, right) that it covers, as shares of the slice


class Classifier(ABC):
    """One version of a trained model. A runtime implements `classify_batch` and `gradcam`."""

    card: ModelCard
    runtime: str = TENSORFLOW
    batch_size = 16

    def classify(self, slices: Iterable[Slice]) -> np.ndarray:
        """Calibrated probabilities, a row for each of any number of slices of any sizes."""
        rows = map(self.classify_batch, ahead(self._batches(slices), 1))
        return np.concatenate([np.empty((0, len(self.card.classes))), *rows])

    @abstractmethod
    def classify_batch(self, slices: Sequence[Slice]) -> np.ndarray: ...

    @abstractmethod
    def gradcam(self, one: Slice, target: int) -> HeatMap:
        """The evidence for a class, over both branches."""

    @property
    def local(self) -> "Local | None":
        """Its crop and network in Keras. None if the weights are on a server."""
        return None

    @property
    def run(self) -> Path | None:
        """The run that it comes from, if that is known. Only a run knows its patients."""
        return find_run(self.card)

    def current(self) -> "Classifier":
        """The version that new scans should go to."""
        return self

    def _batches(self, slices: Iterable[Slice]) -> Iterator[list[Slice]]:
        batch, room = [], float(self.batch_size)
        for each in slices:
            batch.append(each)
            if (room := room - max(1, each.pixels.size / PIXELS_PER_ROW)) <= 0:
                yield batch
                batch, room = [], self.batch_size
        if batch:
            yield batch
