"""Sightings: each place where an image was found."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from saltic.index.catalog import changes, images, later_pages, opt_outs
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import (
    Moment,
    RowNumber,
    Text,
    Transaction,
    batches,
    insert,
    metadata,
    select_in,
    upsert,
)
from saltic.opt_outs import in_force
from saltic.records import Context, Sighting

table = sa.Table(
    "sightings",
    metadata,
    sa.Column("row", RowNumber, primary_key=True),
    images.reference(),
    # URLs can be longer than an index entry may be, so they are found by `key`.
    sa.Column("identity", sa.BigInteger, nullable=False, index=True),
    sa.Column("url_key", sa.BigInteger, nullable=False, index=True),
    sa.Column("page_key", sa.BigInteger, nullable=False),
    sa.Column("url", Text, nullable=False),
    sa.Column("page_url", Text, nullable=False),
    sa.Column("page_title", Text, nullable=False),
    sa.Column("element", Text, nullable=False),
    sa.Column("alt", Text),
    sa.Column("title", Text, nullable=False),
    sa.Column("caption", Text, nullable=False),
    sa.Column("heading", Text, nullable=False),
    sa.Column("nearby", Text, nullable=False),
    sa.Column("license", Text, nullable=False),
    sa.Column("license_scope", Text, nullable=False),
    sa.Column("creator", Text, nullable=False),
    sa.Column("embedded_url", Text, nullable=False),
    sa.Column("embedded_bytes", sa.BigInteger),
    sa.Column("date", Text, nullable=False, server_default=""),
    sa.Column("date_source", Text),
    sa.Column("page_number", sa.Integer),
    sa.Column("folders", Text, nullable=False, server_default=""),
    sa.Column("first_seen", Moment, nullable=False),
    sa.Column("last_seen", Moment, nullable=False),
    sa.Column("gone", sa.Boolean, nullable=False),
    sa.Column("private", sa.Boolean, nullable=False),
    sa.Column("position", sa.BigInteger, nullable=False),  # of the log, when it last changed
    sa.Index(None, "image_row", "position"),
    sa.Index(None, "page_key", "url_key"),
    sqlite_autoincrement=True,
)
_CONTEXT = [field.name for field in fields(Context)]
_OF_PAGE, _OF_FILE = opt_outs.table.alias(), opt_outs.table.alias()
_WHOLE = sa.select(
    *table.c["row", "image_row", "url", "first_seen", "last_seen", "gone", "private", *_CONTEXT],
    *_OF_PAGE.c["response", "site"],
    *_OF_FILE.c["response", "site"],
).select_from(
    table.outerjoin(_OF_PAGE, _OF_PAGE.c.url_key == table.c.page_key).outerjoin(
        _OF_FILE, _OF_FILE.c.url_key == table.c.url_key
    )
)


def key(text: str) -> int:
    """Return a 64-bit hash of a URL, which stands in for it in database indexes."""
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def record(tx: Transaction, seen: Sequence[tuple[int, Sighting]]) -> None:
    """Store sightings, each given with its image's row.

    A sighting that is already stored has its dates widened. Its text comes from whichever of the
    two was seen later, so the order in which they arrive makes no difference.
    """
    seen = with_pages(tx, seen)
    merged: dict[int, tuple[int, Sighting]] = {}

    def merge(identity: int, image_row: int, sighting: Sighting) -> None:
        if identity in merged:
            sighting = _joined(merged[identity][1], sighting)
        merged[identity] = image_row, sighting

    identities = [identity_of(image_row, sighting) for image_row, sighting in seen]
    known = {}
    for *values, identity in select_in(
        tx, _WHOLE.add_columns(table.c.identity), table.c.identity, set(identities)
    ):
        known[identity], image_row, sighting = _read(values)
        merge(identity, image_row, sighting)
    for identity, (image_row, sighting) in zip(identities, seen, strict=True):
        merge(identity, image_row, sighting)

    changes.log(tx, Part.SIGHTED, (image_row for image_row, _ in seen))
    stamp = {"position": changes.head(tx)}
    rows = {identity: _values(identity, *pair) | stamp for identity, pair in merged.items()}
    upsert(tx, table, [rows.pop(identity) | {"row": row} for identity, row in known.items()])
    insert(tx, table, list(rows.values()))


def with_pages(tx: Transaction, seen: Sequence[tuple[int, Sighting]]) -> list[tuple[int, Sighting]]:
    """These sightings, and the same again for each later page of a multi-page file."""
    later = later_pages.of_files(tx, {image_row for image_row, _ in seen})
    return [
        *seen,
        *(
            (page_row, replace(sighting, context=replace(sighting.context, page_number=number)))
            for image_row, sighting in seen
            for page_row, number in later.get(image_row, {}).items()
        ),
    ]


@dataclass(frozen=True, slots=True)
class Marking:
    """Marks sightings as gone. Each method returns the rows of the images that it affected."""

    tx: Transaction
    private: bool
    """Whether the crawl has credentials. Without them it cannot tell if a private sighting is gone.
    """

    def at_url(self, url: str) -> set[int]:
        return self._mark(table.c.url_key == key(url))

    def replaced(self, url: str, *image_rows: int | None) -> set[int]:
        """Mark the sightings of any other image at this URL.

        Private and public sightings never replace each other, since a site may serve another file
        to those who have signed in.
        """
        alike = table.c.private == self.private
        others = table.c.image_row.not_in(later_pages.with_pages(self.tx, filter(None, image_rows)))
        return self._mark(table.c.url_key == key(url), others, alike)

    def on_page(self, page_url: str) -> set[int]:
        return self._mark(table.c.page_key == key(page_url))

    def at_places(self, places: Iterable[tuple[int, int]], unseen_since: datetime) -> set[int]:
        """Mark the sightings at these pairs of page key and URL key, unless seen again since."""
        by_page = defaultdict(list)
        for page_key, url_key in places:
            by_page[page_key].append(url_key)
        stale = table.c.last_seen < unseen_since
        return {
            row
            for page_key, url_keys in by_page.items()
            for batch in batches(url_keys)
            for row in self._mark(table.c.page_key == page_key, table.c.url_key.in_(batch), stale)
        }

    def _mark(self, *conditions: sa.ColumnElement[bool]) -> set[int]:
        visible = sa.true() if self.private else ~table.c.private
        statement = table.update().where(~table.c.gone, visible, *conditions)
        statement = statement.values(gone=True, position=changes.head(self.tx) + 1)
        image_rows = set(self.tx.scalars(statement.returning(table.c.image_row)))
        changes.log(self.tx, Part.SIGHTED, image_rows)
        return image_rows


def note_opt_outs(
    tx: Transaction, source: opt_outs.Source, stated: Mapping[str, opt_outs.Stated]
) -> None:
    """Store what these page and picture URLs say. Their sightings follow, past and future."""
    changed = opt_outs.put(tx, source, {key(url): each for url, each in stated.items()})
    for column in (table.c.page_key, table.c.url_key):
        for batch in batches(changed):
            statement = table.update().where(column.in_(batch))
            statement = statement.values(position=changes.head(tx) + 1)
            changes.log(tx, Part.SIGHTED, set(tx.scalars(statement.returning(table.c.image_row))))


def web_urls(tx: Transaction) -> Iterator[str]:
    """Every page and picture URL on the web that a sighting has, some of them many times."""
    query = sa.select(table.c.url, table.c.page_url).execution_options(yield_per=1000)
    return (url for row in tx.execute(query) for url in row if url.startswith("http"))


def of_images(
    tx: Transaction, image_rows: Iterable[int], since: int = 0
) -> dict[int, dict[int, Sighting]]:
    """Return each image's sightings by their rows: all, or those changed `since` a log position."""
    found: dict[int, dict[int, Sighting]] = defaultdict(dict)
    query = _WHOLE.where(table.c.position > since) if since else _WHOLE
    for row, image_row, sighting in map(_read, select_in(tx, query, table.c.image_row, image_rows)):
        found[image_row][row] = sighting
    return found


