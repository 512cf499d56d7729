"""Label tables as people save them: CSV with any separator, or Excel, with titles and gaps."""

import csv
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from keras_covid.errors import UserError

SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_BYTES = 256 * 2**20
MAX_TITLE_ROWS = 30
Row = dict[str, str]


def text_lines(path: Path) -> list[str]:
    _check_size(path.stat().st_size, path)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text; save it as UTF-8 (or as .xlsx)") from None
    return text.split("\n")


def tables_in(path: Path) -> list[Path]:
    """`path` if it is a table, or else the tables right inside it."""
    if path.is_file():
        return [path] if path.suffix.lower() in (*SUFFIXES, ".txt") else []
    files = sorted(file for file in path.iterdir() if not file.name.startswith((".", "~$")))
    return [file for file in files if file.suffix.lower() in SUFFIXES and file.is_file()]


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> list[tuple[int, Row]] | None:
    """The rows below the header with their numbers, or None if no header has the `required`.

    `columns` gives each column's possible headings, best first, in lower case letters alone.
    """
    for rows in _readings(path):
        for number, cells in rows:
            places = _header(cells, columns, path)
            if all(name in places for name in required):
                return list(_records(rows, places, cells))
            if number > MAX_TITLE_ROWS:
                break
    return None


def _readings(path: Path) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """The numbered rows of each sheet, or of the text under each separator."""
    if path.suffix.lower() == ".xlsx":
        yield from _sheets(path)
        return
    lines = text_lines(path)
    for separator in ",;\t|":
        yield _text_rows(path, lines, separator)


def _text_rows(path: Path, lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}") from None


def _sheets(path: Path) -> Iterator[Iterator[tuple[int, list[str]]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(entry.file_size for entry in archive.infolist()), path)
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise UserError(f"{path}: not an Excel workbook") from None
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
        yield (
            (number, ["" if cell is None else str(cell).strip() for cell in cells])
            for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1)
        )


def _check_size(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{path}: past the limit of {MAX_BYTES >> 20} MiB for a table")


def _header(cells: list[str], columns: Mapping[str, Sequence[str]], path: Path) -> dict[str, int]:
    headings = [re.sub(r"[^a-z]", "", cell.casefold()) for cell in cells]
    places = {}
    for name, spellings in columns.items():
        if heading := next((each for each in spellings if each in headings), None):
            if headings.count(heading) > 1:
                raise UserError(
                    f"{path}: two columns are headed {cells[headings.index(heading)]!r}"
                )
            places[name] = headings.index(heading)
    return places


def _records(
    rows: Iterator[tuple[int, list[str]]], places: dict[str, int], header: list[str]
) -> Iterator[tuple[int, Row]]:
    for number, cells in rows:
        row = {name: cells[place] if place < len(cells) else "" for name, place in places.items()}
        if any(row.values()) and cells != header:  # joined tables repeat their header
            yield number, row
