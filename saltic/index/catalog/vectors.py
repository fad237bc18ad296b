"""Embeddings: one per image, with the model that made it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
import sqlalchemy as sa

from saltic.index.catalog import changes, images
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import Text, Transaction, metadata, select_in, upsert
from saltic.records import Vectors

# Half precision halves the catalog, and errs far less than the quantised model does.
STORED = np.dtype("<f2")

table = sa.Table(
    "vectors",
    metadata,
    images.reference(primary_key=True),
    sa.Column("model", Text, nullable=False),
    sa.Column("vector", sa.LargeBinary, nullable=False),
)


def save(tx: Transaction, model: str, vectors: Mapping[int, Vectors]) -> None:
    rows = sorted(images.existing(tx, vectors))
    values = [
        {"image_row": row, "model": model, "vector": vectors[row].astype(STORED).tobytes()}
        for row in rows
    ]
    upsert(tx, table, values)
    changes.log(tx, Part.VECTOR, rows)


def models(tx: Transaction, rows: Iterable[int]) -> set[str]:
    """The models that made the vectors of these images."""
    query = sa.select(table.c.model).distinct()
    return {model for (model,) in select_in(tx, query, table.c.image_row, rows)}


def of_another_model(tx: Transaction, model: str, rows: Iterable[int]) -> list[int]:
    query = sa.select(table.c.image_row).where(table.c.model != model)
    return [row for (row,) in select_in(tx, query, table.c.image_row, rows)]


def load(tx: Transaction, model: str, rows: Iterable[int]) -> tuple[list[int], Vectors]:
    """Those of `rows` that have a vector from `model`, ascending, and their vectors."""
    query = sa.select(*table.c["image_row", "vector"]).where(table.c.model == model)
    found = dict(select_in(tx, query, table.c.image_row, rows))
    ordered = sorted(found)
    flat = np.frombuffer(b"".join(found[row] for row in ordered), STORED).astype(np.float32)
    return ordered, flat.reshape(len(ordered), -1 if ordered else 0)
