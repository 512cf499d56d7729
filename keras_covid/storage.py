"""Writing files so that a crash leaves either the old one or the new one."""

import csv
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TextIO

import filelock
import platformdirs

from keras_covid.errors import UserError

PARTIAL = ".partial-"
MAX_MARKED_BYTES = 2**26


def cache_root() -> Path:
    """Only its owner may enter it, since it holds patients' pixels."""
    root = Path(os.environ.get("KERAS_COVID_CACHE") or platformdirs.user_cache_dir("keras_covid"))
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    return root


@contextmanager
def scratch(folder: Path, name: str) -> Iterator[Path]:
    """A free, hidden path in `folder` for a file or folder. What is left there is removed."""
    path = folder / f"{PARTIAL}{secrets.token_hex(4)}-{name}"
    try:
        yield path
    finally:
        remove(path)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` once it is whole and on disk."""
    with scratch(path.parent, path.name) as partial:
        yield partial
        flush(partial)
        partial.replace(path)


def require_output_folder(
    path: Path, own_file: str, mark: str, starts_empty: bool = False, option: str = "--out"
) -> None:
    """Results go into a new or empty folder, or one of this command's, to replace no other's.

    That has `own_file` with `mark` in it. Other tools use such names too.
    """
    if path.is_file():
        raise UserError(f"{path}: is a file; {option} takes a folder")
    own = path / own_file
    unwritten = starts_empty and own.is_file() and not own.stat().st_size
    if any(path.glob("[!.]*")) and not (unwritten or is_marked(own, mark)):
        raise UserError(f"{path}: holds other files; choose a new or empty folder for {option}")


def is_marked(file: Path, mark: str) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return mark.encode() in stream.read(MAX_MARKED_BYTES)


def lock_or_refuse(folder: Path, cause: str) -> AbstractContextManager[Any]:
    try:
        return filelock.FileLock(folder / ".lock", blocking=False).acquire()
    except filelock.Timeout:
        raise UserError(f"{folder}: {cause}") from None


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def flush(path: Path) -> None:
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_csv(stream: TextIO, rows: Iterable[Sequence[Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    formula = ("=", "+", "-", "@", "\t", "\r")
    csv.writer(stream, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(formula) else cell for cell in row]
        for row in rows
    )


def save_csv(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as stream:
        write_csv(stream, rows)
