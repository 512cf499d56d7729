"""What a predictor needs of a model, wherever it runs. Loads no back end."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keras_covid.errors import UserError
from keras_covid.inference.card import ModelCard
from keras_covid.inference.wire import Arrays, pack


class VersionGoneError(UserError):
    """A server has unloaded the version that was being called."""


class Slice(NamedTuple):
    pixels: np.ndarray
    hounsfield: bool
    crop: np.ndarray | None = None  # from the same model's survey, so that it is not made twice


class Model(ABC):
    """One version of a model."""

    card: ModelCard
    runtime: str
    surveys_at_once = 1

    @abstractmethod
    def survey(self, pixels: np.ndarray, hounsfield: bool) -> tuple[list[Slice], np.ndarray]:
        """A scan's slices, and the share of each that is lung."""

    @abstractmethod
    def anatomy(self, image: np.ndarray) -> Sequence[np.ndarray]:
        """`layers.preprocessing.anatomy` of one windowed slice."""

    @abstractmethod
    def classify(self, slices: Sequence[Slice]) -> np.ndarray:
        """A row of probabilities for each of any number of slices."""

    @abstractmethod
    def call(self, signature: str, inputs: Arrays) -> Arrays: ...

    def current(self) -> "Model":
        """The version that new scans should go to."""
        return self

    def heat_maps(self, slices: Sequence[np.ndarray], hounsfield: bool, target: int) -> Arrays:
        form, inputs = pack(slices, hounsfield)
        targets = np.full(len(slices), target, np.int32)
        return self.call(f"gradcam_{form}", inputs | {"target": targets})
