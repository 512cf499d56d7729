"""Label tables as people save them: CSV with any separator, or Excel, with titles and gaps."""

import csv
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_covid.data.dataset import plain_name
from keras_covid.errors import UserError

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_BYTES = 256 * 2**20
MAX_TITLE_ROWS = 30
Row = dict[str, str]
Cells = tuple[int, list[str]]  # with their row's number


@dataclass
class Table:
    header: list[str]
    places: dict[str, int]  # of the columns that are read, by our names for them
    cells: list[Cells]

    def column(self, place: int) -> list[str]:
        return [cells[place] if place < len(cells) else "" for _, cells in self.cells]

    def rows(self) -> list[tuple[int, Row]]:
        """With their numbers."""
        values = zip(*map(self.column, self.places.values()), strict=True)
        return [
            (number, dict(zip(self.places, own, strict=True)))
            for (number, _), own in zip(self.cells, values, strict=True)
            if any(own)
        ]

    def columns_of_rows(self) -> list[dict[str, str]]:
        """For each of `rows`, its site and its other cells, by heading."""
        kept = {n: name for n, name in self.unread().items() if name}
        kept |= {n: self.header[n] for name, n in self.places.items() if name == "site"}
        cells = dict(self.cells)
        return [
            {name: "".join(cells[number][n : n + 1]) for n, name in sorted(kept.items())}
            for number, _ in self.rows()
        ]

    def unread(self) -> dict[int, str]:
        """The other columns' headings, by place."""
        return {n: name for n, name in enumerate(self.header) if n not in self.places.values()}


def text_lines(path: Path) -> list[str]:
    """UTF-8, or what Excel saves: cp1252, and UTF-16 with its byte order mark."""
    from bs4.dammit import UnicodeDammit  # slow to import

    _check_size(path.stat().st_size, path)
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    return re.split(r"\r\n?|\n", text or "")


def tables_in(path: Path) -> list[Path]:
    """`path` if it is a table, or else the tables right inside it."""
    if path.is_file():
        return [path] if path.suffix.lower() in SUFFIXES else []
    files = sorted(file for file in path.iterdir() if not file.name.startswith((".", "~$")))
    return [file for file in files if file.suffix.lower() in SUFFIXES and file.is_file()]


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Table | None:
    """None if no header has the `required` columns.

    `columns` gives each column's possible headings, best first, as `plain_name` spells them.
    """
    for rows in _readings(path):
        header = None
        try:
            for number, cells in rows:
                found = {name: _places(cells, spellings) for name, spellings in columns.items()}
                if all(found[name] for name in required):
                    header = cells
                    # Joined tables repeat their header.
                    below = [row for row in rows if any(row[1]) and row[1] != header]
                    return Table(header, _one_each(found, header, path), below)
                if number > MAX_TITLE_ROWS:
                    break
        except csv.Error as error:
            if header:  # without one it is no table of ours
                raise UserError(f"{path}: {error}; is a quotation mark left open?") from None
    return None


def _readings(path: Path) -> Iterator[Iterator[Cells]]:
    """The numbered rows of each sheet, or of the text under each separator."""
    if path.suffix.lower() == ".xlsx":
        yield from _sheets(path)
        return
    lines = [f"{line}\n" for line in text_lines(path)]  # a quoted cell keeps its line breaks
    for separator in ",;\t|":
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        yield ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def _sheets(path: Path) -> Iterator[Iterator[Cells]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(entry.file_size for entry in archive.infolist()), path)
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise UserError(f"{path}: not an Excel workbook") from None
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
        yield enumerate(([*map(_shown, cells)] for cells in sheet.iter_rows()), start=1)


def _shown(cell: Any) -> str:
    """Excel keeps the ID 0001002 as 1002, in the format 0000000."""
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value).strip()


def _check_size(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{path}: past the limit of {MAX_BYTES >> 20} MiB for a table")


def _places(cells: list[str], spellings: Sequence[str]) -> list[int]:
    """The columns under the best spelling that occurs, with or without a number in it."""
    plain = [plain_name(cell) for cell in cells]
    letters = [re.sub(r"[^a-z]", "", each) for each in plain]
    for spelling in spellings:
        for headings in (plain, letters):
            if spelling in headings:
                return [place for place, each in enumerate(headings) if each == spelling]
    return []


def _one_each(found: dict[str, list[int]], header: list[str], path: Path) -> dict[str, int]:
    for name, places in found.items():
        if len(places) > 1:
            first, second = (header[place] for place in places[:2])
            raise UserError(
                f"{path}: two columns, {first!r} and {second!r}, could be the {name}; "
                f"rename one, or choose with --{name}-column"
            )
    return {name: places[0] for name, places in found.items() if places}
