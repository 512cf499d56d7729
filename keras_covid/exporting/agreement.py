"""Whether an int8 network answers as the float32 one does, on the run's validation patients."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from keras_covid.data.split import TRAIN, VAL
from keras_covid.errors import UserError
from keras_covid.evaluation.held_out import hold_out
from keras_covid.evaluation.slices import Slices
from keras_covid.evaluation.stress import WINDOWS, Change, changed
from keras_covid.openvino.engine import Compiled, in_parallel
from keras_covid.progress import progress_bar
from keras_covid.runs.folders import trained_on
from keras_covid.runs.openvino_card import Agreement
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.openvino import Graphs

MIN_LABELS = 0.99
MAX_DIFFERENCE = 0.01
CALIBRATION_SLICES = 64
MAX_VALIDATION_SLICES = 300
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
    def __init__(self, exact: Graphs, slices: Slices) -> None:
        self.exact = exact
        self.slices = slices
        self.rows = slices.sample(MAX_VALIDATION_SLICES)
        self._expected: dict[tuple[str, int], np.ndarray] = {}

    def compare(self, network: Compiled) -> dict[str, Agreement]:
        """By window, up to the first in which it `fails`."""
        found = {}
        for window in EVERY_WINDOW:
            slices = progress_bar(
                self.slices.read(self.rows), total=len(self.rows), desc=window, delay=2
            )
            pairs = in_parallel(partial(self._answers, network, window), enumerate(slices))
            own, expected = np.swapaxes(pairs, 0, 1)
            found[window] = Agreement(
                slices=len(own),
                labels=np.mean(own.argmax(axis=1) == expected.argmax(axis=1)),
                difference=np.abs(own - expected).max(axis=1).mean(),
            )
            if fails(found[window]):
                break
        return found

    def _answers(
        self, network: Compiled, window: str, numbered: tuple[int, Slice]
    ) -> tuple[np.ndarray, np.ndarray]:
        number, one = numbered
        crop = self.exact.crop(changed(one, EVERY_WINDOW[window]))
        if (window, number) not in self._expected:
            self._expected[window, number] = self.exact.network(crop)[0]
        return network(crop)[0], self._expected[window, number]


def fails(agreement: Agreement) -> bool:
    return not (agreement.labels >= MIN_LABELS and agreement.difference < MAX_DIFFERENCE)
