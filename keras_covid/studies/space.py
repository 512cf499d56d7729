"""What a search may vary, and how. Loads no back end."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from keras_covid.errors import UserError
from keras_covid.models.config import CNN_STAGES, FCFConfig, TransCNNConfig
from keras_covid.settings import Settings
from keras_covid.training.config import RunConfig, laid_over

# The data is read and split once for all trials.
NOT_SEARCHABLE = ("name", "image_size", "num_classes", "lungs", "parent")


class Range(Settings):
    min: int | float
    max: int | float
    log: bool = False

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.min >= self.max or (self.log and self.min <= 0):
            raise ValueError("min must be below max, and above 0 on a log scale")
        return self


class SearchConfig(Settings):
    """A config file's `[tune]` table."""

    algorithm: Literal["bayesian", "random", "hyperband"] = "bayesian"
    trials: PositiveInt = 12  # Hyperband sets its own number, from the epochs
    space: dict[str, Any] = Field(default_factory=dict)


Space = dict[str, Range | list[Any]]


def search_space(choices: Mapping[str, Any], given: Mapping[str, Any]) -> Space:
    """The network's usual space, less the options that `choices` sets, with `given` laid over it.

    An entry is a value to fix, a list to choose from, or a range with `min`, `max` and `log`.
    """
    config = RunConfig.resolve(choices)
    chosen = {
        name for section in ("model", "training", "augment") for name in choices.get(section, {})
    }
    space = {name: entry for name, entry in _usual(config).items() if name not in chosen}
    for name, entry in given.items():
        if name in NOT_SEARCHABLE or "data" in laid_over({}, {name: entry}):
            raise UserError(f"{name}: is the same for all trials, so it is no part of the space")
        span = Range.parse(entry, name) if isinstance(entry, Mapping) else None
        tried = list(entry) if isinstance(entry, list | tuple) else [entry]
        tried = [span.min, span.max] if span else tried
        if not tried or not all(isinstance(each, str | int | float) for each in tried):
            raise UserError(f"{name}: give a value, a list of values, or a min and a max")
        configs = [RunConfig.resolve(laid_over(choices, {name: each}), "space") for each in tried]
        # As the option's own type, so that a share from 0 to 1 is not taken for whole numbers.
        tried = [_value(each, name) for each in configs]
        space[name] = span.model_copy(update={"min": tried[0], "max": tried[1]}) if span else tried
    return space


def _value(config: RunConfig, name: str) -> Any:
    parts = (config.model, config.training, config.augment, config)
    return next(getattr(part, name) for part in parts if name in type(part).model_fields)


def _usual(config: RunConfig) -> Space:
    rate = config.training.learning_rate
    space: Space = {
        "learning_rate": Range(min=rate / 5, max=rate * 4, log=True),
        "window": Range(min=0.0, max=1.0),
        "zoom": Range(min=0.0, max=0.5),
        "rotation": [0.0, 10.0, 20.0],
    }
    if isinstance(config.model, FCFConfig):
        space |= {"kl_weight": Range(min=0.0, max=1.2), "fct": [True, False]}
    if isinstance(config.model, TransCNNConfig):
        space["bridge_stage"] = list(range(1, CNN_STAGES + 1))
        space["bridge_encoder"] = list(range(1, config.model.num_layers + 1))
    return space
