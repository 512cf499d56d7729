"""An experiment file: a training config with an `[experiment]` table. Loads no back end."""

import itertools
import re
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from keras_covid.errors import UserError
from keras_covid.settings import Settings
from keras_covid.training.config import RunConfig, laid_over


class Design(Settings):
    seeds: Annotated[list[int], Field(min_length=1)] = Field(default_factory=lambda: [0, 1, 2])
    folds: int | None = None  # if set, each seed runs on each fold
    rows: dict[str, dict[str, Any]] = Field(default_factory=dict)  # title: options
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if bool(self.rows) == bool(self.grid):
            raise ValueError("give either rows or a grid")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is given twice")
        return self


class Row(NamedTuple):
    title: str
    folder: str
    repeats: dict[str, RunConfig]  # by folder


def fold_options(count: int) -> list[dict[str, Any]]:
    """What each run of a cross-validation lays over the data's options."""
    return [{"cross_validated": True, "fold": k + 1, "folds": count} for k in range(count)]


def plan_rows(choices: Mapping[str, Any], design: Design, where: str) -> list[Row]:
    """Every run's config, so that no mistake waits for its turn."""
    cells = (
        dict(zip(design.grid, each, strict=True))
        for each in itertools.product(*design.grid.values())
    )
    titled = design.rows or {", ".join(f"{k} {v}" for k, v in cell.items()): cell for cell in cells}
    folds = fold_options(design.folds) if design.folds else [{}]
    repeats = {
        f"seed-{seed}" + (f"-fold-{fold['fold']}" if fold else ""): {"seed": seed} | fold
        for seed in design.seeds
        for fold in folds
    }
    rows = [
        Row(
            title,
            re.sub(r"\W+", "-", title.lower()).strip("-"),
            {
                name: RunConfig.resolve(laid_over(choices, options | repeat), f"{where}, {title}")
                for name, repeat in repeats.items()
            },
        )
        for title, options in titled.items()
    ]
    if len({row.folder for row in rows} - {""}) < len(rows):
        raise UserError(f"{where}: each row's title must differ in its letters or digits")
    return rows
