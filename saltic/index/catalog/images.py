"""The table of images.

Outside the catalog an image is named by its id, the hash of its bytes. Inside, it is named by a row
number, which is never reused.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import msgspec
import sqlalchemy as sa

from saltic.errors import NotFoundError
from saltic.index.catalog import changes
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import (
    RowNumber,
    Transaction,
    batches,
    insert,
    metadata,
    select_in,
)
from saltic.records import Image, Metadata

table = sa.Table(
    "images",
    metadata,
    sa.Column("row", RowNumber, primary_key=True, autoincrement=False),
    sa.Column("id", sa.String(64), nullable=False, unique=True),
    sa.Column("format", sa.Text, nullable=False),
    sa.Column("width", sa.Integer, nullable=False),
    sa.Column("height", sa.Integer, nullable=False),
    sa.Column("bytes", sa.BigInteger, nullable=False),
    sa.Column("metadata", sa.JSON(none_as_null=True)),
    sa.Column("copy_group", sa.BigInteger, nullable=False, index=True),
    sa.Column("fingerprint", sa.LargeBinary, nullable=False),
    sa.Column("sidecar", sa.JSON(none_as_null=True)),  # metadata from a file beside the image
)
_FACTS = sa.select(*(column for column in table.c if column.name != "fingerprint"))
_NO_METADATA = Metadata()


def reference(**options: Any) -> sa.Column[int]:
    """Return a column for a table whose rows belong to an image, and are deleted with it."""
    key = sa.ForeignKey(table.c.row, ondelete="CASCADE")
    return sa.Column("image_row", RowNumber, key, nullable=False, autoincrement=False, **options)


def add(tx: Transaction, fingerprints: Mapping[Image, bytes]) -> dict[str, int]:
    """Store those of the images that are new. Returns the row of each new one, by id."""
    known = rows_of(tx, (image.id for image in fingerprints))
    fresh = [image for image in fingerprints if image.id not in known]
    # The change log remembers removed images too, so a row above its highest was never used.
    used = sa.select(sa.func.max(changes.table.c.image_row))
    first = (tx.scalar(used.where(changes.table.c.part == int(Part.PICTURE))) or 0) + 1
    rows = {image.id: row for row, image in enumerate(fresh, first)}
    values = [
        {"row": rows[image.id], "copy_group": rows[image.id]} | _values(image, fingerprints[image])
        for image in fresh
    ]
    insert(tx, table, values)
    changes.log(tx, Part.PICTURE, rows.values())
    return rows


def restate(tx: Transaction, row: int, image: Image, fingerprint: bytes) -> None:
    """Replace all that was derived from an image's file."""
    tx.execute(table.update().where(table.c.row == row).values(_values(image, fingerprint)))
    changes.log(tx, Part.PICTURE, [row])


def set_sidecars(tx: Transaction, sidecars: Mapping[int, Metadata]) -> None:
    """Store what the files beside these images say of them. It is read with their own metadata."""
    if values := [{"described": row, "sidecar": each} for row, each in sidecars.items()]:
        tx.execute(table.update().where(table.c.row == sa.bindparam("described")), values)
        changes.log(tx, Part.PICTURE, sidecars)


def delete(tx: Transaction, rows: Iterable[int]) -> None:
    """Delete images with everything that refers to them."""
    for batch in batches(rows):
        tx.execute(table.delete().where(table.c.row.in_(batch)))
        for part in Part:
            changes.log(tx, part, batch)


def rows_of(tx: Transaction, ids: Iterable[str]) -> dict[str, int]:
    """The row of each of these images that is stored."""
    query = sa.select(table.c.id, table.c.row)
    return dict(select_in(tx, query, table.c.id, ids))


def required_rows(tx: Transaction, ids: Sequence[str]) -> list[int]:
    """The rows of these images, in the same order. Raises `NotFoundError` if one is not stored."""
    found = rows_of(tx, ids)
    if missing := [id_ for id_ in ids if id_ not in found]:
        raise NotFoundError(f"no picture has the id {missing[0]!r}")
    return [found[id_] for id_ in ids]


def groups(tx: Transaction, rows: Iterable[int]) -> dict[int, int]:
    """The copy group of each of these images."""
    return dict(select_in(tx, sa.select(*table.c["row", "copy_group"]), table.c.row, rows))


def existing(tx: Transaction, rows: Iterable[int]) -> set[int]:
    """Those of `rows` that have not been removed."""
    return {row for (row,) in select_in(tx, sa.select(table.c.row), table.c.row, rows)}


def with_copies(tx: Transaction, rows: Iterable[int]) -> list[int]:
    """These images and all their copies."""
    wanted = set(groups(tx, rows).values())
    return [row for (row,) in select_in(tx, sa.select(table.c.row), table.c.copy_group, wanted)]


def other_copies(tx: Transaction, rows: Collection[int]) -> set[int]:
    """Return the copies of these images that are not themselves among them."""
    return set(with_copies(tx, rows)).difference(rows)


def load(tx: Transaction, rows: Iterable[int]) -> dict[int, Image]:
    return {row: image for row, image, _ in load_with_groups(tx, rows)}


def load_with_groups(
    tx: Transaction, rows: Iterable[int], *, with_sidecars: bool = True
) -> list[tuple[int, Image, int]]:
    """The row, the image and the copy group of each of `rows` that is stored."""
    loaded = []
    for row, id_, format_, width, height, size, stated, group, sidecar in select_in(
        tx, _FACTS, table.c.row, rows
    ):
        stated = msgspec.convert(stated, Metadata) if stated else _NO_METADATA
        if sidecar and with_sidecars:
            stated = _combined(msgspec.convert(sidecar, Metadata), stated)
        loaded.append((row, Image(id_, format_, width, height, size, stated), group))
    return loaded


def ids_after(tx: Transaction, row: int, limit: int) -> dict[int, str]:
    """The id by row of the next images."""
    query = sa.select(*table.c["row", "id"]).where(table.c.row > row)
    return dict(tx.execute(query.order_by(table.c.row).limit(limit)).all())


def count(tx: Transaction, after_row: int = 0) -> int:
    return tx.scalar(sa.select(sa.func.count()).where(table.c.row > after_row)) or 0


def last_row(tx: Transaction) -> int:
    return tx.scalar(sa.select(sa.func.max(table.c.row))) or 0


def _combined(sidecar: Metadata, own: Metadata) -> Metadata:
    """A sidecar holds later edits, so its fields replace the file's. Keywords come from both."""
    given = {name: value for name, value in asdict(sidecar).items() if value}
    given["keywords"] = tuple(dict.fromkeys(sidecar.keywords + own.keywords))
    return replace(own, **given)


def _values(image: Image, fingerprint: bytes) -> dict[str, Any]:
    return {
        "id": image.id,
        "format": image.format,
        "width": image.width,
        "height": image.height,
        "bytes": image.bytes,
        "metadata": None if image.metadata == _NO_METADATA else image.metadata,
        "fingerprint": fingerprint,
    }
