"""The trash: images that were removed, and can be restored until they expire.

An image in the trash has no row in any other table, so no query has to leave it out. Its rows are
packed into its entry here, and its files stay where they were.
"""

import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime

import msgspec
import sqlalchemy as sa

from saltic.errors import CollectionError
from saltic.index.catalog import (
    annotations,
    blocks,
    captures,
    changes,
    copies,
    copy_backlog,
    corrections,
    dependents,
    families,
    http_cache,
    images,
    imports,
    outcomes,
    sightings,
    taught,
)
from saltic.index.catalog.blocks import Block
from saltic.index.catalog.schema import (
    Moment,
    RowNumber,
    Text,
    Transaction,
    batches,
    insert,
    metadata,
    select_in,
)

table = sa.Table(
    "trash",
    metadata,
    sa.Column("image_row", RowNumber, primary_key=True, autoincrement=False),
    sa.Column("id", sa.String(64), nullable=False, unique=True),
    sa.Column("picture", sa.String(64), nullable=False),
    sa.Column("url", Text, nullable=False),
    sa.Column("width", sa.Integer, nullable=False),
    sa.Column("height", sa.Integer, nullable=False),
    sa.Column("bytes", sa.BigInteger, nullable=False),
    sa.Column("removed", Moment, nullable=False),
    sa.Column("expires", Moment, nullable=False, index=True),
    sa.Column("contents", sa.LargeBinary, nullable=False),
)


@dataclass(frozen=True, slots=True)
class TrashedFile:
    """One file in the trash."""

    id: str
    picture: str
    """The id of the best of the copies that were removed together, which may be this one."""
    url: str
    """One place where it had been found."""
    width: int
    height: int
    bytes: int
    removed: datetime
    expires: datetime
    """When it is deleted for good."""


@dataclass(frozen=True, slots=True)
class _Contents:
    rows: dependents.Rows
    last_compared: int
    """The last image that had been checked for being its copy."""
    taught: list[str]
    """The taught annotators that existed. Labels from one that is since deleted do not return."""


_LISTED = sa.select(*(table.c[field.name] for field in fields(TrashedFile)))


def put(tx: Transaction, removed: Collection[Block], expires: datetime) -> set[str]:
    """Block these images and move them to the trash. Returns the ids of those that were stored."""
    rows = images.rows_of(tx, (block.id for block in removed))
    removed = [block for block in removed if block.id in rows]
    _link_examples(tx, rows)
    stored, saved = images.load(tx, rows.values()), dependents.of_images(tx, rows.values())
    state = copies.last_compared(tx), list(taught.versions(tx))
    entries = [
        {"image_row": rows[block.id], "id": block.id, "picture": block.picture, "url": block.url}
        | {name: getattr(stored[rows[block.id]], name) for name in ("width", "height", "bytes")}
        | {"removed": block.since, "expires": expires}
        | {"contents": _pack(_Contents(saved[rows[block.id]], *state))}
        for block in removed
    ]
    blocks.add(tx, removed)
    insert(tx, table, entries)
    copies.delete_images(tx, set(rows.values()))
    return set(rows)


def restore(tx: Transaction, ids: Iterable[str]) -> dict[str, int]:
    """Put back those of these images that are in the trash. Returns the row of each, by id."""
    query = sa.select(*table.c["id", "image_row", "contents"]).where(~_has_expired())
    found = list(select_in(tx, query, table.c.id, ids))
    if not found:
        return {}
    saved = {}
    for id_, row, packed in found:
        if not (contents := _unpack(packed)):
            raise CollectionError(f"the trash's record of {id_} is damaged; a backup may have it")
        saved[row] = contents
    for row, contents in saved.items():  # its old group may have split or merged since
        contents.rows[images.table.name][0]["copy_group"] = row
    _delete_entries(tx, saved)
    _add_to_entries(tx, dependents.put_back(tx, [contents.rows for contents in saved.values()]))
    for part in changes.Part:
        changes.log(tx, part, saved)
    for name in {name for each in saved.values() for name in each.taught} - {*taught.versions(tx)}:
        annotations.make_pending(tx, name, saved)
    copies.regroup_around(tx, saved)
    copies.log_corrected(tx, saved)
    families.log_relatives(tx, saved)
    families.make_pending(tx, saved)  # they missed what arrived meanwhile
    copy_backlog.note_absence(tx, {row: each.last_compared for row, each in saved.items()})
    return {id_: row for id_, row, _ in found}


def listed(tx: Transaction) -> list[TrashedFile]:
    """What can be restored, the latest removal first, each picture before its lesser copies."""
    order = table.c.removed.desc(), table.c.picture, table.c.id != table.c.picture, table.c.id
    return [
        TrashedFile(*row) for row in tx.execute(_LISTED.where(~_has_expired()).order_by(*order))
    ]


def among(tx: Transaction, ids: Iterable[str]) -> set[str]:
    """Those of `ids` that can be restored."""
    query = sa.select(table.c.id).where(~_has_expired())
    return {id_ for (id_,) in select_in(tx, query, table.c.id, ids)}


