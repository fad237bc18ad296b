"""Crawls: what each was asked to do, how it stands, and what it has counted."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from saltic.index.catalog.schema import (
    Moment,
    RowNumber,
    Text,
    Transaction,
    metadata,
    select_in,
    upsert,
)

table = sa.Table(
    "crawls",
    metadata,
    sa.Column("id", RowNumber, primary_key=True),
    sa.Column("command", sa.BigInteger, nullable=False, index=True),
    sa.Column("seeds", sa.JSON, nullable=False),
    sa.Column("list_name", Text, nullable=False),
    sa.Column("options", sa.JSON, nullable=False),
    sa.Column("private", sa.Boolean, nullable=False),
    sa.Column("started", Moment, nullable=False),
    sa.Column("updated", Moment, nullable=False),
    sa.Column("state", Text, nullable=False, default="running"),
    sa.Column("message", Text, nullable=False, default=""),
    sa.Column("runner", Text, nullable=False, default=""),
    sa.Column("seeded", sa.Boolean, nullable=False, default=False),
    sa.Column("stop_requested", sa.Boolean, nullable=False, default=False),
    sa.Column("sites", sa.JSON, nullable=False, default=[]),
    sa.Column("ran_s", sa.Float, nullable=False, server_default="0"),
    sqlite_autoincrement=True,
)


def reference(**options: Any) -> sa.Column[int]:
    """A column for a table whose rows belong to a crawl."""
    key = sa.ForeignKey(table.c.id, ondelete="CASCADE")
    return sa.Column("crawl_id", RowNumber, key, nullable=False, autoincrement=False, **options)


_tallies = sa.Table(
    "crawl_tallies",
    metadata,
    reference(primary_key=True),
    sa.Column("site", Text, primary_key=True),
    sa.Column("name", Text, primary_key=True),
    sa.Column("total", sa.BigInteger, nullable=False),
)


@dataclass(frozen=True, slots=True)
class Entry:
    """One crawl's row."""

    id: int
    command: int
    """The same for crawls that have the same seeds and reach, so that one continues another."""
    seeds: list[str]
    list_name: str
    options: dict[str, Any]
    private: bool
    started: datetime
    updated: datetime
    state: str
    message: str
    runner: str
    seeded: bool
    """Whether all its first URLs are in the frontier."""
    stop_requested: bool
    sites: list[dict[str, Any]]
    """Its summary when it was last updated."""
    ran_s: float


_ENTRIES = sa.select(*(table.c[field.name] for field in fields(Entry))).order_by(table.c.id.desc())


def add(tx: Transaction, **values: Any) -> int:
    now = datetime.now(UTC)
    statement = table.insert().values(started=now, updated=now, **values).returning(table.c.id)
    return int(tx.execute(statement).scalar_one())


def update(tx: Transaction, crawl_id: int, **values: Any) -> None:
    tx.execute(table.update().where(table.c.id == crawl_id).values(**values))


def delete(tx: Transaction, crawl_id: int) -> None:
    tx.execute(table.delete().where(table.c.id == crawl_id))


def get(tx: Transaction, crawl_id: int) -> Entry | None:
    if not 0 < crawl_id < 2**63:
        return None
    row = tx.execute(_ENTRIES.where(table.c.id == crawl_id)).first()
    return Entry(*row) if row else None


def is_asked_to_stop(tx: Transaction, crawl_id: int) -> bool:
    return bool(tx.scalar(sa.select(table.c.stop_requested).where(table.c.id == crawl_id)))


def unfinished(tx: Transaction, after: int) -> list[int]:
    """The ids above `after` of the crawls that are running or can be resumed, the newest first."""
    query = sa.select(table.c.id).where(table.c.id > after, table.c.state != "finished")
    return list(tx.scalars(query.order_by(table.c.id.desc())))


def latest_of(tx: Transaction, command: int) -> Entry | None:
    row = tx.execute(_ENTRIES.where(table.c.command == command).limit(1)).first()
    return Entry(*row) if row else None


def latest_ids(tx: Transaction) -> list[int]:
    """The id of the latest crawl of each command."""
    return list(tx.scalars(sa.select(sa.func.max(table.c.id)).group_by(table.c.command)))


def finished_at(tx: Transaction, ids: Iterable[int]) -> datetime | None:
    """When the last of these crawls was updated, or None if one of them has not finished."""
    found = list(select_in(tx, sa.select(*table.c["state", "updated"]), table.c.id, ids))
    is_over = found and all(each.state == "finished" for each in found)
    return max(each.updated for each in found) if is_over else None


def newest(tx: Transaction, limit: int | None = None) -> list[Entry]:
    return [Entry(*row) for row in tx.execute(_ENTRIES.limit(limit))]


def count_up(tx: Transaction, crawl_id: int, counts: Mapping[tuple[str, str], int]) -> None:
    """Add to the crawl's tallies, which go by site and name."""
    if counts:
        held = tallies(tx, crawl_id, {site for site, _ in counts})
        rows = [
            {"crawl_id": crawl_id, "site": site, "name": name, "total": held[site, name] + more}
            for (site, name), more in counts.items()
        ]
        upsert(tx, _tallies, rows)


def tallies(
    tx: Transaction, crawl_id: int, sites: Iterable[str] | None = None
) -> Counter[tuple[str, str]]:
    query = sa.select(*_tallies.c["site", "name", "total"]).where(_tallies.c.crawl_id == crawl_id)
    if sites is not None:
        query = query.where(_tallies.c.site.in_(list(sites)))
    return Counter({(site, name): total for site, name, total in tx.execute(query)})