def load(tx: Transaction, rows: Iterable[int]) -> dict[int, Sighting]:
    found = map(_read, select_in(tx, _WHOLE, table.c.row, rows))
    return {row: sighting for row, _, sighting in found}


def _read(values: Sequence[Any]) -> tuple[int, int, Sighting]:
    row, image_row, url, first_seen, last_seen, gone, private, *context = values[:-4]
    signals: tuple[str, ...] = ()
    if any(stated := values[-4:]):
        page, page_site, file, file_site = ((each or "").split() for each in stated)
        signals = tuple(sorted(in_force(page, page_site) | in_force(file, file_site)))
    seen = Sighting(url, Context(*context), first_seen, last_seen, gone, private, signals)
    return row, image_row, seen


def identity_of(image_row: int, sighting: Sighting) -> int:
    """Return the key that is the same for each time that an image is seen at one place."""
    return key(f"{image_row} {sighting.url} {sighting.context.page_url}")


def _joined(held: Sighting, new: Sighting) -> Sighting:
    """Merge two records of one sighting.

    The later one wins, except that a private one never hides or rewords a sighting that is still
    public.
    """
    earlier, later = sorted((held, new), key=lambda each: each.last_seen)
    stays_public = later.private and not (earlier.private or earlier.gone)
    first_seen = min(held.first_seen, new.first_seen)
    chosen = earlier if stays_public else later
    return replace(chosen, first_seen=first_seen, last_seen=later.last_seen)


def _values(identity: int, image_row: int, sighting: Sighting) -> dict[str, Any]:
    return {
        "image_row": image_row,
        "identity": identity,
        "url_key": key(sighting.url),
        "page_key": key(sighting.context.page_url),
        "url": sighting.url,
        "first_seen": sighting.first_seen,
        "last_seen": sighting.last_seen,
        "gone": sighting.gone,
        "private": sighting.private,
        **{name: getattr(sighting.context, name) for name in _CONTEXT},
    }
