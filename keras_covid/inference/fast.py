"""The fast CPU model that `export --int8` adds to an export. It needs no TensorFlow."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from keras_covid.errors import UserError
from keras_covid.inference.card import EXPORT_EXTRAS, ModelCard
from keras_covid.inference.fast_card import FAST, FastCard
from keras_covid.inference.model import Model, Slice
from keras_covid.inference.runtime import Compiled, core, in_parallel
from keras_covid.inference.wire import Arrays
from keras_covid.layers.window import windowed
from keras_covid.threads import cores

GRAPHS = ("network", "survey", "anatomy")
MAX_KEPT_BYTES = 2**28  # of a scan's crops; past it, they are made again when they are needed


class FastGraphs:
    """The stored layers and the network, converted. Each takes one slice."""

    def __init__(self, folder: Path) -> None:
        try:
            graphs = [core().read_model(folder / f"{name}.xml") for name in GRAPHS]
        except RuntimeError as error:
            raise UserError(f"{folder}: damaged; export the run again") from error
        self.network, self.survey, self.anatomy = map(Compiled, graphs)

    def classify(self, image: np.ndarray) -> np.ndarray:
        """The probabilities of a windowed slice."""
        return self.network(self.survey(image)[0])[0]


class FastModel(Model):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.surveys_at_once = cores()  # a lone image keeps only one of them busy
        self.card = ModelCard.load(folder / EXPORT_EXTRAS)
        self.runtime = FastCard.load(folder / FAST).runtime
        self.graphs = FastGraphs(folder / FAST)

    def survey(self, pixels: np.ndarray, hounsfield: bool) -> tuple[list[Slice], np.ndarray]:
        keep = 4 * len(pixels) * self.card.network["image_size"] ** 2 <= MAX_KEPT_BYTES

        def one(plane: np.ndarray) -> tuple[Slice, np.ndarray]:
            crop, share = self.graphs.survey(windowed(plane, hounsfield))
            return Slice(plane, hounsfield, crop if keep else None), share

        slices, shares = zip(*in_parallel(one, pixels), strict=True)
        return list(slices), np.array(shares)

    def anatomy(self, image: np.ndarray) -> Sequence[np.ndarray]:
        return self.graphs.anatomy(image)

    def classify(self, slices: Sequence[Slice]) -> np.ndarray:
        def one(each: Slice) -> np.ndarray:
            if each.crop is None:
                return self.graphs.classify(windowed(each.pixels, each.hounsfield))
            return self.graphs.network(each.crop)[0]

        return np.array(in_parallel(one, slices))

    def call(self, signature: str, inputs: Arrays) -> Arrays:
        return self._saved_model.call(signature, inputs)

    @cached_property
    def _saved_model(self) -> Model:
        """Heat maps need gradients, and so TensorFlow."""
        from keras_covid.inference.stored import ExportedModel

        return ExportedModel(self.folder, optimise=False)
