"""The DICOM node's queue on disk. Each step is one rename, so a kill loses and repeats nothing.

    series/KEY/      the instances that have come
    outbox/KEY-N/    the series' Nth results, until the PACS has them
    history/KEY      which instances have been answered; hashes and UIDs, but no names or pixels

Keys are hashes, so nothing that a sender chooses becomes a path.
"""

import hashlib
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from keras_covid import storage
from keras_covid.imaging.dicom_header import Header
from keras_covid.pacs.results import Report
from keras_covid.settings import Settings

MARK, MARK_TEXT = "spool.txt", "keras_covid spool, format 1\n"
HISTORY = "history.json"
HISTORY_SECONDS = 30 * 24 * 3600


class SpoolFullError(Exception):
    pass


class History(Settings):
    """What has been done with a series."""

    seen: frozenset[str] = frozenset()  # every instance that was ever answered
    used: frozenset[str] = frozenset()  # those that were answered last
    whole: bool = False  # whether no more of it is expected
    version: int = 0  # of its newest results
    reports: tuple[Report, ...] = ()  # those that none has superseded

    def wants(self, held: frozenset[str]) -> bool:
        """Whether these instances hold anything new, or are the first to be all of them."""
        return not held <= self.used and (not held <= self.seen or held >= self.seen)


class Spool:
    """Many threads may `store`. One answers series, and one sends results."""

    def __init__(self, root: Path, max_bytes: int, quiet: float, late: float) -> None:
        """A series is answered after `quiet` seconds. One with parts missing stays for `late`."""
        storage.require_output_folder(root, MARK, MARK_TEXT, option="--spool")
        root.mkdir(parents=True, exist_ok=True)
        root.chmod(0o700)
        self._claim = storage.lock_or_refuse(root, "another node is using it")
        storage.write_text(root / MARK, MARK_TEXT)
        self.root, self.max_bytes, self.quiet, self.late = root, max_bytes, quiet, late
        self._series, self._outbox, self._history = (
            root / name for name in ("series", "outbox", "history")
        )
        for folder in (root, self._series, self._outbox, self._history):
            folder.mkdir(exist_ok=True)
            for leftover in folder.glob(f"{storage.PARTIAL}*"):
                storage.remove(leftover)
        self._lock = threading.RLock()
        self._arrived = {folder.name: time.monotonic() for folder in self._series.iterdir()}
        self._settled: dict[str, bool] = {}  # answered series, and whether each is whole
        for results in self.results():
            self._note(results)
        self.bytes = _size(self._series) + _size(self._outbox)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._claim.__exit__(*error)

    def store(self, header: Header, content: bytes) -> None:
        """Returns once the instance is on the disk."""
        key, name = _key(header.series), _key((header.uid, header.instance, header.depths))
        self._reserve(len(content), key)
        freed = len(content)
        try:
            with storage.scratch(self.root, name) as partial:
                partial.write_bytes(content)
                storage.flush(partial)
                with self._lock:
                    (path := self._series / key / name).parent.mkdir(exist_ok=True)
                    replaced = _size(path)
                    partial.replace(path)
                    freed, self._arrived[key] = replaced, time.monotonic()
                    self._settled.pop(key, None)
            _sync(path.parent, self._series)
        finally:
            self._count(-freed)

    @property
    def waiting(self) -> int:
        return len(self._arrived) - len(self._settled)

    def quiet_series(self) -> list[str]:
        """Those that have not been looked at since their last instance, oldest first."""
        with self._lock:
            waiting = self._arrived.keys() - self._settled.keys()
            return sorted((k for k in waiting if self._idle(k) >= self.quiet), key=self._idle)[::-1]

    def instances(self, key: str) -> list[Path]:
        return sorted((self._series / key).iterdir())

    def history(self, key: str) -> History:
        path = self._history / key
        return History.model_validate_json(path.read_bytes()) if path.exists() else History()

    @contextmanager
    def new_results(self, key: str, version: int) -> Iterator[Path]:
        """A folder for results, with their `HISTORY`. It is queued once the block ends."""
        results = self._outbox / f"{key}-{version:06}"
        with storage.scratch(self._outbox, key) as partial:
            partial.mkdir()
            yield partial
            storage.flush(partial)
            _sync(partial)
            with self._lock:
                self._count(_size(partial))
                partial.replace(results)
                _sync(self._outbox)
                self._note(results)

    def settle(self, key: str, whole: bool, started: float) -> None:
        """Marks the series as answered, unless more of it has come since `started`."""
        with self._lock:
            if self._arrived[key] < started:
                self._settled[key] = whole

    def results(self) -> list[Path]:
        """A series' older results come before its newer ones."""
        with self._lock:
            return sorted(self._outbox.glob("[!.]*"))

    def finish(self, results: Path) -> None:
        with self._lock:
            self._note(results)  # again, since a full disk may have stopped that
            self.discard(results)

    def discard(self, path: Path) -> None:
        """Removes a delivered file, or a whole folder."""
        with self._lock, storage.scratch(self.root, "removed") as away:
            self._count(-_size(path.replace(away)))

    def tidy(self) -> None:
        """Deletes the pixels of delivered series, once no late slices are expected."""
        with self._lock:
            for key in self._delivered():
                if self._idle(key) >= (self.quiet if self._settled[key] else self.late):
                    self._forget(key)

    def forget_old_history(self) -> None:
        for path in self._history.glob("[!.]*"):
            if time.time() - path.stat().st_mtime > HISTORY_SECONDS and (
                path.name not in self._arrived
            ):
                path.unlink()

    def _reserve(self, size: int, own: str) -> None:
        """Series that only wait for late slices make room."""
        with self._lock:
            if self.bytes + size > self.max_bytes:
                for key in sorted(self._delivered() - {own}, key=self._idle, reverse=True):
                    if self.bytes + size > self.max_bytes:
                        self._forget(key)
            if self.bytes + size > self.max_bytes:
                raise SpoolFullError
            self.bytes += size

    def _delivered(self) -> set[str]:
        if not self._settled:
            return set()
        return self._settled.keys() - {each.name.split("-")[0] for each in self.results()}

    def _forget(self, key: str) -> None:
        self.discard(self._series / key)
        del self._arrived[key], self._settled[key]

    def _note(self, results: Path) -> None:
        key, newest = results.name.split("-")[0], (results / HISTORY).read_text()
        if History.model_validate_json(newest).version > self.history(key).version:
            storage.write_text(self._history / key, newest)
            _sync(self._history)

    def _idle(self, key: str) -> float:
        return time.monotonic() - self._arrived[key]

    def _count(self, change: int) -> None:
        with self._lock:
            self.bytes += change


def _key(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]


def _size(path: Path) -> int:
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file())


def _sync(*folders: Path) -> None:
    """A new name survives a power cut only once its folder is on the disk too."""
    for folder in folders:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
