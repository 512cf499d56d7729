"""A trained model, with a method for each command that takes one."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from keras_covid.api.results import Records, Scores
from keras_covid.backend import at_least_two
from keras_covid.errors import UserError
from keras_covid.imaging.reader import Input
from keras_covid.imaging.scan import LeftOut, Scan
from keras_covid.inference.pooling import Pooling
from keras_covid.inference.predictor import Chest, Predictor
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.opening import open_classifier

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


class Model(Predictor):
    def predict(
        self,
        *inputs: Input | Iterable[Input],
        hu_offset: float | None = None,
        stack: bool = False,
        slices: bool = True,
    ) -> Records:
        """A record for each scan in the files, folders, archives, arrays or `Scan`s.

        A bad input stops no other. `slices=False` classifies only those slices that the scan's
        answer needs, which is several times faster and gives the same answer.
        """
        return Records(
            each.record for each in self.results(_flat(inputs), hu_offset, stack, slices)
        )

    def embed(
        self, *inputs: Input | Iterable[Input], hu_offset: float | None = None, stack: bool = False
    ) -> np.ndarray:
        """The features that the classes are read from: a row for each record of `predict`.

        A scan's are the mean over the slices that its answer comes from. A refused input has NaN.
        """
        if (local := self.classifier.local) is None:
            raise UserError("a server gives no features; load its run or its export")
        pooling, width = Pooling.of(self.card), local.network.output["features"].shape[-1]

        def embedded(chest: Chest | LeftOut) -> np.ndarray:
            if isinstance(chest, LeftOut):
                log.warning("An input has no features; `predict` says why")
                return np.full(width, np.nan)
            indices, times = np.unique(pooling.choose(chest.findings), return_counts=True)
            crops = local.crops(
                [Slice(chest.scan.pixels[i], chest.scan.hounsfield) for i in indices]
            )
            features = np.asarray(local.network(at_least_two(crops))["features"])
            return np.average(features[: len(crops)], 0, times)

        batches = self.chests(_flat(inputs), hu_offset, stack)
        return np.array(
            [embedded(each) for batch in batches for each in batch], np.float32
        ).reshape(-1, width)

    def evaluate(
        self,
        data: PathLike | None = None,
        out: PathLike | None = None,
        *,
        compare: "Model | Iterable[Model]" = (),
        **options: Any,
    ) -> Scores:
        """As `evaluate`, whose options are keywords. Files are written only with `out`."""
        from keras_covid.evaluation.job import evaluate

        others = [compare] if isinstance(compare, Model) else compare
        classifiers = [each.classifier for each in (self, *others)]
        return Scores(evaluate(classifiers, as_options(data, options), Path(out) if out else None))

    def calibrate(self, data: PathLike, out: PathLike, **options: Any) -> "Model":
        """As `calibrate`. Returns the new model."""
        from keras_covid.studies.recalibration import calibrate

        calibrate(self.classifier, as_options(data, options), Path(out))
        return load(out, options.get("finder"))

    def export(
        self,
        base: PathLike,
        int8: bool = False,
        data: PathLike | None = None,
        labels: PathLike | None = None,
    ) -> Path:
        """As `export`. Returns the new version's folder."""
        from keras_covid.exporting.saved_model import export

        if (run := self.classifier.run) is None:
            raise UserError("only a run can be exported, and this model's is not known")
        return export(run, Path(base), int8, *(os.fspath(e) if e else None for e in (data, labels)))

    def __repr__(self) -> str:
        card = self.card
        kind = f"{card.network['name']} at {card.network['image_size']} px"
        kind = f"an ensemble of {len(card.members)} {kind}" if card.members else kind
        score = f"{card.validation['balanced_accuracy']:.1%} balanced accuracy in validation"
        return f"<keras_covid.Model: {kind}; {', '.join(card.classes)}; {score}>"


def load(model: PathLike, finder: PathLike | None = None, **connection: Any) -> Model:
    """A run, a cross-validation, an export or its base path, or `grpc://host:port/name`.

    `finder` is a folder from `train-finder`. A server's address may come with `timeout`,
    `ca_cert`, `client_cert` and `client_key`.
    """
    return Model(open_classifier(model, **connection), finder)


def as_options(data: PathLike | None, keywords: dict[str, Any]) -> dict[str, Any]:
    """Keywords as a command would pass them on."""
    options = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in (keywords | {"path": data}).items()
        if value is not None
    }
    if isinstance(entries := options.get("map"), dict | str):
        options["map"] = (
            [entries] if isinstance(entries, str) else [f"{k}={v}" for k, v in entries.items()]
        )
    return options


def _flat(inputs: Iterable[Input | Iterable[Input]]) -> Iterator[Input]:
    for given in inputs:
        yield from [given] if isinstance(given, str | os.PathLike | Scan | np.ndarray) else given
