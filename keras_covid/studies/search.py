"""A whole search: it resumes, outlives failed trials, and keeps no weights."""

import contextlib
import gc
import json
import logging
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import keras_tuner
import tomli_w

from keras_covid import storage
from keras_covid.errors import TrainingError, UserError
from keras_covid.studies.hypermodel import OBJECTIVE, CTHyperModel
from keras_covid.studies.space import SearchConfig
from keras_covid.training import devices, job
from keras_covid.training.config import Choices, RunConfig, laid_over
from keras_covid.training.run_folder import RunFolder

log = logging.getLogger(__name__)

STATE, TRIALS, BEST = "search.json", "trials.csv", "best.toml"


class Tuner(keras_tuner.Tuner):
    """Each trial starts from the first weights, so that none has to be stored."""

    def run_trial(self, trial: Any, verbose: int) -> keras.callbacks.History:
        hp = trial.hyperparameters
        log.info("Trial %s: %s", trial.trial_id, _listed(self.hypermodel.options(hp)))
        keras.utils.clear_session()
        gc.collect()
        try:
            with devices.default_strategy().scope():
                network = self.hypermodel.build(hp)
            return self.hypermodel.fit(hp, network, epochs=hp.values.get("tuner/epochs"))
        except Exception as error:
            reason = str(error).split("\n")[0]
            log.warning("Trial %s failed: %s", trial.trial_id, reason)
            raise keras_tuner.errors.FailedTrialError(reason) from None


def search(choices: Mapping[str, Any], out: Path) -> list[list[Any]]:
    """Returns the table of trials, best first. A worker of a chief returns none."""
    plan = SearchConfig.parse(choices.get("tune", {}), "[tune]")
    if devices.has_workers(devices.default_strategy()):
        raise UserError("TF_CONFIG is for `train`; `tune` runs a trial on each worker instead")
    storage.require_output_folder(out, STATE)
    hypermodel = CTHyperModel(config=choices, space=plan.space)
    config = job.fitted(RunConfig.resolve(choices), hypermodel.data, devices.default_strategy())
    _require_same(out, config, plan, hypermodel)
    with contextlib.redirect_stdout(sys.stderr):  # KerasTuner prints its news
        tuner = Tuner(_oracle(plan, config), hypermodel, directory=out, project_name="trials")
        keras_tuner.src.config.DEBUG = False  # or it prints a traceback for each failed trial
        tuner.save()  # or a search that is killed in its first trial is not found again
        tuner.search(verbose=0)
    if "KERASTUNER_ORACLE_IP" in os.environ and "chief" not in tuner.tuner_id:
        return []

    trials = sorted(tuner.oracle.trials.values(), key=lambda each: -_score(each))
    options = [_options(hypermodel, trial) for trial in trials]
    table = [["trial", OBJECTIVE, *options[0]]] + [
        [trial.trial_id, trial.score if _score(trial) >= 0 else "failed", *values.values()]
        for trial, values in zip(trials, options, strict=True)
    ]
    storage.save_csv(out / TRIALS, table)
    if _score(trials[0]) < 0:
        raise TrainingError(f"{out}: every trial failed")
    best = laid_over(choices, options[0] | {"path": config.data.whole_path})
    kept = Choices.parse(best, BEST).model_dump(exclude={"tune", "experiment", "pipeline"})
    storage.write_text(out / BEST, tomli_w.dumps(kept))
    return table


def _oracle(plan: SearchConfig, config: RunConfig) -> keras_tuner.Oracle:
    shared = {
        "objective": keras_tuner.Objective(OBJECTIVE, "max"),
        "seed": config.seed + 1,  # it takes 0 for none
        "max_consecutive_failed_trials": sys.maxsize,
    }
    if plan.algorithm == "hyperband":
        return keras_tuner.oracles.HyperbandOracle(max_epochs=config.training.epochs, **shared)
    if plan.algorithm == "random":
        return keras_tuner.oracles.RandomSearchOracle(max_trials=plan.trials, **shared)
    # By default its first trials are random until there are three for each option.
    first = max(3, plan.trials // 3)
    return keras_tuner.oracles.BayesianOptimizationOracle(
        max_trials=plan.trials, num_initial_points=first, **shared
    )


def _require_same(out: Path, config: RunConfig, plan: SearchConfig, model: CTHyperModel) -> None:
    """More trials may be added to a search, but nothing else may change."""
    facts = RunFolder.settled(config, model.data) | {"algorithm": plan.algorithm}
    state = json.dumps(facts | {"space": repr(model.space)}, indent=2)
    out.mkdir(parents=True, exist_ok=True)
    if not (out / STATE).exists():
        storage.write_text(out / STATE, state)
    elif (out / STATE).read_text() != state:
        raise UserError(f"{out}: holds a search with other options or data; choose another --out")


def _options(hypermodel: CTHyperModel, trial: Any) -> dict[str, Any]:
    epochs = trial.hyperparameters.values.get("tuner/epochs")
    options = hypermodel.options(trial.hyperparameters)
    return dict(sorted(options.items())) | ({"epochs": epochs} if epochs else {})


def _score(trial: Any) -> float:
    return trial.score if trial.status == "COMPLETED" else -1


def _listed(options: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in options.items()
    )
