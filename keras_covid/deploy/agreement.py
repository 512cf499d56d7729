"""Whether a fast model answers as the float model does, on the run's validation patients."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from keras_covid.data.split import TRAIN
from keras_covid.errors import UserError
from keras_covid.evaluation.held_out import hold_out
from keras_covid.evaluation.scoring import Scorer, Slices
from keras_covid.evaluation.stress import WINDOWS, Change, changed
from keras_covid.inference.card import trained_on
from keras_covid.inference.cohort import Cohort
from keras_covid.inference.fast import FastGraphs
from keras_covid.inference.fast_card import Agreement
from keras_covid.inference.runtime import in_parallel
from keras_covid.progress import progress_bar
from keras_covid.threads import cores

MIN_LABELS = 0.99
MAX_DIFFERENCE = 0.01
CALIBRATION_SLICES = 64
MAX_VALIDATION_SLICES = 1000
EVERY_WINDOW: dict[str, Change] = {"own window": lambda image: image} | WINDOWS


class RunSlices:
    """A run's own training and validation slices, from where they were or from `data`."""

    def __init__(self, run: Path, data: str | None) -> None:
        config = trained_on(run)
        config = config.model_copy(update={"path": data}) if data else config
        advice = "--int8 needs the data that the run was trained on; if it has moved, give --data"
        try:
            held = hold_out(config, [run], "val")
        except UserError as error:
            raise UserError(f"{str(error).split('. Give')[0]}. {advice}") from None
        trained = np.flatnonzero(Cohort.load(run).splits_of(held.corpus.store) == TRAIN)
        if not len(trained):
            raise UserError(f"{config.path}: has no training patients of this run. {advice}")
        few = np.random.default_rng(0).permutation(trained)[: 4 * CALIBRATION_SLICES]
        few = few[: CALIBRATION_SLICES // 4] if held.corpus.labels_scans else few
        self.training = Slices.of(replace(held, items=np.sort(few)))
        self.validation = Slices.of(held)

    def calibration(self) -> Iterator[np.ndarray]:
        """Training slices, in each window by turns."""
        windows = list(EVERY_WINDOW.values())
        for number, image in enumerate(
            self.training.images(self.training.sample(CALIBRATION_SLICES))
        ):
            yield changed(image, windows[number % len(windows)])


class Judge:
    def __init__(self, scorer: Scorer, slices: Slices) -> None:
        self.scorer = scorer
        self.slices = slices
        self.rows = slices.sample(MAX_VALIDATION_SLICES)
        self._expected: dict[str, np.ndarray] = {}

    def compare(self, graphs: FastGraphs) -> dict[str, Agreement]:
        """By window, up to the first in which it `fails`."""
        found = {}
        for window in EVERY_WINDOW:
            if window not in self._expected:
                title = f"Float model, {window}"
                self._expected[window] = self.scorer.score(
                    self._images(window), len(self.rows), title
                )
            expected, own = self._expected[window], self._score(graphs, window)
            found[window] = Agreement(
                slices=len(own),
                labels=np.mean(own.argmax(axis=1) == expected.argmax(axis=1)),
                difference=np.abs(own - expected).max(axis=1).mean(),
            )
            if fails(found[window]):
                break
        return found

    def _images(self, window: str) -> Iterator[np.ndarray]:
        return (changed(image, EVERY_WINDOW[window]) for image in self.slices.images(self.rows))

    def _score(self, graphs: FastGraphs, window: str) -> np.ndarray:
        title, total = f"Fast model, {window}", len(self.rows)
        shown = iter(progress_bar(self._images(window), total=total, desc=title, delay=2))
        groups = iter(lambda: list(islice(shown, 16 * cores())), [])
        return np.concatenate([in_parallel(graphs.classify, group) for group in groups])


def fails(agreement: Agreement) -> bool:
    return not (agreement.labels >= MIN_LABELS and agreement.difference < MAX_DIFFERENCE)
