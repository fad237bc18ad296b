"""Consistency checks on the catalog, with repairs for whatever can be derived again."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sqlalchemy as sa

from saltic.index.catalog import (
    annotations,
    captures,
    changes,
    copies,
    corrections,
    families,
    http_cache,
    images,
    imports,
    sets,
    sightings,
    table_kinds,
    vectors,
)
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import Row, Transaction, all_tables, batches

_LOGGED = {
    Part.PICTURE: (images.table.c.row,),
    Part.LABELS: (annotations.table.c.image_row, corrections.corrected.c.image_row),
    Part.VECTOR: (vectors.table.c.image_row,),
    Part.SETS: (sets.members.c.image_row,),
    Part.FAMILY: (families.links.c.image_row, families.searches.c.image_row),
}


@dataclass(frozen=True, slots=True)
class Flaw:
    """One kind of inconsistency: how to find the rows that have it, and how to repair them.

    `mend` is None if what they lack can only come from a backup.
    """

    description: str
    find: Callable[[Transaction], Sequence[Any]]
    mend: Callable[[Transaction, list[Any]], None] | None


def corruption(tx: Transaction) -> list[str]:
    """Return what SQLite's integrity check finds. A PostgreSQL server checks its own files."""
    if tx.dialect.name != "sqlite":
        return []
    found = tx.exec_driver_sql("PRAGMA integrity_check(5)").scalars()
    return [" ".join(line.split()) for line in found if line != "ok"]


def flaws(embedding_annotator: str) -> Iterator[Flaw]:
    """Yield every kind of inconsistency, ordered so that a repair can only cause a later one."""
    for table in all_tables().sorted_tables:
        for key in sorted(table.foreign_keys, key=lambda key: key.parent.name):
            mend = partial(_delete, key.parent) if table.name in table_kinds.DERIVED else None
            description = f"{key.column.table.name} missing, yet named in {table.name}"
            yield Flaw(description, partial(_dangling, key), mend)
    for part in _LOGGED:
        description = f"images not in the change log of {part.name.lower()}"
        yield Flaw(description, partial(_unlogged, part), partial(_log, part))
    yield Flaw("images with a damaged embedding", _unfit_vectors, _drop_vectors)
    yield Flaw(
        "images labelled from an embedding that is missing",
        partial(_unembedded, embedding_annotator),
        lambda tx, rows: annotations.make_pending(tx, embedding_annotator, rows),
    )
    yield Flaw("images linked to a copy that is no better", copies.wrongly_linked, copies.unlink)
    yield Flaw("images in the wrong group of copies", copies.misgrouped, copies.regroup)
    yield Flaw("images linked to a relative from one end only", families.one_sided, families.forget)


def _unfit_vectors(tx: Transaction) -> list[int]:
    """The images whose vector is not finite, or whose vector or blobs are of an unusual length."""
    stored = vectors.table.c
    vector_bytes = _usual_lengths(tx, stored.model, stored.vector)
    blob_bytes = _usual_lengths(tx, stored.blob_model, stored.blobs)
    return [
        each.image_row
        for each in tx.execute(vectors.table.select().execution_options(yield_per=1000))
        if len(each.vector) != vector_bytes[each.model]
        or len(each.vector) % vectors.STORED.itemsize
        or not np.isfinite(np.frombuffer(each.vector, vectors.STORED)).all()
        or (each.blob_model and not _has_sound_blobs(each, blob_bytes[each.blob_model]))
    ]


def _usual_lengths(tx: Transaction, model: sa.Column[Any], data: sa.Column[Any]) -> dict[str, int]:
    length = sa.func.length(data)
    counted = sa.select(model, length).group_by(model, length)
    return dict(tx.execute(counted.order_by(sa.func.count(), length)).all())


def _has_sound_blobs(stored: Row, usual_bytes: int) -> bool:
    try:
        zlib.decompress(stored.blob_map or b"")  # which verifies the map's checksum
    except zlib.error:
        return False
    return len(stored.blobs or b"") == usual_bytes


def fetch_again(tx: Transaction, row: int, id_: str) -> None:
    """Have the next crawl or import read an image's file, though it has not changed."""
    archives = sa.select(captures.table.c.file_key).where(captures.table.c.image_id == id_)
    files = imports.table.c
    tx.execute(imports.table.delete().where((files.image_id == id_) | files.url_key.in_(archives)))
    _delete(http_cache.table.c.image_row, tx, [row])
    # A PDF or a multi-page TIFF is not recorded under the id of each picture in it.
    urls = {each.url for each in sightings.of_images(tx, [row])[row].values()}
    imports.forget(tx, urls)
    http_cache.drop_validators(tx, urls)


def _dangling(key: sa.ForeignKey, tx: Transaction) -> Sequence[Any]:
    lost = ~sa.exists().where(key.column == key.parent)
    return tx.scalars(sa.select(key.parent).distinct().where(key.parent.is_not(None), lost)).all()


def _delete(column: sa.Column[Any], tx: Transaction, rows: list[Any]) -> None:
    for batch in batches(rows):
        tx.execute(column.table.delete().where(column.in_(batch)))


def _unlogged(part: Part, tx: Transaction) -> list[int]:
    log = changes.table.c
    queries = (
        sa.select(column).where(~sa.exists().where(log.part == int(part), log.image_row == column))
        for column in _LOGGED[part]
    )
    return sorted({row for query in queries for row in tx.scalars(query)})


def _log(part: Part, tx: Transaction, rows: list[int]) -> None:
    changes.log(tx, part, rows)


def _drop_vectors(tx: Transaction, rows: list[int]) -> None:
    _delete(vectors.table.c.image_row, tx, rows)
    changes.log(tx, Part.VECTOR, rows)


def _unembedded(annotator: str, tx: Transaction) -> Sequence[int]:
    result = annotations.table.c
    lacking = ~sa.exists().where(vectors.table.c.image_row == result.image_row)
    query = sa.select(result.image_row).where(result.annotator == annotator, result.error.is_(None))
    return tx.scalars(query.where(lacking)).all()
