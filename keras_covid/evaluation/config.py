"""Typed options of an evaluation. Loads no back end."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from keras_covid.settings import Settings

Split = Literal["test", "val"]


class EvaluationConfig(Settings):
    split: Split = "test"
    class_map: dict[str, str] = Field(default_factory=dict)
    sensitivity: Annotated[float, Field(gt=0, le=1)] | None = None  # None: as in training
    stress_slices: NonNegativeInt = 300
    skip_seen: bool = False
    unrelated_ids: bool = False
