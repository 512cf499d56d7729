"""A pipeline file: a training config with a `[pipeline]` table. Loads no back end."""

from pathlib import Path
from typing import Any, Self

from pydantic import NonNegativeInt

from keras_covid.data.config import DataConfig, Share
from keras_covid.settings import Settings
from keras_covid.training.config import RunConfig, read_config_file


class BlessingThresholds(Settings):
    """What a candidate must reach on validation patients."""

    min_balanced_accuracy: Share = 0
    min_stressed_accuracy: Share = 0  # balanced, under the worst of the stress checks
    tolerance: Share = 0  # how far its balanced accuracy may be below the served model's


Bar = BlessingThresholds  # as docs/pipeline.md has shown it


class Plan(BlessingThresholds):
    workspace: Path
    base: Path
    served_run: Path | None = None  # the run of a version that this workspace did not push
    int8: bool = False
    stress_slices: NonNegativeInt = 300

    @property
    def thresholds(self) -> BlessingThresholds:
        return BlessingThresholds(**self.model_dump(include=set(BlessingThresholds.model_fields)))


class PipelineConfig(Settings):
    plan: Plan
    choices: dict[str, Any]  # what `train --config` takes

    @classmethod
    def read(cls, path: Path, data: str | None = None, **plan: Any) -> Self:
        choices = read_config_file(path)
        places = {"workspace": f"runs/{path.stem}", "base": f"exports/{path.stem}"}
        choices["data"] |= {"path": data} if data else {}
        chosen = Plan.parse(places | choices.pop("pipeline") | plan, f"{path} [pipeline]")
        return cls(plan=chosen, choices=choices)

    def data(self, where: str) -> DataConfig:
        """Checks the whole training config, so that no mistake waits for its stage."""
        given = RunConfig.resolve(self.choices, where).data
        return given.model_copy(update={"path": given.whole_path})
