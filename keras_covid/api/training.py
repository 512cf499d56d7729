"""`train` and `crossval`, for Python."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from keras_covid.api.model import Model, PathLike, as_options, load
from keras_covid.backend import start_tensorflow
from keras_covid.errors import UserError
from keras_covid.evaluation.config import EvaluationConfig
from keras_covid.training.config import RunConfig, laid_over, read_config_file


def fit(data: PathLike | None = None, out: PathLike | None = None, **options: Any) -> Model:
    """Trains or resumes the run `out`. `train`'s options are keywords, and `--from` is `parent`."""
    config, folder = run_config(data, options), _required(out)
    from keras_covid.training.job import train

    train(config, folder)
    return load(folder, config.data.finder)


def cross_validate(
    data: PathLike | None = None, out: PathLike | None = None, **options: Any
) -> Model:
    """As `crossval`. Returns the ensemble, whose `evaluate(split="folds")` gives the report."""
    reporting: dict[str, Any] = {
        name: options.pop(name) for name in ("by", "stress_slices") if name in options
    }
    config, folder = run_config(data, options | {"cross_validated": True}), _required(out)
    from keras_covid.studies import cross_validation

    cross_validation.cross_validate(config, folder, EvaluationConfig.parse(reporting, "options"))
    return load(folder, config.data.finder)


def run_config(data: PathLike | None, keywords: Mapping[str, Any]) -> RunConfig:
    start_tensorflow()  # not as for `train`: this process goes on to predict and to export
    from keras_covid.models.foreign import as_option

    own = dict(keywords)
    file = own.pop("config", None)
    own["name"] = own.pop("model", None)
    if "weights" in own:
        own["weights"] = own["weights"] or "none"
    if own.get("cnn") is not None:
        own["cnn"] = as_option(own["cnn"])
    for name in ("parent", "teacher"):
        if isinstance(own.get(name), Model):
            own[name] = own[name].classifier.run or own[name]
    values = read_config_file(Path(file)) if isinstance(file, str | os.PathLike) else file or {}
    return RunConfig.resolve(laid_over(values, as_options(data, own)), "options")


def _required(out: PathLike | None) -> Path:
    if out is None:
        raise UserError("give the folder for the results as out=")
    return Path(out)
