"""Whether an OpenVINO model answers as the Keras one does, on the run's validation patients."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from keras_covid.data.split import TRAIN, VAL
from keras_covid.errors import UserError
from keras_covid.evaluation.held_out import hold_out
from keras_covid.evaluation.slices import Slices
from keras_covid.evaluation.stress import WINDOWS, Change, changed
from keras_covid.runs.folders import trained_on
from keras_covid.runs.openvino_card import Agreement
from keras_covid.runtimes.classifier import Classifier, Slice

MIN_LABELS = 0.99
MAX_DIFFERENCE = 0.01
CALIBRATION_SLICES = 64
MAX_VALIDATION_SLICES = 1000
EVERY_WINDOW: dict[str, Change] = {"own window": lambda image: image} | WINDOWS


class RunSlices:
    """A run's own training and validation slices, from where they were or from `data`."""

    def __init__(self, run: Path, data: str | None, labels: str | None = None) -> None:
        config = trained_on(run)
        config = config.model_copy(
            update={"path": data or config.path, "labels": labels or config.labels}
        )
        advice = "--int8 needs the data that the run was trained on; if it has moved, give --data"
        advice += " and --labels" * bool(config.labels)
        try:
            held = hold_out(config, [run], "development", skip_seen=True, advice="")
        except UserError as error:
            raise UserError(f"{error}. {advice}") from None
        # An ensemble has trained on all of them, and a calibrated run on none.
        known = held.items[held.run_splits[held.items] >= 0]
        trained, validated = (np.flatnonzero(held.run_splits == each) for each in (TRAIN, VAL))
        if not len(known):
            raise UserError(f"{config.path}: has no training patients of this run. {advice}")
        trained, validated = (each if len(each) else known for each in (trained, validated))
        few = np.random.default_rng(0).permutation(trained)[: 4 * CALIBRATION_SLICES]
        few = few[: CALIBRATION_SLICES // 4] if held.corpus.labels_scans else few
        self.training = Slices.of(replace(held, items=np.sort(few)))
        self.validation = Slices.of(replace(held, items=validated))

    def calibration(self) -> Iterator[Slice]:
        """Training slices, in each window by turns."""
        windows = list(EVERY_WINDOW.values())
        for number, each in enumerate(self.training.read(self.training.sample(CALIBRATION_SLICES))):
            yield changed(each, windows[number % len(windows)])


class AgreementCheck:
    def __init__(self, reference: Classifier, slices: Slices) -> None:
        self.reference = reference
        self.slices = slices
        self.rows = slices.sample(MAX_VALIDATION_SLICES)
        self._expected: dict[str, np.ndarray] = {}

    def compare(self, candidate: Classifier) -> dict[str, Agreement]:
        """By window, up to the first in which it `fails`."""
        found = {}
        for window in EVERY_WINDOW:
            if window not in self._expected:
                self._expected[window] = self._score(self.reference, window)
            expected, own = self._expected[window], self._score(candidate, window)
            found[window] = Agreement(
                slices=len(own),
                labels=np.mean(own.argmax(axis=1) == expected.argmax(axis=1)),
                difference=np.abs(own - expected).max(axis=1).mean(),
            )
            if fails(found[window]):
                break
        return found

    def _score(self, classifier: Classifier, window: str) -> np.ndarray:
        return self.slices.score_changed(classifier, self.rows, {window: EVERY_WINDOW[window]})[
            window
        ]


def fails(agreement: Agreement) -> bool:
    return not (agreement.labels >= MIN_LABELS and agreement.difference < MAX_DIFFERENCE)
