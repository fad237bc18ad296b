"""What all the catalog's tables share: their metadata, column types and bulk statements."""

import importlib
import pkgutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from saltic.lazy_imports import import_lock

Transaction: TypeAlias = sa.Connection
Query: TypeAlias = sa.Select[*tuple[Any, ...]]
Row: TypeAlias = Any  # a tuple of the selected columns, which also has them as attributes
T = TypeVar("T")

# SQLite allows 32,766 parameters in a statement, and PostgreSQL 65,535.
MAX_PARAMETERS = 10_000
# sqlite3 lets go of the interpreter's lock for each statement, and then waits to get it back.
_ROWS_PER_STATEMENT = 16

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# SQLite numbers rows by itself only in a column of type INTEGER, which has 64 bits there.
RowNumber = sa.BigInteger().with_variant(sa.Integer, "sqlite")


class Text(sa.TypeDecorator[str]):
    """A column for untrusted text.

    It replaces lone surrogates and drops NUL, which databases refuse.
    """

    impl = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")  # both sort alike
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        if not value or (value.isascii() and "\0" not in value):
            return value
        return value.encode(errors="replace").decode().replace("\0", "")


class Moment(sa.TypeDecorator[datetime]):
    """A timezone-aware time, stored in UTC."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def all_tables() -> sa.MetaData:
    """Return the whole schema, after importing the modules that define tables."""
    with import_lock:
        for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
            importlib.import_module(f"{__package__}.{module.name}")
    return metadata


def batches(values: Iterable[T], size: int = MAX_PARAMETERS) -> Iterator[list[T]]:
    """Lists of up to `size` values: by default, as many as one `IN` may hold."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def select_in(
    tx: Transaction, query: Query, column: sa.ColumnElement[T], values: Iterable[T]
) -> Iterator[Row]:
    """The rows of `query` whose `column` holds one of `values`, however many those are."""
    for batch in batches(values):
        # As one parameter, or SQLAlchemy would examine each value to see if it is an expression.
        listed = sa.bindparam(None, batch, column.type, expanding=True)
        yield from tx.execute(query.where(column.in_(listed))).all()


def insert(tx: Transaction, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        _execute_many(tx, _insert(table), table, rows)


def upsert(tx: Transaction, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert `rows`; where the primary key is taken, overwrite the columns that they name."""
    if rows:
        _execute_many(tx, _upsert(tx.dialect.name, table, tuple(rows[0])), table, rows)


def insert_missing(tx: Transaction, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert those of `rows` whose keys are not taken."""
    if rows:
        tx.execute(_upsert(tx.dialect.name, table, ()), rows)


def _execute_many(
    tx: Transaction, statement: Any, table: sa.Table, rows: Sequence[Mapping[str, Any]]
) -> None:
    """Run an insert for each row.

    SQLAlchemy takes several times as long to prepare a row as SQLite takes to store it, so there
    the values are converted a column at a time.
    """
    names = tuple(rows[0])
    has_defaults = any(each.default is not None and each.name not in names for each in table.c)
    if tx.dialect.name != "sqlite" or has_defaults:
        tx.execute(statement, rows)
        return
    sql, bulk_sql, order = _for_sqlite(statement, names)
    columns = [_converted(tx, table.c[name], [*map(itemgetter(name), rows)]) for name in order]
    values = list(zip(*columns, strict=True))
    rest = len(values) - len(values) % _ROWS_PER_STATEMENT
    if bulk := [tuple(chain(*each)) for each in batches(values[:rest], _ROWS_PER_STATEMENT)]:
        tx.exec_driver_sql(bulk_sql, bulk)
    if values[rest:]:
        tx.exec_driver_sql(sql, values[rest:])


def _converted(tx: Transaction, column: sa.Column[Any], values: list[Any]) -> Iterable[Any]:
    """A column's values as the driver takes them."""
    convert = column.type.dialect_impl(tx.dialect).bind_processor(tx.dialect)
    if convert and isinstance(column.type, Text | Moment):  # whose values mostly repeat
        converted = {value: convert(value) for value in set(values)}
        return [converted[value] for value in values]
    return map(convert, values) if convert else values


@cache
def _for_sqlite(statement: Any, names: tuple[str, ...]) -> tuple[str, str, list[str]]:
    """A statement's SQL for one row and for several, and the order of the columns in a row."""
    compiled = statement.compile(dialect=sqlite.dialect(), column_keys=names)
    sql, row = str(compiled), f"({', '.join('?' * len(names))})"
    return sql, sql.replace(row, ", ".join([row] * _ROWS_PER_STATEMENT)), compiled.positiontup


@cache
def _insert(table: sa.Table) -> sa.Insert:
    return table.insert().inline()


@cache  # making the statement takes longer than running it on a small batch
def _upsert(dialect: str, table: sa.Table, names: tuple[str, ...]) -> Any:
    with import_lock:
        statement = importlib.import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    key = table.primary_key.columns
    if values := {name: statement.excluded[name] for name in names if name not in key}:
        return statement.on_conflict_do_update(index_elements=key, set_=values)
    return statement.on_conflict_do_nothing()
