"""Typed options for reading, splitting and augmenting a data set. Loads no back end."""

import os
from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, model_validator

from keras_covid.settings import Settings

PHANTOM = "phantom"
Share = Annotated[float, Field(ge=0, le=1)]


class DataConfig(Settings):
    path: str
    val_fraction: Annotated[float, Field(gt=0, lt=1)] = 0.1
    test_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.1
    fold: Annotated[int, Field(ge=1)] | None = None
    folds: Annotated[int, Field(ge=3)] = 5
    split_seed: Annotated[int, Field(ge=0)] = 0
    hu_offset: float | None = None
    stack: bool = False
    healthy_class: str | None = None
    skip_unreadable: bool = False
    keep_refused: bool | None = None  # use what `predict` would refuse
    finder: str | None = None  # None: the shipped lung finder

    @model_validator(mode="after")
    def _splits_fit(self) -> Self:
        if self.val_fraction + self.test_fraction >= 1:
            raise ValueError("val_fraction and test_fraction leave nothing to train on")
        if self.fold and self.fold > self.folds:
            raise ValueError(f"fold = {self.fold}, but there are {self.folds} folds")
        return self

    @property
    def whole_path(self) -> str:
        return self.path if self.path == PHANTOM else os.path.abspath(self.path)


class AugmentConfig(Settings):
    """How far each change goes, at most. Zero turns it off."""

    angles: tuple[float, ...] = ()  # one of these, in degrees, or none
    rotation: NonNegativeFloat = 0  # degrees either way
    flip: bool = False
    zoom: Annotated[float, Field(ge=0, lt=1)] = 0  # the share of each side that is cut away
    sharpness: Share = 0
    noise: Share = 0
    window: Share = 0
    splice: Share = 0  # the share of slices that get one half from another slice of their class
