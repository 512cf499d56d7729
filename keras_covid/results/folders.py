"""A numbered folder for each scan, since their names may be patients', and an index of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from keras_covid import storage
from keras_covid.errors import UserError


class ScanFolders:
    """Numbers go on from those in `out`, so nothing that is there is lost."""

    def __init__(self, out: Path, index: str, columns: Sequence[str]) -> None:
        out.mkdir(parents=True, exist_ok=True)
        self._index, header = out / index, ",".join(("folder", *columns)) + "\n"
        if not self._index.exists():
            storage.write_text(self._index, header)
        elif not self._index.read_bytes().startswith(header.encode()):
            raise UserError(f"{self._index}: is not from this command; choose another --out")
        taken = [each.name.removeprefix("scan-") for each in out.glob("scan-*")]
        self._number = max((int(each) for each in taken if each.isdecimal()), default=0)

    @contextmanager
    def new(self) -> Iterator[tuple[Path, Path]]:
        """The next folder, and where to write until it is whole."""
        self._number += 1
        with storage.atomic(folder := self._index.with_name(f"scan-{self._number:03}")) as partial:
            partial.mkdir()
            yield folder, partial

    def list(self, folder: Path | None, *cells: Any) -> None:
        with self._index.open("a", encoding="utf-8", errors="replace") as index:
            storage.write_csv(index, [(folder and folder.name, *cells)])
