"""Typed options of an evaluation. Loads no back end."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, field_validator

from keras_covid.settings import Settings

Split = Literal["test", "val", "folds"]


class EvaluationConfig(Settings):
    split: Split | None = None  # None: test, or a cross-validation's folds if it has no test list
    by: tuple[str, ...] = ()  # columns to give subgroups of
    class_map: dict[str, str] = Field(default_factory=dict)
    sensitivity: Annotated[float, Field(gt=0, le=1)] | None = None  # None: as in training
    stress_slices: NonNegativeInt = 300
    skip_seen: bool = False
    unrelated_ids: bool = False

    @field_validator("by", mode="before")
    @classmethod
    def _as_typed(cls, names: object) -> object:
        return (
            [*filter(None, map(str.strip, names.split(",")))] if isinstance(names, str) else names
        )
