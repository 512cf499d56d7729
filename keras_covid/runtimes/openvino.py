"""The CPU model that `export --int8` adds to an export. It classifies without TensorFlow."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from keras_covid.openvino.engine import Compiled, in_parallel
from keras_covid.runs.card import EXPORT_EXTRAS, ModelCard
from keras_covid.runs.openvino_card import NETWORK, OPENVINO, PREPROCESS
from keras_covid.runtimes.classifier import Classifier, HeatMap, Slice
from keras_covid.threads import cores

if TYPE_CHECKING:
    from keras_covid.runtimes.keras import Local


class OpenVINOClassifier(Classifier):
    def __init__(self, export: Path, runtime: str, preprocess: str = PREPROCESS) -> None:
        self.card, self.runtime = ModelCard.load(export / EXPORT_EXTRAS), runtime
        self.batch_size = 16 * cores()
        self._export = export
        self._classify = Compiled(export / OPENVINO / NETWORK)
        self._crop = Compiled(export / OPENVINO / preprocess)

    def classify_batch(self, slices: Sequence[Slice]) -> np.ndarray:
        rows = in_parallel(lambda each: self._classify(self._crop(each.windowed())[0])[0], slices)
        return np.array(rows)

    def gradcam(self, one: Slice, target: int) -> HeatMap:
        return self._saved_model.gradcam(one, target)

    @property
    def local(self) -> "Local | None":
        return self._saved_model.local

    @cached_property
    def _saved_model(self) -> Classifier:
        """Heat maps need gradients, and so TensorFlow."""
        from keras_covid.runtimes.saved_model import SavedModelClassifier

        return SavedModelClassifier(self._export, optimise=False)
