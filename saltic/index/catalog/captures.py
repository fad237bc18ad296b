"""What web archives hold, kept so that a picture meets its page whichever comes first.

A capture is a picture at a URL and a time. A mention is a document's reference to a URL. A lead
is a redirect, or a style sheet's use of another URL. A page capture says that a page was read at
some time, or that a URL was missing. Any of them marks the URLs concerned as due for joining,
which `capture_joins` serves.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import unquote

import msgspec
import sqlalchemy as sa

from saltic.index.catalog import archived_rules, images, imports, sightings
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
    sa.Column("modified", Text, nullable=False, server_default=""),
    sa.Index(None, "digest_key", "image_id"),
)
mentions = sa.Table(
    "capture_mentions",
    metadata,
    _key("address"),
    _key("page_key"),
    sa.Column("captured", Moment, primary_key=True),
    sa.Column("context", sa.JSON, nullable=False),
    sa.Column("file_key", sa.BigInteger, nullable=False, server_default="0", index=True),
    sa.Index(None, "page_key"),
)
pages = sa.Table(
    "capture_pages",
    metadata,
    _key("page_key"),
    sa.Column("captured", Moment, primary_key=True),
    sa.Column("address", sa.BigInteger, nullable=False, index=True),
    sa.Column("file_key", sa.BigInteger, nullable=False),
    sa.Column("title_key", sa.BigInteger, nullable=False),
    sa.Column("pictures", sa.Integer, nullable=False),
    sa.Column("is_missing", sa.Boolean, nullable=False),
)
private_files = sa.Table("private_archives", metadata, _key("file_key"))
leads = sa.Table(
    "capture_leads", metadata, _key("source"), _key("target"), sa.Index(None, "target")
)
due = sa.Table(
    "captures_due",
    metadata,
    _key("address"),
    # Tells a mark that another import made during a join from the one that the join dealt with.
    sa.Column("marked_ns", sa.BigInteger, nullable=False),
)

_DEFAULT_CONTEXT = msgspec.to_builtins(Context())


@dataclass(frozen=True, slots=True)
class Capture:
    """A picture that an archive holds."""

    url: str
    captured: datetime
    digest: str
    image_id: str | None = None
    repeats: str = ""
    """For a revisit, which has no image yet: the URL of the capture that it repeats."""
    modified: str = ""
    """The day in its Last-Modified header."""


@dataclass(frozen=True, slots=True)
class Mention:
    """What an archived document says of the picture at `url`."""

    url: str
    captured: datetime
    context: Context


@dataclass(frozen=True, slots=True)
class PageCapture:
    """A page that was archived whole, or any URL that answered 404 or 410."""

    url: str
    captured: datetime
    title: str = ""
    pictures: int = 0
    is_missing: bool = False


@dataclass(slots=True)
class Batch:
    """Some of what one archive holds."""

    file_url: str = ""
    captures: list[Capture] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    leads: list[tuple[str, str]] = field(default_factory=list)
    pages: list[PageCapture] = field(default_factory=list)
    site_rules: list[tuple[str, datetime, bytes]] = field(default_factory=list)
    """The URL, time and body of each robots.txt and `tdmrep.json`."""


def address(url: str) -> int:
    """A key for a URL. Pages and archivers differ in scheme, `www.` and percent-encoding."""
    return sightings.key(unquote(url.partition("://")[2].removeprefix("www.") or url))


def add(tx: Transaction, batch: Batch) -> None:
    file_key = sightings.key(batch.file_url)
    capture_rows = [
        {
            "address": address(each.url),
            "captured": each.captured,
            "digest_key": sightings.key(each.digest),
            "url": each.url,
            "file_key": file_key,
            "repeats": address(each.repeats) if each.repeats else None,
            "image_id": each.image_id,
            "modified": each.modified,
        }
        for each in batch.captures
    ]
    mention_rows = [
        {
            "address": address(each.url),
            "page_key": sightings.key(each.context.page_url),
            "captured": each.captured,
            "context": dict(msgspec.to_builtins(each.context).items() - _DEFAULT_CONTEXT.items()),
            "file_key": file_key,
        }
        for each in batch.mentions
    ]
    page_rows: list[Row] = [
        {
            "page_key": sightings.key(each.url),
            "captured": each.captured,
            "address": address(each.url),
            "file_key": file_key,
            "title_key": sightings.key(each.title),
            "pictures": each.pictures,
            "is_missing": each.is_missing,
        }
        for each in batch.pages
    ]
    # What other captures of these pages named may have left them.
    named = sa.select(mentions.c.address).distinct()
    before = select_in(tx, named, mentions.c.page_key, {row["page_key"] for row in page_rows})
    mark_due(tx, {each for (each,) in before})
    pairs = {(address(source), address(target)) for source, target in batch.leads}
    # A revisit must not take the place of a response of the same second.
    _save(tx, table, sorted(capture_rows, key=lambda row: row["image_id"] is not None))
    _save(tx, mentions, mention_rows)
    _save(tx, leads, [{"source": a, "target": b} for a, b in pairs if a != b])
    _save(tx, pages, page_rows)
    archived_rules.save(tx, batch.site_rules)
    rows: list[Row] = capture_rows + mention_rows + [row for row in page_rows if row["is_missing"]]
    mark_due(tx, {row["address"] for row in rows} | {b for _, b in pairs})


def set_private(tx: Transaction, file_url: str, private: bool) -> None:
    """Keep an archive from the public, or not. What it holds so far becomes due."""
    file_key = sightings.key(file_url)
    tx.execute(private_files.delete().where(private_files.c.file_key == file_key))
    if private:
        tx.execute(private_files.insert().values(file_key=file_key))
    held = (sa.select(t.c.address).where(t.c.file_key == file_key) for t in (table, mentions))
    mark_selected_due(tx, sa.union(*held).subquery().c.address)


def mark_selected_due(tx: Transaction, addresses: sa.ColumnElement[int]) -> None:
    marks = sa.select(addresses, sa.literal(time.time_ns(), sa.BigInteger))
    tx.execute(due.delete().where(due.c.address.in_(sa.select(addresses))))
    tx.execute(due.insert().from_select(["address", "marked_ns"], marks))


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
    stored = query.join(images.table, images.table.c.id == table.c.image_id)
    shared = {each for (each,) in select_in(tx, stored, table.c.address, addresses)}
    for batch in batches(addresses - shared):
        tx.execute(mentions.delete().where(mentions.c.address.in_(batch)))
