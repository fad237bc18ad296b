"""The rows of an edited export or of a table of captions, as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from saltic.errors import InputError
from saltic.importer import tables
from saltic.index import periods
from saltic.records import FIELD_NAMES

_MOST_LINES_ABOVE_HEADER = 20
# The apostrophes with which an export keeps text from being run as a formula.
_GUARD = re.compile(r"^'(?=\s*[=+\-@\uff1d\uff0b\uff0d\uff20])|(?<=;)'(?=\"*[=+\-@])")
_MIDNIGHT = re.compile(r"[ T](?:0?0:00(?::00)?|12:00(?::00)? AM)$")
_NO_DATE = re.compile(r"^\[?(?:n\.? ?d\.?|no date|undated|unknown|n/a|[?-]+)\]?$", re.IGNORECASE)
_ID = re.compile(r"[0-9a-fA-F]{12,64}")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_FILE_COLUMNS = (
    *("path", "filepath", "sourcefile", "filename", "file", "imagefile", "imagename"),
    *("image", "photo", "picture"),
)
"""The likeliest first. Like all columns' names, they are compared by their letters and digits."""
_SYNONYMS = {
    "description": ("caption", "text", "alttext", "alt"),
    "creator": ("photographer", "author", "artist"),
    "date": ("datetaken", "year"),
    "rights": ("copyright", "licence", "license"),
}
"""What a table of captions may call a field. In an export, these columns hold other things."""
_FIELD_COLUMNS = {*FIELD_NAMES, *(name for names in _SYNONYMS.values() for name in names)}


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    id: str
    cells: dict[str, str]
    """The catalogue fields for which the table has a column."""
    file: str = ""
    """The picture's file name, in a table that has no ids of Saltic's."""


def has_captions(path: Path, may_be_url_list: bool) -> bool:
    """Whether it is a table that describes files by their names."""
    if path.suffix.lower() not in _TABLE_SUFFIXES:
        return False
    try:
        header = _header(_lines(path))
    except (OSError, InputError):
        return False
    has_urls = any(name.endswith(("url", "uri", "link")) for name in header)
    return _file_column(header) is not None and not (may_be_url_list and has_urls)


def read(path: Path) -> list[Row]:
    """The rows below the header that are not blank. Raises `InputError` for a broken table."""
    try:
        lines = _lines(path)
        if not (header := _header(lines)):
            raise InputError(
                f"{path.name} has no header with id or file name, and one of "
                f"{', '.join(FIELD_NAMES)}; begin with a CSV export"
            )
        if twice := [name for name in ("id", *FIELD_NAMES) if header.count(name) > 1]:
            raise InputError(f"{path.name} has two columns called {twice[0]}; delete one")
        body = list(lines)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    rows = [_row(header, *line) for line in body]
    if (column := _file_column(header)) and not any(_ID.fullmatch(row.id) for row in rows):
        rows = list(_by_file_name(header, column, body))
    return _with_days_resolved([e for e in rows if e.id or e.file or any(e.cells.values())])


def _by_file_name(
    header: list[str], column: str, body: list[tuple[int, list[str]]]
) -> Iterator[Row]:
    """Such a table never showed what people typed, so its empty cells clear nothing."""
    header = list(header)
    for name, synonyms in _SYNONYMS.items():
        if used := next((each for each in (name, *synonyms) if each in header), None):
            header[header.index(used)] = name
    for line, cells in body:
        row = _row(header, line, cells)
        file = dict(zip(header, cells, strict=False)).get(column, "")
        filled = {name: cell for name, cell in row.cells.items() if cell}
        yield replace(row, id="", cells=filled, file=file.strip())


def _lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    return _sheet_lines(path) if tables.is_workbook(path) else _text_lines(path)


def _header(lines: Iterator[tuple[int, list[str]]]) -> list[str]:
    return next((_names(cells) for _, cells in lines if _is_header(cells)), [])


def _file_column(header: list[str]) -> str | None:
    return next((name for name in _FILE_COLUMNS if name in header), None)


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell).lower() for cell in cells]


def _is_header(cells: list[str]) -> bool:
    names = set(_names(cells))
    if not names.isdisjoint(_FILE_COLUMNS):
        return not names.isdisjoint(_FIELD_COLUMNS)
    return "id" in names and not names.isdisjoint(FIELD_NAMES)


def _sheet_lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    for rows in tables.sheets(path):
        if any(_is_header(cells) for _, cells in rows[:_MOST_LINES_ABOVE_HEADER]):
            yield from rows
            return


def _text_lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row from the header on, split by whatever splits the header."""
    lines = tables.text_lines(path)
    for number, line in enumerate(islice(lines, _MOST_LINES_ABOVE_HEADER), 1):
        for separator in tables.SEPARATORS:
            if _is_header(line.replace('"', "").split(separator)):
                yield number, next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
                start = number + 1
                try:
                    for cells in rows:
                        yield start, cells
                        start = number + rows.line_num + 1
                except csv.Error as error:
                    raise InputError(f"line {start}: a quote is out of place ({error})") from None
                return


def _row(header: list[str], line: int, cells: list[str]) -> Row:
    if any(map(str.strip, cells[len(header) :])):
        raise InputError(f"line {line} has more cells than the header; put its text in quotes")
    given = dict(zip(header, map(str.strip, cells), strict=False))
    fields = {name: _GUARD.sub("", given[name]) for name in FIELD_NAMES if name in given}
    if "date" in fields:
        fields["date"] = _NO_DATE.sub("", _MIDNIGHT.sub("", fields["date"]))
    return Row(line, given.get("id", "").lower(), fields)


def _with_days_resolved(rows: list[Row]) -> list[Row]:
    """Write days such as 3/4/1923 in ISO form, if others such as 25/12/1923 show the order.

    A spreadsheet saves every day in its own locale's order, however it was typed.
    """
    days = {cell: periods.numeric_days(cell) for cell in {e.cells.get("date", "") for e in rows}}
    leading = {cell: int(re.split(r"\D", cell)[0]) for cell, meant in days.items() if meant}
    telling = (cell for cell in leading if max(day.day for day in days[cell]) > 12)
    orders = {"day" if leading[cell] > 12 else "month" for cell in telling}
    for row in rows:
        if len(meant := days[cell := row.cells.get("date", "")]) > 1 and len(orders) == 1:
            meant = {day for day in meant if getattr(day, min(orders)) == leading[cell]}
            row.cells["date"] = meant.pop().isoformat()
    return rows
