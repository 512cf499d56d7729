"""The stages in their order, on one machine."""

import logging
from collections.abc import Callable
from typing import Any

from keras_covid import storage
from keras_covid.data.config import DataConfig
from keras_covid.exporting import versions
from keras_covid.stages import build, release
from keras_covid.stages.artifacts import Pushed
from keras_covid.stages.config import PipelineConfig
from keras_covid.stages.workspace import LINEAGE, Workspace

log = logging.getLogger(__name__)


def run_pipeline(config: PipelineConfig, data: DataConfig, say: Callable[[str], None]) -> Pushed:
    """Raises `RefusedError` if the candidate may not be served."""
    root = config.plan.workspace
    storage.require_output_folder(root, LINEAGE, '"skipped": false, "release"', starts_empty=True)
    root.mkdir(parents=True, exist_ok=True)
    (root / LINEAGE).touch()
    with storage.lock_or_refuse(root, "another pipeline is running in it"):
        return _stages(Workspace(root), config, data, say)


def _stages(
    workspace: Workspace, config: PipelineConfig, data: DataConfig, say: Callable[[str], None]
) -> Pushed:
    plan, run, base = config.plan, workspace.run, config.plan.base.resolve()
    examples = run(build.ingest, data=data, files=build.listing(data))
    findings = run(build.audit, examples=examples)
    log.info(
        "Shortcuts to the label: %d. People in several given splits: %d",
        *(len(findings.shortcuts), findings.people_across_splits),
    )
    # `examples` has the data's options, however its path was spelt.
    choices: dict[str, Any] = config.choices | {"data": {}}
    training = {"examples": examples, "weights": build.weights_state(choices)}
    if choices["tune"]:
        choices = run(build.tune, choices=choices, **training).choices
    candidate = run(build.train, choices=choices, **training)
    judged = {"examples": examples, "candidate": candidate, "stress_slices": plan.stress_slices}
    say(f"Run: {candidate.run}")
    say(f"Report: {run(build.evaluate, **judged).report}")
    runs = [*workspace.root.glob("train/*/train"), *filter(None, [plan.served_run])]
    with versions.lock(base):  # so that the model that was beaten is still the one replaced
        served = release.served_rival(base, candidate, runs)
        blessing = run(release.bless, served=served, bar=plan.thresholds, **judged)
        release.require_blessed(blessing)
        export = run(
            release.validate, candidate=candidate, int8_data=data.path if plan.int8 else None
        )
        return run(release.push, export=export, blessing=blessing, base=base)
