"""The stages from files to an evaluated candidate. Each writes under `out` alone."""

import json
import logging
import subprocess
import sys
from pathlib import Path
from typing import Any

import tomli_w

from keras_covid import storage
from keras_covid.data import audit as auditing
from keras_covid.data.cache_folders import file_state
from keras_covid.data.config import DataConfig
from keras_covid.data.layouts import open_dataset
from keras_covid.data.prepare import decode, require_readable
from keras_covid.data.shortcuts import Shortcut
from keras_covid.errors import TrainingError, UserError
from keras_covid.evaluation import files as report_files
from keras_covid.evaluation import job
from keras_covid.runs.card import ModelCard
from keras_covid.runtimes.opening import open_classifier
from keras_covid.stages.artifacts import Candidate, Evaluation, Examples, Findings, Tuned
from keras_covid.stages.workspace import digest
from keras_covid.training.config import read_config_file

log = logging.getLogger(__name__)


def listing(data: DataConfig) -> str:
    """Changes whenever a file or a label does, without reading any pixels."""
    dataset = open_dataset(data)
    items = [
        (item.label, item.patient, item.split, item.box, file, file_state(file.path))
        for item in dataset.items
        for file in item.source.files
    ]
    return digest(ascii((items, dataset.left_out)))


def weights_state(choices: dict[str, Any]) -> str:
    """Changes when a local file of first weights does, or the teacher or parent."""
    sources = (
        choices["model"].get("weights"),
        *map(choices["training"].get, ("teacher", "parent")),
    )
    paths = [Path(each).expanduser() for each in sources if each not in (None, "imagenet", "none")]
    files = [each for path in paths for each in (path, *sorted(path.glob("*")))]
    return digest([file_state(str(each)) for each in files])


def ingest(out: Path, data: DataConfig, files: str = "") -> Examples:
    """Decodes every file. `files` is the `listing`, for a scheduler to tell when they changed."""
    corpus = decode(open_dataset(data), data)
    require_readable(corpus, data)
    columns = [each.tolist() for each in (corpus.labels, corpus.people.groups, corpus.given)]
    content = digest([corpus.store.digest, corpus.classes, columns])
    return Examples(data=data, digest=content, classes=corpus.classes, items=len(corpus.labels))


def audit(out: Path, examples: Examples) -> Findings:
    found = auditing.audit(examples.data)
    out.mkdir(exist_ok=True)
    storage.write_text(out / "audit.json", json.dumps(found, indent=2) + "\n")
    return Findings(
        audit=out / "audit.json",
        people_across_splits=len(found["across_splits"]),
        shortcuts=tuple(str(Shortcut(**each)) for each in found["shortcuts"] if each["flagged"]),
    )


def tune(out: Path, examples: Examples, choices: dict[str, Any], weights: str = "") -> Tuned:
    """Resumes if it was stopped."""
    _command("tune", out, examples, choices)
    return Tuned(choices=read_config_file(out / "tune" / "best.toml"))


def train(out: Path, examples: Examples, choices: dict[str, Any], weights: str = "") -> Candidate:
    """Resumes if it was stopped. `weights` is the `weights_state`, as `files` is for `ingest`."""
    _command("train", out, examples, choices)
    return Candidate(run=out / "train", digest=digest(ModelCard.load(out / "train")))


def evaluate(out: Path, examples: Examples, candidate: Candidate, stress_slices: int) -> Evaluation:
    """On the test patients if there are any. This is for people to read: it decides nothing."""
    has_test = "test" in ModelCard.load(candidate.run).data["counts"]
    options = examples.data.model_dump(exclude={"map"})  # the run remembers that
    options |= {"split": "test" if has_test else "val", "stress_slices": stress_slices}
    job.evaluate([open_classifier(candidate.run)], options, out)
    return Evaluation(report=out / report_files.REPORT, metrics=out / report_files.METRICS)


def _command(name: str, out: Path, examples: Examples, choices: dict[str, Any]) -> None:
    """In a process of its own, since TensorFlow is set up otherwise for training."""
    out.mkdir(exist_ok=True)
    data = examples.data.model_dump(exclude_none=True)
    storage.write_text(out / "config.toml", tomli_w.dumps(choices | {"data": data}))
    arguments = ["--config", str(out / "config.toml"), "--out", str(out / name)]
    command = [sys.executable, "-m", f"keras_covid.{name}", *arguments]
    if status := subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode:
        raise (UserError if status == 2 else TrainingError)(f"the {name} stage failed")