def expire(tx: Transaction, ids: Iterable[str]) -> set[str]:
    """Make these images due for deletion, and return those that could have been restored."""
    past = datetime.fromtimestamp(0, UTC)  # which every machine's clock agrees is past
    held = among(tx, ids)
    for batch in batches(held):
        tx.execute(table.update().where(table.c.id.in_(batch)).values(expires=past))
    return held


def expired(tx: Transaction) -> list[str]:
    return list(tx.scalars(sa.select(table.c.id).where(_has_expired())))


def all_ids(tx: Transaction) -> set[str]:
    """The images whose files are still stored, expired or not."""
    return set(tx.scalars(sa.select(table.c.id)))


def urls_of(tx: Transaction, ids: Iterable[str]) -> set[str]:
    """Every URL at which these images had been found."""
    return {values["url"] for values in _saved_rows(tx, sightings.table, ids)}


def delete(tx: Transaction, ids: Collection[str]) -> None:
    """Delete entries, and what the catalog holds of their images outside foreign keys."""
    numbers = {values["correction"] for values in _saved_rows(tx, corrections.corrected, ids)}
    rows = [row for (row,) in select_in(tx, sa.select(table.c.image_row), table.c.id, ids)]
    _delete_entries(tx, rows)
    copies.delete_keys(tx, rows)
    captures.forget_text(tx, ids)
    _delete_unused_corrections(tx, numbers)


def forget_sources(tx: Transaction, lifted: Collection[Block]) -> None:
    """Forget which files held these images, which are no longer blocked.

    The next crawl or import then reads those files again. Of an image that was deleted for good,
    this is the last trace.
    """
    capture, imported = captures.table.c, imports.table.c
    ids = {block.id for block in lifted}
    deleted = ids - among(tx, ids) - images.rows_of(tx, ids).keys()
    archives = sa.select(capture.file_key).where(capture.image_id.in_(deleted))
    held = imported.image_id.in_(deleted) | imported.url_key.in_(archives)
    tx.execute(imports.table.delete().where(held))
    tx.execute(captures.table.delete().where(capture.image_id.in_(deleted)))
    # A PDF or a multi-page TIFF is not recorded under the id of each picture in it.
    urls = {block.url for block in lifted if block.url}
    imports.forget(tx, urls)
    http_cache.drop_validators(tx, urls)
    outcomes.forget_images(tx, deleted, {block.url for block in lifted if block.id in deleted})


def _link_examples(tx: Transaction, rows: Mapping[str, int]) -> None:
    """An example that was taught before its image was stored does not refer to it yet."""
    example = taught.examples.c
    unlinked = sa.select(example.id).where(example.image_row.is_(None))
    for (id_,) in list(select_in(tx, unlinked, example.id, rows)):
        tx.execute(taught.examples.update().where(example.id == id_).values(image_row=rows[id_]))


def _add_to_entries(tx: Transaction, waiting: Mapping[int, dependents.Rows]) -> None:
    """Add rows to the entries of the images that they wait for, if those are in the trash."""
    query = sa.select(*table.c["image_row", "contents"])
    for row, packed in list(select_in(tx, query, table.c.image_row, waiting)):
        if not (contents := _unpack(packed)):
            continue
        for name, values in waiting[row].items():
            contents.rows.setdefault(name, []).extend(values)
        tx.execute(table.update().where(table.c.image_row == row).values(contents=_pack(contents)))


def _delete_unused_corrections(tx: Transaction, numbers: set[int]) -> None:
    """A label that was typed for these pictures alone may be a name, so it goes with them."""
    number = corrections.corrected.c.correction
    numbers = numbers - {n for (n,) in select_in(tx, sa.select(number).distinct(), number, numbers)}
    if numbers:
        others = all_ids(tx)
        numbers -= {each["correction"] for each in _saved_rows(tx, corrections.corrected, others)}
    for batch in batches(numbers):
        tx.execute(corrections.table.delete().where(corrections.table.c.row.in_(batch)))


def _saved_rows(tx: Transaction, of: sa.Table, ids: Iterable[str]) -> Iterator[dependents.Values]:
    for (packed,) in select_in(tx, sa.select(table.c.contents), table.c.id, ids):
        if contents := _unpack(packed):
            yield from contents.rows.get(of.name, ())


def _delete_entries(tx: Transaction, rows: Iterable[int]) -> None:
    for batch in batches(rows):
        tx.execute(table.delete().where(table.c.image_row.in_(batch)))


def _has_expired() -> sa.ColumnElement[bool]:
    return table.c.expires <= datetime.now(UTC)


def _pack(contents: _Contents) -> bytes:
    # SQLAlchemy's names are a subclass of str, which msgspec does not encode by itself.
    return zlib.compress(msgspec.msgpack.encode(contents, enc_hook=str.__str__), 1)


def _unpack(packed: bytes) -> _Contents | None:
    """None if it is damaged, which must not keep anything from being deleted."""
    try:
        return msgspec.msgpack.decode(zlib.decompress(packed), type=_Contents)
    except zlib.error:
        return None
