"""How the crawls that share a PostgreSQL catalog take turns at a host. It all goes by the
server's clock, in a session outside the writers' queue.

A request holds one of its host's seats. A seat is an advisory lock, so it is free again the
moment that its holder dies.
"""

from collections.abc import Iterable
from datetime import timedelta

import sqlalchemy as sa

from saltic.index.catalog.schema import Transaction, metadata
from saltic.index.catalog.sightings import key

table = sa.Table(
    "hosts",
    metadata,
    sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("free_at", sa.DateTime(timezone=True), nullable=False),
)
_WAIT = sa.text("SELECT free_at - now() FROM hosts WHERE key = :key AND free_at > now()")
_KEEP_FREE = """
    INSERT INTO hosts (key, free_at) VALUES (:key, now() + :span) ON CONFLICT (key)
    DO UPDATE SET free_at = excluded.free_at WHERE hosts.free_at <= {} RETURNING true
"""
_BOOK = sa.text(_KEEP_FREE.format("now()"))
_PAUSE = sa.text(_KEEP_FREE.format("excluded.free_at"))
_TAKE_SEAT = sa.text("SELECT pg_try_advisory_lock(:seat)")
_LEAVE_SEAT = sa.text("SELECT pg_advisory_unlock(:seat)")
_LONGEST_S = 365 * 86_400  # a host may ask for any number of seconds


def wait_s(session: Transaction, host: str) -> float:
    """How long it is until the host may be contacted."""
    wait: timedelta | None = session.scalar(_WAIT, {"key": key(host)})
    return wait.total_seconds() if wait else 0.0


def book(session: Transaction, host: str, gap_s: float) -> bool:
    """Keep the host free for this long, unless someone else has just done so."""
    return bool(session.scalar(_BOOK, {"key": key(host), "span": _span(gap_s)}))


def pause(session: Transaction, host: str, seconds: float) -> None:
    session.execute(_PAUSE, {"key": key(host), "span": _span(seconds)})


def forget_free(session: Transaction) -> None:
    session.execute(table.delete().where(table.c.free_at < sa.func.now()))


def take_seat(session: Transaction, host: str, numbers: Iterable[int]) -> int | None:
    """The first of these seats that no other session holds, which is now ours."""
    return next((n for n in numbers if session.scalar(_TAKE_SEAT, _seat(host, n))), None)


def leave_seat(session: Transaction, host: str, number: int) -> None:
    session.execute(_LEAVE_SEAT, _seat(host, number))


def _seat(host: str, number: int) -> dict[str, int]:
    return {"seat": key(f"{host} {number}")}


def _span(seconds: float) -> timedelta:
    return timedelta(seconds=min(seconds, _LONGEST_S))
