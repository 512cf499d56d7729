"""The cache's folders hold patients' pixels, so those that are no longer needed are removed."""

import hashlib
import json
import os
import re
import secrets
import time
import weakref
from pathlib import Path

from filelock import FileLock, Timeout

from keras_covid import storage

STALE_SECONDS = 14 * 24 * 3600
OWN_NAME = re.compile(r"(slices|lungs|model)-[0-9a-f]{24}")  # the cache may share its folder
SOURCE, READER = ".source", ".reader-"


class CacheFolder:
    """No process removes the folder while this object lives."""

    def __init__(self, name: str, data: str) -> None:
        """`data` is the path that it is filled from."""
        self.path = storage.cache_root() / name
        with _root_lock():
            self.path.mkdir(mode=0o700, exist_ok=True)
            (self.path / SOURCE).write_bytes(os.fsencode(data))
            reader = FileLock(self.path / f"{READER}{secrets.token_hex(8)}", thread_local=False)
            reader.acquire()
        weakref.finalize(self, reader.release)

    def prune(self, current: set[str]) -> None:
        """Keeps the files with these stems. Another run may be reading the others for a while."""
        for path in self.path.iterdir():
            if path.stem in current:
                path.touch()
            elif path.name.startswith(storage.PARTIAL) or (path.name[0] != "." and _stale(path)):
                storage.remove(path)


def sweep() -> None:
    """Removes the folders whose data has moved or gone, and those unused for two weeks."""
    with _root_lock():
        for folder in storage.cache_root().iterdir():
            if not OWN_NAME.fullmatch(folder.name) or _in_use(folder):
                continue
            source = folder / SOURCE
            moved = source.exists() and not os.path.exists(source.read_bytes())
            if moved or all(map(_stale, folder.iterdir())):
                storage.remove(folder)


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


def file_state(path: str | Path) -> tuple[int, ...]:
    try:
        stat = os.stat(path)
    except OSError:
        return ()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _in_use(folder: Path) -> bool:
    """A lock goes with its process, however that ends."""
    for path in folder.glob(f"{READER}*"):
        try:
            with FileLock(path, blocking=False):
                pass
        except Timeout:
            return True
        path.unlink(missing_ok=True)
    return False


def _stale(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > STALE_SECONDS


def _root_lock() -> FileLock:
    return FileLock(storage.cache_root() / ".lock")
