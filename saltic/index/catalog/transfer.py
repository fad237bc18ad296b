"""Copying a catalog row for row, whatever tables it has: to PostgreSQL, or to a backup.

Rows go in the order of their keys. On PostgreSQL they commit in batches, so an interrupted copy
holds the first rows of the source and needs no other record of how far it came.
"""

import hashlib
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from saltic.errors import CollectionError
from saltic.index.catalog import table_kinds
from saltic.index.catalog.database import Database
from saltic.index.catalog.schema import Row, Transaction, all_tables, batches, insert
from saltic.index.outages import retry_on_outage
from saltic.records import Progress, Step

BATCH_ROWS = 2000

_SQLITE_SEQUENCE = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def is_empty(tx: Transaction) -> bool:
    return not any(tx.scalar(sa.select(sa.exists().select_from(table))) for table in tables())


@retry_on_outage
def copy(source: Transaction, target: Database, progress: Progress) -> int:
    """Make `target` hold exactly the rows of `source`, and return how many those are."""
    with target.reading() as tx:
        held = {table: _count(tx, table) for table in tables()}
        resumable = all(_digest(tx, t) == _digest(source, t, count) for t, count in held.items())
    if not resumable:  # the source has changed since
        held = dict.fromkeys(held, 0)
        with target.writing() as tx:
            names = map(tx.dialect.identifier_preparer.format_table, held)
            tx.exec_driver_sql(f"TRUNCATE {', '.join(names)}")
    done, total = sum(held.values()), sum(_count(source, table) for table in held)
    for table, count in held.items():
        for batch in batches(rows(source, _in_order(table).offset(count)), BATCH_ROWS):
            with target.writing() as tx:
                insert(tx, table, [row._asdict() for row in batch])
            done += len(batch)
            progress(Step("Copying the catalog", done, total, "rows"))
    with target.writing() as tx:
        _continue_numbering(source, tx)
    with target.reading() as tx:  # until it has statistics, the planner takes every table as empty
        tx.exec_driver_sql("ANALYZE")
    return total


@retry_on_outage
def verify(source: Database, target: Database, progress: Progress) -> None:
    """Compare every value in the two catalogs, as they are now."""
    compared = tables()
    with source.reading() as ours, target.reading() as theirs:
        for done, table in enumerate(compared, 1):
            if _digest(ours, table) != _digest(theirs, table):
                raise CollectionError(
                    f"the copy of the table {table.name} differs from its source; "
                    "stop whatever else writes to the collection, and upload again"
                )
            progress(Step("Verifying the catalog", done, len(compared), "tables"))


def fill(source: Transaction, target: Transaction, progress: Progress) -> None:
    """Copy any catalog to an empty one in SQLite, in one transaction."""
    done, total = 0, sum(_count(source, table) for table in tables())
    for table in tables():
        for batch in batches(rows(source, _in_order(table)), BATCH_ROWS):
            insert(target, table, [row._asdict() for row in batch])
            done += len(batch)
            progress(Step("Copying the catalog", done, total, "rows"))
    _continue_numbering(source, target)


def tables() -> Sequence[sa.Table]:
    """Return the tables to copy, each after those that it refers to."""
    return [
        each for each in all_tables().sorted_tables if each.name not in table_kinds.NEVER_COPIED
    ]


def _count(tx: Transaction, table: sa.Table) -> int:
    return tx.scalar(sa.select(sa.func.count()).select_from(table)) or 0


def _in_order(table: sa.Table) -> sa.Select[Row]:
    return table.select().order_by(*(table.primary_key.columns or table.columns))


def rows(tx: Transaction, query: sa.Select[Row]) -> Iterator[Row]:
    with tx.execute(query.execution_options(yield_per=BATCH_ROWS)) as result:
        yield from result


def _digest(tx: Transaction, table: sa.Table, first: int | None = None) -> int:
    """A sum of hashes, which is the same in whatever order a database gives the rows."""
    query = table.select() if first is None else _in_order(table).limit(first)
    hashes = (hashlib.blake2b(repr(tuple(row)).encode()).digest() for row in rows(tx, query))
    return sum(map(int.from_bytes, hashes))


def _continue_numbering(source: Transaction, target: Transaction) -> None:
    """Start each sequence above every number that the source gave out: the trash may hold it."""
    for table in tables():
        if (column := table.autoincrement_column) is None:
            continue
        last = max(source.scalar(sa.select(sa.func.max(column))) or 0, _last_given(source, column))
        if target.dialect.name == "sqlite":
            target.execute(_SQLITE_SEQUENCE.delete().where(_SQLITE_SEQUENCE.c.name == table.name))
            target.execute(_SQLITE_SEQUENCE.insert().values(name=table.name, seq=last))
        else:
            target.execute(sa.select(sa.func.setval(_sequence_of(column), last + 1, False)))


def _last_given(tx: Transaction, column: sa.Column[int]) -> int:
    if tx.dialect.name == "sqlite":
        counter = _SQLITE_SEQUENCE.c
        return tx.scalar(sa.select(counter.seq).where(counter.name == column.table.name)) or 0
    return tx.scalar(sa.select(sa.func.pg_sequence_last_value(_sequence_of(column)))) or 0


def _sequence_of(column: sa.Column[int]) -> sa.ColumnElement[str]:
    return sa.func.pg_get_serial_sequence(column.table.name, column.name)
