"""Runs a stage unless its inputs and config are unchanged, and records its lineage."""

import hashlib
import json
import logging
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from pydantic_core import to_jsonable_python

from keras_covid import storage
from keras_covid.stages.artifacts import Artifact

log = logging.getLogger(__name__)

A = TypeVar("A", bound=Artifact)
LINEAGE = "lineage.jsonl"


def digest(value: Any) -> str:
    text = json.dumps(to_jsonable_python(value), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


class Workspace:
    """Stage `name` works in `root/name/KEY/`, and `root/name/KEY.json` says that it finished."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def run(self, stage: Callable[..., A], **inputs: Any) -> A:
        name, release = stage.__name__, metadata.version("keras_covid")
        key = digest([release, inputs])
        out, record = self.root / name / key, self.root / name / f"{key}.json"
        artifact = None
        if record.exists():
            stored = json.loads(record.read_bytes())["output"]
            artifact = get_type_hints(stage)["return"].parse(stored, str(record))
        if skipped := artifact is not None and artifact.whole:
            log.info("[%s] skipped: unchanged", name)
        else:
            log.info("[%s] running", name)
            out.parent.mkdir(parents=True, exist_ok=True)
            artifact = stage(out, **inputs)
        assert artifact is not None
        entry = to_jsonable_python(
            {"stage": name, "key": key, "time": datetime.now(UTC), "skipped": skipped}
            | {"release": release, "inputs": inputs, "output": artifact}
        )
        if not skipped:
            storage.write_text(record, json.dumps(entry, indent=2) + "\n")
        with (self.root / LINEAGE).open("a") as lineage:
            lineage.write(json.dumps(entry) + "\n")
        return artifact
