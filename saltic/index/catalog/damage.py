"""Finding stored values that can no longer be read, as after a bad sector.

SQLite's own check sees only the structure of its file. It passes JSON that does not parse and
packed values that fail their checksums, and whatever reads those would crash.
"""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import sqlalchemy as sa

from saltic.index.catalog import (
    annotations,
    http_cache,
    images,
    integrity,
    page_versions,
    printed_text,
    table_kinds,
    taught,
    trash,
)
from saltic.index.catalog.integrity import Flaw
from saltic.index.catalog.schema import Row, Transaction, all_tables

_DAMAGE = (zlib.error, zipfile.BadZipFile, EOFError, ValueError, NotImplementedError)


def _read_npz(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as arrays:
        for name in arrays.namelist():
            arrays.read(name)


CHECKSUMMED: dict[sa.Column[Any], Callable[[bytes], object]] = {
    trash.table.c.contents: zlib.decompress,
    http_cache.table.c.findings: zlib.decompress,
    page_versions.table.c.findings: zlib.decompress,
    taught.table.c.model: _read_npz,
}
"""Packed values, each with a call that raises if it fails its checksum."""


def flaws() -> Iterator[Flaw]:
    """Yield a flaw for each column that can be verified. What they find are primary keys."""
    for table in all_tables().sorted_tables:
        for column in table.c:
            if isinstance(column.type, sa.JSON) or column in CHECKSUMMED:
                find = _bad_checksums if column in CHECKSUMMED else _bad_json
                description = f"unreadable values in {table.name}.{column.name}"
                yield Flaw(description, partial(find, column), _remedy(column))


def _bad_json(column: sa.Column[Any], tx: Transaction) -> Sequence[Row]:
    if tx.dialect.name != "sqlite":  # PostgreSQL checks its own files
        return []
    keys = sa.select(*column.table.primary_key)
    return tx.execute(keys.where(column.is_not(None), sa.func.json_valid(column) == 0)).all()


def _bad_checksums(column: sa.Column[Any], tx: Transaction) -> Sequence[Row]:
    query = sa.select(column, *column.table.primary_key).where(column != b"")
    found = []
    for value, *key in tx.execute(query.execution_options(yield_per=100)):
        try:
            CHECKSUMMED[column](value)
        except _DAMAGE:
            found.append(key)
    return found


def _remedy(column: sa.Column[Any]) -> Callable[[Transaction, list[Row]], None] | None:
    table = column.table
    if table is images.table:
        return partial(_read_again, column)
    if table in (annotations.table, printed_text.table):
        return _annotate_again
    return None if table.name in table_kinds.IRREPLACEABLE else partial(_delete, table)


def _read_again(column: sa.Column[Any], tx: Transaction, keys: list[Row]) -> None:
    """The check of the originals restores metadata, and the next import a sidecar."""
    rows = [row for (row,) in keys]
    tx.execute(images.table.update().where(images.table.c.row.in_(rows)).values({column: None}))
    if column is images.table.c.sidecar:
        query = sa.select(*images.table.c["row", "id"]).where(images.table.c.row.in_(rows))
        for row, id_ in tx.execute(query).all():
            integrity.fetch_again(tx, row, id_)


def _annotate_again(tx: Transaction, keys: list[Row]) -> None:
    for row, annotator in keys:
        annotations.make_pending(tx, annotator, [row])


def _delete(table: sa.Table, tx: Transaction, keys: list[Row]) -> None:
    tx.execute(table.delete().where(sa.tuple_(*table.primary_key).in_(keys)))
