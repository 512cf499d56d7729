"""What stages hand to one another. Each is JSON, so any scheduler can carry it."""

from pathlib import Path
from typing import Any

from keras_covid.data.config import DataConfig
from keras_covid.runs.card import CARD
from keras_covid.runs.folders import MODEL
from keras_covid.settings import Settings


class Artifact(Settings):
    @property
    def whole(self) -> bool:
        """Whether the files that it names are still there."""
        return all(value.exists() for _, value in self if isinstance(value, Path))


class Examples(Artifact):
    data: DataConfig
    digest: str  # of the pixels, labels, patients and given splits
    classes: tuple[str, ...]
    items: int


class Findings(Artifact):
    audit: Path
    people_across_splits: int
    shortcuts: tuple[str, ...]


class Tuned(Artifact):
    choices: dict[str, Any]  # a training config


class Candidate(Artifact):
    run: Path
    digest: str  # of its card

    @property
    def whole(self) -> bool:
        return all((self.run / name).exists() for name in (CARD, MODEL))


class Evaluation(Artifact):
    report: Path
    metrics: Path


class Blessing(Artifact):
    candidate: Candidate
    rival: int | None  # the served version that it was compared with
    people: int
    scores: dict[str, float]
    objections: tuple[str, ...]  # none, if it is blessed


class Export(Artifact):
    folder: Path
    difference: float  # from Keras's probabilities

    @property
    def whole(self) -> bool:
        return (self.folder / "saved_model.pb").exists()


class Pushed(Artifact):
    version: Path
