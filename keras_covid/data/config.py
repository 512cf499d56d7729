"""Typed options for reading, splitting and augmenting a data set. Loads no back end."""

import os
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from keras_covid.errors import UserError
from keras_covid.settings import Settings

PHANTOM = "phantom"
NO_COLUMN = "none"
PatientRule = Literal["folder", "name", "dicom"]
Share = Annotated[float, Field(ge=0, le=1)]


class DataConfig(Settings):
    path: str
    val_fraction: Annotated[float, Field(gt=0, lt=1)] = 0.1
    test_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.1
    fold: Annotated[int, Field(ge=1)] | None = None
    folds: Annotated[int, Field(ge=2)] = 5
    cross_validated: bool | None = None  # `fold` is the test set, whatever the data's lists say
    group_by: str | None = None  # a column whose values are the folds
    split_seed: Annotated[int, Field(ge=0)] = 0
    hu_offset: float | None = None
    stack: bool = False
    healthy_class: str | None = None
    skip_unreadable: bool = False
    keep_refused: bool | None = None  # use what `predict` would refuse
    finder: str | None = None  # None: the shipped lung finder
    labels: str | None = None  # a table that is joined on patient ID
    path_column: str | None = None  # None: by its heading
    label_column: str | None = None
    patient_column: str | None = None
    site_column: str | None = None
    split_column: str | None = None
    patient_from: PatientRule | None = None  # where no column names the patient
    map: tuple[str, ...] | None = None  # entries such as "CT-1=covid"
    format_1_rules: bool | None = None  # those that the split of a run of format 1 rests on

    @field_validator("map")
    @classmethod
    def _are_pairs(cls, entries: tuple[str, ...] | None) -> tuple[str, ...] | None:
        parse_map(entries or ())
        return entries

    @model_validator(mode="after")
    def _splits_fit(self) -> Self:
        if self.val_fraction + self.test_fraction >= 1:
            raise ValueError("val_fraction and test_fraction leave nothing to train on")
        if self.folds < 3 and not self.cross_validated:
            raise ValueError("folds must be 3 or more: one each to test, validate and train on")
        if self.group_by and not self.cross_validated:
            raise ValueError("group_by is for `crossval`")
        if self.fold and self.fold > self.folds:
            raise ValueError(f"fold = {self.fold}, but there are {self.folds} folds")
        return self

    @property
    def whole_path(self) -> str:
        return self.path if self.path == PHANTOM else os.path.abspath(self.path)

    @property
    def patient_rule(self) -> PatientRule | None:
        return self.patient_from or ("name" if self.format_1_rules else None)

    @property
    def columns(self) -> dict[str, str]:
        """The headings that the user chose."""
        chosen = ((name, value) for name, value in self if name.endswith("_column") and value)
        return {name.removesuffix("_column"): value for name, value in chosen}


def parse_map(entries: Iterable[str]) -> dict[str, str]:
    """What each named class of the data becomes."""
    meanings: dict[str, str] = {}
    for entry in entries:
        name, _, meaning = (part.strip() for part in entry.rpartition("="))
        if not name or not meaning:
            raise UserError(f"--map {entry}: write DATA=MODEL, as in CT-1=covid")
        if meanings.setdefault(name, meaning) != meaning:
            raise UserError(f"--map {entry}: {name} is also mapped to {meanings[name]}")
    return meanings


class AugmentConfig(Settings):
    """How far each change goes, at most. Zero turns it off."""

    angles: tuple[float, ...] = ()  # one of these, in degrees, or none
    rotation: NonNegativeFloat = 0  # degrees either way
    flip: bool = False
    zoom: Annotated[float, Field(ge=0, lt=1)] = 0  # the share of each side that is cut away
    sharpness: Share = 0
    noise: Share = 0
    window: Share = 0
    gamma: Annotated[float, Field(ge=1, le=4)] | None = None  # a further factor, for every slice
    splice: Share = 0  # the share of slices that get one half from another slice of their class
