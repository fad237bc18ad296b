"""The files that were imported, so that an import skips what is unchanged and resumes the rest."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from saltic.index.catalog import blocks, changes, images, later_pages, sightings
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import Text, Transaction, batches, metadata, select_in, upsert
from saltic.index.catalog.sightings import key

READERS_VERSION = 1
"""Raise this when an import learns to get more out of the same file, so that files are read anew.
Those that release 0.1.0 read have version 0."""

table = sa.Table(
    "imported_files",
    metadata,
    sa.Column("url_key", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("url", Text, nullable=False),
    sa.Column("version", Text, nullable=False),
    sa.Column("min_size_px", sa.BigInteger, nullable=False),
    sa.Column("image_id", sa.String(64)),
    sa.Column("records", sa.BigInteger, nullable=False),
    sa.Column("finished", sa.Boolean, nullable=False),
    sa.Column("readers_version", sa.Integer, nullable=False, server_default="0"),
)


@dataclass(frozen=True, slots=True)
class Imported:
    url: str
    version: str
    min_size_px: int
    image_id: str | None = None
    """None for an archive, and for a picture that was too small."""
    records: int = 0
    """How many of an archive's records are stored."""
    finished: bool = True


def save(tx: Transaction, files: Sequence[Imported]) -> None:
    rows = [asdict(e) | {"url_key": key(e.url), "readers_version": READERS_VERSION} for e in files]
    upsert(tx, table, rows)


def load(tx: Transaction, urls: Iterable[str]) -> dict[str, Imported]:
    """What is known of these files.

    A file is left out if older readers read it, or its picture was removed and unblocked since.
    """
    query = sa.select(*table.c["url", "version", "min_size_px", "image_id", "records", "finished"])
    query = query.where(
        table.c.readers_version == READERS_VERSION,
        table.c.image_id.is_(None) | is_settled(table.c.image_id),
    )
    return {
        row.url: Imported(*row) for row in select_in(tx, query, table.c.url_key, map(key, urls))
    }


def forget(tx: Transaction, urls: Iterable[str]) -> None:
    """Have the next import read these files, even if they are unchanged."""
    for batch in batches(map(key, urls)):
        tx.execute(table.delete().where(table.c.url_key.in_(batch)))


def is_settled(image_id: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """Whether an image is either stored or blocked, so that importing it would change nothing."""
    stored = sa.exists().where(images.table.c.id == image_id)
    return stored | sa.exists().where(blocks.table.c.id == image_id)


def retire_replaced(tx: Transaction, image_rows: Mapping[str, Set[int]]) -> None:
    """Given the images that each file now holds, mark the sightings of any others there as gone."""
    seen = sightings.table.c
    query = sa.select(seen.row, seen.url, seen.image_row).where(~seen.gone)
    for row, url, image_row in select_in(tx, query, seen.url_key, map(key, image_rows)):
        if image_row not in image_rows[url] and image_row not in later_pages.with_pages(
            tx, image_rows[url]
        ):
            tx.execute(sightings.table.update().where(seen.row == row).values(gone=True))
            changes.log(tx, Part.PICTURE, [image_row])
