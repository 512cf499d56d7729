"""Claims a run's folder, and refuses to mix two runs in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomli_w

from keras_covid import storage
from keras_covid.data.config import DataConfig
from keras_covid.data.prepare import SplitCorpus
from keras_covid.errors import UserError
from keras_covid.runs.card import CARD, FORMAT_VERSION
from keras_covid.runs.folders import RUN_STATE, fold_runs, read_state
from keras_covid.training.checkpoints import Checkpoints
from keras_covid.training.config import RunConfig

# These may change between two sittings: the result does not depend on them.
FREE = {"format_version", "data.path", "data.skip_unreadable", "training.checkpoint_minutes"}
# What these change shows in the data's digest.
FREE |= {"data.finder", "data.labels", "data.keep_refused", "data.format_1_rules"}


class RunFolder:
    def __init__(self, path: Path) -> None:
        storage.require_output_folder(path, RUN_STATE, '"data_digest"')
        self.path = path

    @property
    def finished(self) -> bool:
        return (self.path / CARD).exists()

    @property
    def started(self) -> bool:
        """Whether there is any training to lose."""
        runs = [self.path, *fold_runs(self.path)]
        return any((run / CARD).exists() or Checkpoints(run).last.exists() for run in runs)

    @contextmanager
    def claim(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        with storage.lock_or_refuse(self.path, "another process is training in it"):
            for leftover in self.path.glob(f"{storage.PARTIAL}*"):
                storage.remove(leftover)
            yield

    def continued(self, config: RunConfig) -> RunConfig:
        """A run goes on with the data and the input that it began with, if format 1 had others."""
        if not self.started:
            return config
        began = read_state(self.path)
        kept = {n: True for n in ("keep_refused", "format_1_rules") if began["data"].get(n)}
        config = config.model_copy(update={"data": config.data.model_copy(update=kept)})
        if began["format_version"] > 1:
            return config
        model = config.model.model_copy(update={"lungs": False})
        augment = config.augment.model_copy(update={"gamma": None})
        return config.model_copy(update={"model": model, "augment": augment})

    @staticmethod
    def settled(config: RunConfig, data: SplitCorpus) -> dict[str, Any]:
        """All that decides the result."""
        return _settled(_state(_options(config), data))

    def require_same(self, config: RunConfig, data: SplitCorpus) -> None:
        if not self.started:
            return
        old, new = _settled(read_state(self.path)), self.settled(config, data)
        changes = [
            "the data"
            if name == "data_digest"
            else f"{name} (was {old.get(name, 'unset')}, now {new.get(name, 'unset')})"
            for name in sorted(old.keys() | new.keys())
            if old.get(name) != new.get(name)
        ]
        if changes:
            kind = "a finished" if self.finished else "an unfinished"
            raise UserError(
                f"{self.path}: holds {kind} run that differs in {', '.join(changes[:4])}; "
                "choose another --out"
            )

    def begin(self, config: RunConfig, data: SplitCorpus) -> None:
        write_state(self.path, _options(config), data)
        storage.remove(self.path / "tensorboard")  # of an attempt that reached no checkpoint
        storage.write_text(self.path / "config.toml", tomli_w.dumps(config.as_dict()))


def write_state(run: Path, options: dict[str, Any], data: SplitCorpus) -> None:
    """`options` has at least the `data` and `model` sections."""
    storage.write_text(run / RUN_STATE, json.dumps(_state(options, data), indent=2))
    storage.save_csv(run / "split.csv", data.rows())
    left_out = [(each.name, each.reason) for each in data.corpus.left_out]
    storage.save_csv(run / "left_out.csv", [("input", "reason"), *left_out])


def _options(config: RunConfig) -> dict[str, Any]:
    options = config.as_dict()
    # A path could come to hold another run.
    options["training"] |= {name: card.digest for name, card in config.sources().items()}
    return options


def _state(options: dict[str, Any], data: SplitCorpus) -> dict[str, Any]:
    config = DataConfig(**options["data"])
    # `evaluate` may run in another folder.
    paths = {
        n: str(Path(path).resolve()) for n in ("finder", "labels") if (path := getattr(config, n))
    }
    own = {"data": options["data"] | paths | {"path": config.whole_path}}
    return {"format_version": FORMAT_VERSION, "data_digest": data.digest(), **options, **own}


def _settled(values: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= (
            {f"{name}.{k}": v for k, v in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
    return {name: value for name, value in flat.items() if name not in FREE}
