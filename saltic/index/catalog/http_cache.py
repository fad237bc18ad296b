"""The HTTP cache: what is known of each URL's last good response, kept from crawl to crawl.

With it, a later crawl makes conditional requests, and sees which pictures have left a page.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, fields

import msgspec
import sqlalchemy as sa

from saltic.index.catalog import images
from saltic.index.catalog.schema import (
    RowNumber,
    Text,
    Transaction,
    batches,
    metadata,
    select_in,
    upsert,
)
from saltic.records import shortened

table = sa.Table(
    "answers",
    metadata,
    sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("url", Text, nullable=False),
    sa.Column("etag", Text, nullable=False),
    sa.Column("modified", Text, nullable=False),
    sa.Column("reading", Text, nullable=False),
    sa.Column("image_row", RowNumber, sa.ForeignKey(images.table.c.row, ondelete="CASCADE")),
    sa.Column("home_key", sa.BigInteger, index=True),
    sa.Column("kind", Text, nullable=False),
    sa.Column("referrer", Text, nullable=False),
    sa.Column("title", Text, nullable=False),
    sa.Column("ban", Text, nullable=False),
    sa.Column("named", sa.LargeBinary, nullable=False),
    sa.Column("findings", sa.LargeBinary, nullable=False),
    sa.Column("words", sa.LargeBinary, nullable=False, server_default=""),
    sa.Column("novelty", sa.Integer, nullable=False, server_default="0"),
    sa.Column("location", Text, nullable=False, server_default=""),
    sa.Index(None, "image_row"),
)


@dataclass(frozen=True, slots=True)
class CacheEntry:
    """The last good response for a URL."""

    url: str
    """Where it came from, after redirects."""
    etag: str = ""
    modified: str = ""
    reading: str = ""
    """The release, the options and the robots directives in its headers that it was read with.
    Under others it must be read again."""
    image_row: int | None = None
    home_key: int | None = None
    """For a document that named pictures, the site whose next crawl must look at it again."""
    kind: str = ""
    referrer: str = ""
    title: str = ""
    ban: str = ""
    """The robots directive by which it withheld its pictures."""
    named: bytes = b""
    """The keys of each page and picture URL that it named, packed."""
    findings: bytes = b""
    """All that was extracted from it, as zlib of MessagePack."""
    words: bytes = b""
    """A sample of its words' hashes, which shows whether a later response says anything else."""
    novelty: int = 0
    """How much new content it brought. A 304 has no body to judge that by."""
    location: str = ""
    """For a seed, the origin that it redirected to."""


_NAMES = [field.name for field in fields(CacheEntry)]


def put(tx: Transaction, entries: Mapping[int, CacheEntry]) -> None:
    rows = [{"key": k} | {n: getattr(entry, n) for n in _NAMES} for k, entry in entries.items()]
    upsert(tx, table, rows)


def load(tx: Transaction, keys: Iterable[int]) -> dict[int, CacheEntry]:
    query = sa.select(table.c.key, *(table.c[name] for name in _NAMES))
    return {row[0]: CacheEntry(*row[1:]) for row in select_in(tx, query, table.c.key, keys)}


def delete(tx: Transaction, keys: Iterable[int]) -> None:
    for batch in batches(keys):
        tx.execute(table.delete().where(table.c.key.in_(batch)))


def drop_validators(tx: Transaction, urls: Iterable[str]) -> None:
    """Have the next crawl download these URLs whole, even if they are unchanged."""
    for batch in batches(urls):
        tx.execute(table.update().where(table.c.url.in_(batch)).values(etag="", modified=""))


def documents_of(tx: Transaction, home_key: int) -> Iterator[tuple[str, str, str]]:
    """The URL, kind and referrer of each document on a site that named pictures."""
    query = sa.select(*table.c["url", "kind", "referrer"]).where(table.c.home_key == home_key)
    return iter(tx.execute(query.execution_options(yield_per=1000)))


def naming(tx: Transaction, urls: Set[str]) -> list[int]:
    """The keys of the entries whose findings have a picture at one of these shortened URLs."""
    query = sa.select(table.c.key, table.c.findings).where(table.c.findings != b"")
    rows = tx.execute(query.execution_options(yield_per=100))
    return [key for key, findings in rows if without_pictures(findings, urls)]


def forget_pictures(tx: Transaction, key: int, urls: Set[str]) -> None:
    """Take pictures out of an entry's findings. It is then read anew, since they may return."""
    here = table.c.key == key
    findings = tx.scalar(sa.select(table.c.findings).where(here))
    if findings and (rest := without_pictures(findings, urls)):
        tx.execute(table.update().where(here).values(findings=rest, reading=""))


def without_pictures(findings: bytes, urls: Set[str]) -> bytes | None:
    """Packed findings without the pictures at these URLs, or None if they have none of them."""
    found = msgspec.msgpack.decode(zlib.decompress(findings))
    kept = [each for each in found["pictures"] if urls.isdisjoint(map(shortened, each["urls"]))]
    if len(kept) == len(found["pictures"]):
        return None
    return zlib.compress(msgspec.msgpack.encode(found | {"pictures": kept}))
