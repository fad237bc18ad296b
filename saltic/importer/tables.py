"""The rows of a list's file, whether it is text, a spreadsheet or Parquet."""

import codecs
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from w3lib.encoding import read_bom

from saltic.errors import InputError
from saltic.importer import zips
from saltic.lazy_imports import import_lock, require

SEPARATORS = ",;\t|"

MAX_LINE_CHARS = 1_000_000

MAX_WORKBOOK_BYTES = 2**30
"""Unpacked. A full sheet of a million URLs with captions is about a third of this."""

_PARQUET_BATCH = 10_000


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def is_workbook(path: Path) -> bool:
    """Whether a file is an Excel or OpenDocument spreadsheet."""
    if path.suffix.lower() in (".xls", ".ods"):
        with path.open("rb") as file:
            return file.read(2) in (b"\xd0\xcf", b"PK")  # else it is text under that name
    try:
        with zipfile.ZipFile(path) as package:
            return "xl/workbook.xml" in package.namelist()
    except zips.DAMAGE:
        return False


def text_lines(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            encoding, mark = read_bom(file.read(len(codecs.BOM_UTF32)))
        with path.open(encoding=encoding or "utf-8", newline="") as text:
            text.read(1 if mark else 0)
            while line := text.readline(MAX_LINE_CHARS):
                if len(line) == MAX_LINE_CHARS:
                    raise InputError(f"{path} has a line of over {MAX_LINE_CHARS:,} characters")
                yield line
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8; save it as 'CSV UTF-8' or as UTF-8") from None


def sheets(path: Path) -> Iterator[list[tuple[int, list[str]]]]:
    """The rows of each sheet of a workbook that are not blank, each with its number from 1."""
    with import_lock:
        import python_calamine

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as package:
                if sum(each.file_size for each in package.infolist()) > MAX_WORKBOOK_BYTES:
                    raise InputError(f"{path} unpacks to over 1 GB; save it as CSV")
        with path.open("rb") as file:
            workbook = python_calamine.load_workbook(file)
        for name in workbook.sheet_names:
            # One stray cell far down makes a million blank rows, so they are never all held.
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).iter_rows()
            yield [
                (number, [_cell_text(cell) for cell in row])
                for number, row in enumerate(rows, 1)
                if row.count("") < len(row)
            ]
    except (python_calamine.CalamineError, *zips.DAMAGE) as error:
        raise InputError(f"{path} is not a readable spreadsheet: {error}") from None


def parquet_columns(path: Path) -> list[str]:
    with _parquet_file(path) as table:
        return list(table.schema_arrow.names)


def parquet_rows(path: Path, columns: list[str]) -> Iterator[list[str]]:
    """These columns alone, since a data set's others may hold whole pictures."""
    with _parquet_file(path) as table:
        for batch in table.iter_batches(_PARQUET_BATCH, columns=columns):
            for row in zip(*(batch[name].to_pylist() for name in columns), strict=True):
                yield [_cell_text(cell) for cell in row]


@contextmanager
def _parquet_file(path: Path) -> Iterator[Any]:
    require("pyarrow", "Reading Parquet", extra="parquet")
    with import_lock:
        import pyarrow.parquet

    try:
        with path.open("rb") as file:
            yield pyarrow.parquet.ParquetFile(file)
    except (pyarrow.ArrowException, UnicodeDecodeError, OverflowError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from None


def _cell_text(value: object) -> str:
    """A cell as its program shows it: the year 1985 is stored as 1985.0."""
    if isinstance(value, list):  # several captions of one picture
        return "; ".join(map(_cell_text, value))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
