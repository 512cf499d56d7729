"""A whole search: it resumes, outlives failed trials, and keeps no weights."""

import contextlib
import json
import logging
import os
import sys
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import grpc
import keras_tuner
import tomli_w
from keras_tuner.src.distribute import oracle_client

from keras_covid import storage
from keras_covid.errors import TrainingError, UserError
from keras_covid.studies.hypermodel import OBJECTIVE, CTHyperModel
from keras_covid.studies.space import SearchConfig
from keras_covid.training import devices, job
from keras_covid.training.config import Choices, RunConfig, laid_over
from keras_covid.training.run_folder import RunFolder

log = logging.getLogger(__name__)

STATE, TRIALS, BEST = "search.json", "trials.csv", "best.toml"
CHIEF_SECONDS = 120  # that a worker waits for it

# Bayesian search fits its few trials with a Gaussian process, which says so after each one.
warnings.filterwarnings("ignore", module="sklearn.gaussian_process")


class Tuner(keras_tuner.Tuner):
    """Each trial starts from the first weights, so that none has to be stored."""

    def pre_create_trial(self) -> None:
        if _is_worker():
            time.sleep(0.5)  # an idle one would ask the chief without a pause

    def run_trial(self, trial: Any, verbose: int) -> dict[str, float]:
        hp = trial.hyperparameters
        log.info("Trial %s: %s", trial.trial_id, _listed(self.hypermodel.options(hp)))
        devices.free_memory()
        try:
            with devices.default_strategy().scope():
                network = self.hypermodel.build(hp)
            history = self.hypermodel.fit(hp, network, epochs=hp.values.get("tuner/epochs"))
        except Exception as error:
            reason = str(error).split("\n")[0]
            log.warning("Trial %s failed: %s", trial.trial_id, reason)
            raise keras_tuner.errors.FailedTrialError(reason) from None
        # That of the epoch which `train` would keep.
        scores, keep = history.history[OBJECTIVE], self.hypermodel.config(hp).training.keep
        return {OBJECTIVE: max(scores) if keep == "best" else scores[-1]}


class AtomicSaveMixin:
    """For an oracle: KerasTuner writes in place, so a kill could leave half a file.

    It has no public hook for this, so pyproject.toml bounds its version.
    """

    def save(self: Any) -> None:
        storage.write_text(Path(self._get_oracle_fname()), json.dumps(self.get_state()))

    def _save_trial(self: Any, trial: Any) -> None:
        path = Path(self._get_trial_dir(trial.trial_id), "trial.json")
        storage.write_text(path, json.dumps(trial.get_state()))


def search(choices: Mapping[str, Any], out: Path) -> list[list[Any]]:
    """Returns the table of trials, best first. A worker of a chief returns none."""
    plan = SearchConfig.parse(choices.get("tune", {}), "[tune]")
    if devices.in_cluster():
        raise UserError("TF_CONFIG is for `train`; `tune` runs a trial on each worker instead")
    storage.require_output_folder(out, STATE, '"data_digest"')
    hypermodel = CTHyperModel(config=choices, space=plan.space)
    config = job.fitted(RunConfig.resolve(choices), hypermodel.data, devices.default_strategy())
    _require_same(out, config, plan, hypermodel)
    keras_tuner.src.config.DEBUG = False  # or it prints a traceback for each failed trial
    oracle_client.TIMEOUT = CHIEF_SECONDS
    oracle = _oracle(plan, config)
    try:
        with contextlib.redirect_stdout(sys.stderr):  # KerasTuner prints its news
            tuner = Tuner(oracle, hypermodel, directory=out, project_name="trials")
            # By itself it resumes only under the same tuner ID, and after a finished trial.
            if not _is_worker() and not oracle.trials and (out / "trials" / "oracle.json").exists():
                oracle.reload()
            tuner.search(verbose=0)
    except grpc.RpcError:
        raise TrainingError(
            "the chief does not answer: it has finished, or is not running"
        ) from None
    if _is_worker():
        return []
    oracle.save()

    def rank(trial: Any) -> tuple[float, int]:
        return _score(trial), trial.hyperparameters.values.get("tuner/epochs", 0)

    trials = sorted(oracle.trials.values(), key=rank, reverse=True)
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
    # By default, the Bayesian oracle's trials are random until there are three for each option.
    first = {"max_trials": plan.trials, "num_initial_points": max(3, plan.trials // 3)}
    oracles: dict[str, tuple[type, dict[str, Any]]] = {
        "hyperband": (keras_tuner.oracles.HyperbandOracle, {"max_epochs": config.training.epochs}),
        "random": (keras_tuner.oracles.RandomSearchOracle, {"max_trials": plan.trials}),
        "bayesian": (keras_tuner.oracles.BayesianOptimizationOracle, first),
    }
    kind, options = oracles[plan.algorithm]
    return type("Oracle", (AtomicSaveMixin, kind), {})(**shared, **options)


def _is_worker() -> bool:
    return "KERASTUNER_ORACLE_IP" in os.environ and "chief" not in os.environ.get(
        "KERASTUNER_TUNER_ID", ""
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
