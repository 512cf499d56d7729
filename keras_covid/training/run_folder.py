"""Claims a run's folder, and refuses to mix two runs in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import tomli_w

from keras_covid import storage
from keras_covid.data.prepare import SplitCorpus
from keras_covid.errors import UserError
from keras_covid.inference.card import CARD, FORMAT_VERSION, read_versioned
from keras_covid.training.checkpoints import Checkpoints
from keras_covid.training.config import RunConfig

LOCK = ".lock"
STATE = "run.json"
# These may change between two sittings: the result does not depend on them.
FREE = {"format_version", "data.path", "data.skip_unreadable", "training.checkpoint_minutes"}


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def finished(self) -> bool:
        return (self.path / CARD).exists()

    @property
    def started(self) -> bool:
        """Whether there is any training to lose."""
        return self.finished or Checkpoints(self.path).last.exists()

    @contextmanager
    def claim(self) -> Iterator[None]:
        if self.path.is_file():
            raise UserError(f"{self.path}: is a file; --out takes a folder")
        self.path.mkdir(parents=True, exist_ok=True)
        names = [each.name for each in self.path.iterdir() if not each.name.startswith(".")]
        if names and STATE not in names:
            raise UserError(f"{self.path}: is neither empty nor a run; choose another --out")
        try:
            lock = filelock.FileLock(self.path / LOCK, blocking=False).acquire()
        except filelock.Timeout:
            raise UserError(f"{self.path}: another process is training in it") from None
        with lock:
            for leftover in self.path.glob(f"{storage.PARTIAL}*"):
                storage.remove(leftover)
            yield

    def require_same(self, config: RunConfig, data: SplitCorpus) -> None:
        if not self.started:
            return
        old, new = _flat(read_versioned(self.path / STATE)), _flat(_state(config, data))
        changes = [
            "the data"
            if name == "data_digest"
            else f"{name} (was {old.get(name, 'unset')}, now {new.get(name, 'unset')})"
            for name in sorted((old.keys() | new.keys()) - FREE)
            if old.get(name) != new.get(name)
        ]
        if changes:
            kind = "a finished" if self.finished else "an unfinished"
            raise UserError(
                f"{self.path}: holds {kind} run that differs in {', '.join(changes[:4])}; "
                "choose another --out"
            )

    def begin(self, config: RunConfig, data: SplitCorpus) -> None:
        storage.write_text(self.path / STATE, json.dumps(_state(config, data), indent=2))
        storage.remove(self.path / "tensorboard")  # of an attempt that reached no checkpoint
        storage.write_text(self.path / "config.toml", tomli_w.dumps(config.as_dict()))
        storage.save_csv(self.path / "split.csv", data.rows())
        left_out = [(each.name, each.reason) for each in data.corpus.left_out]
        storage.save_csv(self.path / "left_out.csv", [("input", "reason"), *left_out])


def _state(config: RunConfig, data: SplitCorpus) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, "data_digest": data.digest(), **config.as_dict()}


def _flat(values: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= (
            {f"{name}.{k}": v for k, v in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
    return flat
