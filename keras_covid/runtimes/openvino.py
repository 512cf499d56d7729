"""A model as OpenVINO graphs, which classify on the CPU without TensorFlow."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from keras_covid.openvino.engine import Compiled, in_parallel
from keras_covid.runs.card import ModelCard
from keras_covid.runs.openvino_card import NETWORK, PREPROCESS
from keras_covid.runtimes.classifier import Classifier, HeatMap, Slice
from keras_covid.threads import cores

if TYPE_CHECKING:
    from keras_covid.runtimes.keras import Local


class Graphs:
    def __init__(self, folder: Path, preprocess: str = PREPROCESS) -> None:
        self.network = Compiled(folder / NETWORK)
        self._preprocess = Compiled(folder / preprocess)

    def crop(self, one: Slice) -> np.ndarray:
        return self._preprocess(one.windowed())[0]

    def classify(self, slices: Iterable[Slice]) -> np.ndarray:
        return np.array(in_parallel(lambda each: self.network(self.crop(each))[0], slices))


class OpenVINOClassifier(Classifier):
    def __init__(
        self, card: ModelCard, graphs: Graphs, runtime: str, in_tensorflow: Callable[[], Classifier]
    ) -> None:
        """`in_tensorflow` opens the same model for heat maps, which need gradients."""
        self.card, self.runtime, self.batch_size = card, runtime, 16 * cores()
        self._graphs, self._in_tensorflow = graphs, cache(in_tensorflow)

    def classify_batch(self, slices: Sequence[Slice]) -> np.ndarray:
        return self._graphs.classify(slices)

    def gradcam(self, one: Slice, target: int) -> HeatMap:
        return self._in_tensorflow().gradcam(one, target)

    @property
    def local(self) -> "Local | None":
        return self._in_tensorflow().local
