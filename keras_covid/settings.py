"""The base of every typed config."""

from collections.abc import Mapping
from typing import Any, Self

import pydantic

from keras_covid.errors import UserError


class Settings(pydantic.BaseModel):
    """Immutable, and strict about names, so that a misspelt option cannot be ignored."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], where: str) -> Self:
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            problems = "; ".join(cls._describe(problem) for problem in error.errors())
            raise UserError(f"{where}: {problems}") from None

    @classmethod
    def _describe(cls, problem: Mapping[str, Any]) -> str:
        option = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            return f"unknown option {option!r} (the options are {', '.join(cls.model_fields)})"
        message = problem["msg"].removeprefix("Value error, ")
        return f"{option} = {problem['input']!r}: {message}" if option else message
