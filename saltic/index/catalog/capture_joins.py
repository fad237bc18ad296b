"""The queries by which an import joins captured pictures to the pages that showed them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

import msgspec
import sqlalchemy as sa

from saltic.index.catalog import changes, images, sightings
from saltic.index.catalog.captures import (
    UNPLACED,
    address,
    due,
    leads,
    mark_selected_due,
    mentions,
    pages,
    private_files,
    table,
)
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import Row, Transaction, batches, select_in
from saltic.records import Context, Sighting

_NO_DIGEST = sightings.key("")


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
    mark_selected_due(tx, addresses.subquery().c.address)
    tx.execute(table.update().where(resolvable).values(image_id=found))


def next_due(tx: Transaction, limit: int) -> dict[int, int]:
    """Some addresses that are due, each with its mark."""
    return {row.address: row.marked_ns for row in tx.execute(due.select().limit(limit))}


def due_and_leading(tx: Transaction) -> Iterator[Row]:
    """Each address that is due and leads to another, with its mark."""
    query = due.select().where(due.c.address.in_(sa.select(leads.c.source)))
    return iter(tx.execute(query.execution_options(yield_per=1000)))


def clear_due(tx: Transaction, marks: Mapping[int, int]) -> None:
    unchanged = (due.c.address == sa.bindparam("at")) & (due.c.marked_ns == sa.bindparam("mark"))
    tx.execute(due.delete().where(unchanged), [{"at": a, "mark": m} for a, m in marks.items()])


def leads_from(tx: Transaction, addresses: Iterable[int]) -> list[tuple[int, int]]:
    return list(select_in(tx, sa.select(leads.c.source, leads.c.target), leads.c.source, addresses))


def leads_to(tx: Transaction, addresses: Iterable[int]) -> list[tuple[int, int]]:
    return list(select_in(tx, sa.select(leads.c.target, leads.c.source), leads.c.target, addresses))


def pictures_at(tx: Transaction, addresses: Iterable[int]) -> Iterator[Row]:
    """Each stored image at each address.

    A row has `address`, `url`, `row`, `bytes`, the `first` and `last` capture, the day it was
    `modified` if that is known, and how many of the captures are `public`.
    """
    image = images.table.c
    query = (
        sa.select(
            table.c.address,
            sa.func.max(table.c.url).label("url"),
            image.row,
            image.bytes,
            sa.func.min(table.c.captured).label("first"),
            sa.func.max(table.c.captured).label("last"),
            sa.func.min(sa.func.nullif(table.c.modified, "")).label("modified"),
            sa.func.count(sa.case((~_is_private(table), 1))).label("public"),
        )
        .join(images.table, image.id == table.c.image_id)
        .group_by(table.c.address, image.row, image.bytes)
    )
    return select_in(tx, query, table.c.address, addresses)


def mentions_of(
    tx: Transaction, addresses: Iterable[int]
) -> Iterator[tuple[int, int, datetime, Context, bool]]:
    """Address, page key, time, context and privacy, in that order. A logo may have millions."""
    columns = mentions.c["address", "page_key", "captured", "context"]
    for batch in batches(addresses):
        query = sa.select(*columns, _is_private(mentions).label("private"))
        query = query.where(mentions.c.address.in_(batch))
        query = query.order_by(*mentions.primary_key).execution_options(yield_per=1000)
        for row in tx.execute(query):
            context = msgspec.convert(row.context, Context)
            yield row.address, row.page_key, row.captured, context, row.private


def pages_by(tx: Transaction, column: str, keys: Iterable[int]) -> dict[int, list[Row]]:
    """The page captures for each `page_key` or `address`, with whether each is `private`."""
    query = sa.select(pages, _is_private(pages).label("private"))
    found: dict[int, list[Row]] = defaultdict(list)
    for row in select_in(tx, query, pages.c[column], keys):
        found[getattr(row, column)].append(row)
    return found


def make_private(tx: Transaction, seen: Iterable[tuple[int, Sighting]]) -> None:
    """Hide these sightings, each given with its image's row, unless a crawl has seen them too."""
    given = {(row, each.url, each.context.page_url): each for row, each in seen}
    stored = sightings.table.c
    query = sa.select(*stored["row", "first_seen", "last_seen", "image_row", "url", "page_url"])
    public = select_in(tx, query.where(~stored.private), stored.image_row, {k[0] for k in given})
    hidden = {
        row: image_row
        for row, first, last, image_row, url, page_url in public
        if (each := given.get((image_row, url, page_url)))
        and each.first_seen <= first <= last <= each.last_seen
    }
    for batch in batches(hidden):
        tx.execute(sightings.table.update().where(stored.row.in_(batch)).values(private=True))
    changes.log(tx, Part.PICTURE, set(hidden.values()))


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


def _is_private(rows: sa.Table) -> sa.ColumnElement[bool]:
    return rows.c.file_key.in_(sa.select(private_files.c.file_key))
