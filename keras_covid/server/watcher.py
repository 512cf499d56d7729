"""Keeps the newest version that works loaded."""

import gc
import logging
import threading
from pathlib import Path
from typing import NamedTuple

from keras_covid.errors import UserError
from keras_covid.exporting.servable import Servable, warmed
from keras_covid.runs.folders import export_versions

log = logging.getLogger(__name__)

POLL_SECONDS = 1


class Loaded(NamedTuple):
    """A request holds on to this, so its version lives until it is answered."""

    version: int
    model: Servable


class Watcher:
    def __init__(self, base: Path) -> None:
        self.base = base
        self.broken: dict[int, object] = {}  # with the state of its files when it failed
        loaded = self._newest(None)
        if loaded is None:
            raise UserError(f"{base}: holds no version that loads; `export` writes BASE/1")
        self.loaded = loaded

    def watch(self, stopping: threading.Event) -> None:
        while not stopping.wait(POLL_SECONDS):
            try:
                newer = self._newest(self.loaded.version)
            except OSError:  # a version went while it was looked at, or the disk is away
                continue
            if newer:
                self.loaded = newer
                stopping.wait(POLL_SECONDS)
                gc.collect()  # a graph is full of cycles, and would keep its weights for long

    def _newest(self, serving: int | None) -> Loaded | None:
        for version, folder in sorted(export_versions(self.base).items(), reverse=True):
            if version == serving:
                break
            # A version that was still being copied is tried again once its files have changed.
            state = {
                (file, file.stat().st_size, file.stat().st_ctime_ns) for file in folder.rglob("*")
            }
            if self.broken.get(version) == state:
                continue
            try:
                model = warmed(folder)
            except Exception as error:  # whatever is wrong with it, the old version stays up
                log.warning("Version %d does not load: %s", version, str(error).split("\n")[0])
                self.broken[version] = state
                continue
            self.broken.pop(version, None)
            log.info("Serving version %d with %s", version, model.runtime)
            return Loaded(version, model)
        return None
