"""Lists of URLs: one a line, or a table with a `url` column and perhaps a caption."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self, TypeAlias

from saltic.crawler.extraction.markup import tidy
from saltic.crawler.extraction.urls import MAX_URL_CHARS, resolve
from saltic.crawler.policies.sites import without_password
from saltic.errors import InputError
from saltic.importer import tables

HEADER_LINES = 50
"""How far down a header may stand, below a title and notes."""

_HEADER_CHARS = 20
_SWALLOWED_ROW = re.compile(rf"[\r\n]https?://.*[{tables.SEPARATORS}]")
_NO_HEADER = (
    "more than a URL; list one a line, or add a header that names the columns, such as url,caption"
)
_URL_COLUMNS = ("url", "imageurl", "imgurl", "photourl", "pictureurl", "fileurl", "link", "uri")
_CAPTION_COLUMNS = ("caption", "description", "text", "alt", "alttext", "title")
_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_BARE = re.compile(r"(?:[\w-]+(?:\.[\w-]+)+|localhost)(?::\d+)?(?:[/?]\S*)?")
_SECOND_CELL = re.compile(
    r"""[\t"] | [,;|][^/,;|\s]*+\s | [,;|\s]https?://
    | \.(?:jpe?g|png|gif|webp|tiff?|svg|html?)[,;|\s][^/=.]*+$""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Listed:
    """One entry of a list. `line` is its line or row, counted from 1."""

    url: str
    caption: str
    line: int


def read_url_list(
    path: Path, rejected: Callable[[int, str], None] | None = None, *, bare: bool = False
) -> Iterator[Listed]:
    """Yield each entry as it is read. With `bare`, one may lack its scheme, and stays as typed.

    Raises `InputError` for a file with no URL, or whose layout could be read in two ways. So does
    an entry that is no web address, unless `rejected` is there to be told its line and the cause.
    """
    try:
        yield from _listed(path, rejected, bare)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None


def _listed(
    path: Path, rejected: Callable[[int, str], None] | None, bare: bool
) -> Iterator[Listed]:
    entries, has_header = _entries(path)
    found = False
    for line, value, caption in entries:
        url = resolve("http://base.invalid/", value) if _SCHEME.match(value) else ""
        if url and (bare or "@" not in url.split("/")[2]):
            found = True
            yield Listed(url, tidy(caption), line)
        elif bare and _BARE.fullmatch(value):
            found = True
            yield Listed(value, tidy(caption), line)
        # Any other text before the first URL is a title above the list.
        elif found or has_header or "://" in value or _BARE.fullmatch(value):
            shown = without_password(value)[:80]
            cause = f"{shown!r} is not an http:// or https:// URL"
            if url:
                found, cause = True, f"{shown!r} has a password, which would be stored"
            if len(value) > MAX_URL_CHARS:
                cause = f"the URL is over {MAX_URL_CHARS:,} characters long"
            if not rejected:
                raise InputError(f"{path}, line {line}: {cause}")
            rejected(line, cause)
    if not found:
        raise InputError(
            f"{path} lists no http:// or https:// URL, one a line or in a column headed 'url'"
        )


_Entries: TypeAlias = Iterator[tuple[int, str, str]]
"""Each entry's line or row number, its address as written, and its caption."""


def _entries(path: Path) -> tuple[_Entries, bool]:
    """A file's entries, and whether they stand under a header."""
    if tables.is_parquet(path):
        return _parquet_entries(path), True
    if tables.is_workbook(path):
        return _workbook_entries(path), True
    for number, line in enumerate(islice(tables.text_lines(path), HEADER_LINES), 1):
        if _SCHEME.match(line.strip().lstrip('"')):
            break
        if _SCHEME.search(line) or len(line) > csv.field_size_limit():
            continue
        for separator in sorted(tables.SEPARATORS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=separator), [])
            if len(cells) > 1 and (header := _Header.of(cells, f"{path}, line {number}")):
                return header.entries(_csv_rows(path, number, separator, len(cells))), True
    return _plain_entries(path), False


@dataclass(frozen=True, slots=True)
class _Header:
    """Where a table has its URLs and captions."""

    url_column: int
    caption_column: int | None = None

    @classmethod
    def of(cls, cells: list[str], where: str) -> Self | None:
        """Read a header from these cells, or return None if they name no URL column."""
        names = [_name(cell) for cell in cells]
        if not (url_name := next((name for name in _URL_COLUMNS if name in names), None)):
            return None
        if names.count(url_name) > 1:
            raise InputError(f"{where}: two columns are headed {url_name!r}")
        captions = (names.index(name) for name in _CAPTION_COLUMNS if name in names)
        return cls(names.index(url_name), next(captions, None))

    def entries(self, rows: Iterable[tuple[int, list[str]]]) -> _Entries:
        for number, row in rows:
            cells: dict[int | None, str] = dict(enumerate(row))
            if _is_entry(value := cells.get(self.url_column, "").strip()):
                yield number, value, cells.get(self.caption_column, "")


def _name(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell.lower()).removesuffix("s")


def _is_entry(value: str) -> bool:
    """Whether a cell is neither empty, nor a comment, nor a repeated header."""
    is_header = len(value) < _HEADER_CHARS and _name(value) in _URL_COLUMNS
    return bool(value) and not value.startswith("#") and not is_header


def _parquet_entries(path: Path) -> _Entries:
    names = tables.parquet_columns(path)
    if header := _Header.of(names, str(path)):
        chosen = [names[n] for n in (header.url_column, header.caption_column) if n is not None]
        yield from _Header(0, 1).entries(enumerate(tables.parquet_rows(path, chosen), 1))


def _workbook_entries(path: Path) -> _Entries:
    """The entries of every sheet that has a URL column, or nothing but one column of URLs."""
    for rows in tables.sheets(path):
        for position, (number, row) in enumerate(rows[:HEADER_LINES]):
            if header := _Header.of(row, f"{path}, row {number}"):
                yield from header.entries(rows[position + 1 :])
                break
            if urls := [column for column, cell in enumerate(row) if _SCHEME.match(cell.strip())]:
                if sum(map(bool, row)) > 1:
                    raise InputError(f"{path}, row {number}: {_NO_HEADER}")
                yield from _Header(urls[0]).entries(rows[position:])
                break


def _csv_rows(
    path: Path, header_line: int, separator: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    lines = islice(tables.text_lines(path), header_line, None)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = header_line + 1
    try:
        for row in rows:
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{path}, line {line}: more cells than the header has; "
                    f"put double quotes around a value that holds {separator!r}"
                )
            if any(map(_SWALLOWED_ROW.search, row)):
                raise InputError(f"{path}, line {line}: a double quote is not closed")
            yield line, row
            line = header_line + rows.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; is a double quote not closed?") from None


def _plain_entries(path: Path) -> _Entries:
    for number, line in enumerate(tables.text_lines(path), 1):
        # A spreadsheet pads a lone column with separators, and quotes a URL that has a comma.
        value = line.strip().strip(f"{tables.SEPARATORS} ").strip('"').strip()
        if not _is_entry(value):
            continue
        if _SCHEME.search(value) and _SECOND_CELL.search(value):
            raise InputError(f"{path}, line {number}: {_NO_HEADER}")
        yield number, value, ""
