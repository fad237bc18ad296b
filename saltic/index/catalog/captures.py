"""What web archives hold, kept so that a picture meets its page whichever comes first.

A capture is a picture at a URL and a time. A mention is a document's reference to a URL. A lead
is a redirect, or a style sheet's use of another URL. Any of them marks its URL as due for joining.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import unquote

import msgspec
import sqlalchemy as sa

from saltic.index.catalog import changes, images, imports, sightings
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import (
    Moment,
    Row,
    Text,
    Transaction,
    batches,
    metadata,
    select_in,
    upsert,
)
from saltic.records import Context

UNPLACED = Context(element="archive")
"""The context of a captured picture for as long as no page is known to show it."""


def _key(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, primary_key=True, autoincrement=False)


table = sa.Table(
    "captures",
    metadata,
    _key("address"),
    sa.Column("captured", Moment, primary_key=True),
    _key("digest_key"),
    sa.Column("url", Text, nullable=False),
    sa.Column("file_key", sa.BigInteger, nullable=False, index=True),
    sa.Column("repeats", sa.BigInteger),
    sa.Column("image_id", sa.String(64), index=True),
    sa.Index(None, "digest_key", "image_id"),
)
mentions = sa.Table(
    "capture_mentions",
    metadata,
    _key("address"),
    _key("page_key"),
    sa.Column("captured", Moment, primary_key=True),
    sa.Column("context", sa.JSON, nullable=False),
)
leads = sa.Table(
    "capture_leads", metadata, _key("source"), _key("target"), sa.Index(None, "target")
)
due = sa.Table(
    "captures_due",
    metadata,
    _key("address"),
    # Tells a mark that another import made during a join from the one that the join answered.
    sa.Column("marked_ns", sa.BigInteger, nullable=False),
)

_NO_DIGEST = sightings.key("")
_DEFAULT_CONTEXT = msgspec.to_builtins(Context())


@dataclass(frozen=True, slots=True)
class Capture:
    url: str
    captured: datetime
    digest: str
    image_id: str | None = None
    repeats: str = ""
    """For a revisit, which has no image yet: the URL of the capture that it repeats."""


@dataclass(frozen=True, slots=True)
class Mention:
    url: str
    captured: datetime
    context: Context


def address(url: str) -> int:
    """A key for a URL. Pages and archivers differ in scheme, `www.` and percent-encoding."""
    return sightings.key(unquote(url.partition("://")[2].removeprefix("www.") or url))


def add(
    tx: Transaction,
    file_url: str,
    captured: Sequence[Capture],
    mentioned: Sequence[Mention],
    leading: Sequence[tuple[str, str]],
) -> None:
    capture_rows = [
        {
            "address": address(each.url),
            "captured": each.captured,
            "digest_key": sightings.key(each.digest),
            "url": each.url,
            "file_key": sightings.key(file_url),
            "repeats": address(each.repeats) if each.repeats else None,
            "image_id": each.image_id,
        }
        for each in captured
    ]
    mention_rows = [
        {
            "address": address(each.url),
            "page_key": sightings.key(each.context.page_url),
            "captured": each.captured,
            "context": dict(msgspec.to_builtins(each.context).items() - _DEFAULT_CONTEXT.items()),
        }
        for each in mentioned
    ]
    pairs = {(address(source), address(target)) for source, target in leading}
    # A revisit must not take the place of a response of the same second.
    _save(tx, table, sorted(capture_rows, key=lambda row: row["image_id"] is not None))
    _save(tx, mentions, mention_rows)
    _save(tx, leads, [{"source": a, "target": b} for a, b in pairs if a != b])
    rows: list[Row] = capture_rows + mention_rows
    mark_due(tx, {row["address"] for row in rows} | {b for _, b in pairs})


def mark_due(tx: Transaction, addresses: Iterable[int]) -> None:
    upsert(tx, due, [{"address": each, "marked_ns": time.time_ns()} for each in addresses])


def _save(tx: Transaction, into: sa.Table, rows: Sequence[Row]) -> None:
    names = into.primary_key.columns.keys()
    upsert(tx, into, list({tuple(row[name] for name in names): row for row in rows}.values()))


def lacks_pictures(tx: Transaction, file_url: str) -> bool:
    """Whether a picture of this archive was removed, and its block lifted since."""
    held = (table.c.file_key == sightings.key(file_url)) & table.c.image_id.is_not(None)
    return bool(
        tx.scalar(sa.select(sa.exists().where(held, ~imports.is_settled(table.c.image_id))))
    )


def forget_text(tx: Transaction, ids: Iterable[str]) -> None:
    """Drop what archived pages said of removed images, unless a stored one shares the address."""
    query = sa.select(table.c.address).distinct()
    addresses = {each for (each,) in select_in(tx, query, table.c.image_id, ids)}
    for batch in batches(addresses - {each.address for each in pictures_at(tx, addresses)}):
        tx.execute(mentions.delete().where(mentions.c.address.in_(batch)))


def resolve_revisits(tx: Transaction) -> None:
    """Give each revisit the image with its digest or, without one, the last at the URL it names."""
    other = table.alias()
    image = sa.select(other.c.image_id).where(other.c.image_id.is_not(None)).limit(1)
    by_digest = image.where(other.c.digest_key == table.c.digest_key)
    by_url = image.where(
        other.c.address == table.c.repeats,
        other.c.captured <= table.c.captured,
        (other.c.digest_key == _NO_DIGEST) | (table.c.digest_key == _NO_DIGEST),
    ).order_by(other.c.captured.desc())
    found = sa.func.coalesce(
        by_digest.where(table.c.digest_key != _NO_DIGEST).scalar_subquery(),
        by_url.scalar_subquery(),
    )
    resolvable = table.c.image_id.is_(None) & found.is_not(None)
    addresses = sa.select(table.c.address).where(resolvable).distinct()
    marks = addresses.add_columns(sa.literal(time.time_ns(), sa.BigInteger))
    tx.execute(due.delete().where(due.c.address.in_(addresses)))
    tx.execute(due.insert().from_select(["address", "marked_ns"], marks))
    tx.execute(table.update().where(resolvable).values(image_id=found))


def next_due(tx: Transaction, limit: int) -> dict[int, int]:
    """Some addresses that are due, each with its mark."""
    return {row.address: row.marked_ns for row in tx.execute(due.select().limit(limit))}


def due_and_leading(tx: Transaction) -> Iterator[Row]:
    """Each address that is due and leads to another, with its mark."""
    query = due.select().where(due.c.address.in_(sa.select(leads.c.source)))
    return iter(tx.execute(query.execution_options(yield_per=1000)))


def clear_due(tx: Transaction, marks: Mapping[int, int]) -> None:
    answered = (due.c.address == sa.bindparam("at")) & (due.c.marked_ns == sa.bindparam("mark"))
    tx.execute(due.delete().where(answered), [{"at": a, "mark": m} for a, m in marks.items()])


def leads_from(tx: Transaction, addresses: Iterable[int]) -> list[tuple[int, int]]:
    return list(select_in(tx, sa.select(leads.c.source, leads.c.target), leads.c.source, addresses))


def leads_to(tx: Transaction, addresses: Iterable[int]) -> list[tuple[int, int]]:
    return list(select_in(tx, sa.select(leads.c.target, leads.c.source), leads.c.target, addresses))


def pictures_at(tx: Transaction, addresses: Iterable[int]) -> Iterator[Row]:
    """Each stored image at each address: `address`, `url`, `row`, `bytes`, `first` and `last`."""
    image = images.table.c
    query = (
        sa.select(
            table.c.address,
            sa.func.max(table.c.url).label("url"),
            image.row,
            image.bytes,
            sa.func.min(table.c.captured).label("first"),
            sa.func.max(table.c.captured).label("last"),
        )
        .join(images.table, image.id == table.c.image_id)
        .group_by(table.c.address, image.row, image.bytes)
    )
    return select_in(tx, query, table.c.address, addresses)


def mentions_of(
    tx: Transaction, addresses: Iterable[int]
) -> Iterator[tuple[int, int, datetime, Context]]:
    """Address, page key, time and context, in that order. A logo may have millions."""
    for batch in batches(addresses):
        query = mentions.select().where(mentions.c.address.in_(batch))
        query = query.order_by(*mentions.primary_key).execution_options(yield_per=1000)
        for address_, page_key, captured, context in tx.execute(query):
            yield address_, page_key, captured, Context(**context)


def drop_unplaced(tx: Transaction, placed: set[tuple[int, str]]) -> None:
    """Delete the sightings that stood for these image rows and URLs until a page showed them."""
    seen = sightings.table.c
    addresses = {(image_row, address(url)) for image_row, url in placed}
    query = sa.select(seen.row, seen.image_row, seen.url).where(seen.element == UNPLACED.element)
    found = list(select_in(tx, query, seen.image_row, {image_row for image_row, _ in placed}))
    rows = [row for row, image_row, url in found if (image_row, address(url)) in addresses]
    for batch in batches(rows):
        tx.execute(sightings.table.delete().where(seen.row.in_(batch)))
    changes.log(tx, Part.PICTURE, {image_row for _, image_row, _ in found})
