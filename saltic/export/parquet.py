"""Parquet: a row for each picture, with its file, typed columns and its embedding."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from saltic.export import tables
from saltic.export.card import CARD_FILE, Card
from saltic.export.containers import UnsentTail
from saltic.export.pictures import Pictures
from saltic.export.records import Record
from saltic.records import FLAWS, Vectors

# A row group is held in memory, both here and by whoever reads it.
_GROUP_ROWS = 1_000
_GROUP_BYTES = 32_000_000

_TYPES = {
    "image": pa.struct({"bytes": pa.binary(), "path": pa.string()}),
    "embedding": pa.list_(pa.float32()),
    "score": pa.float64(),
    "taken": pa.date32(),
    **dict.fromkeys(("first_seen", "last_seen"), pa.timestamp("us", "UTC")),
    **dict.fromkeys(("weak", "gone", "alt_missing", "file_is_original", *FLAWS), pa.bool_()),
    **dict.fromkeys(("rank", "width", "height", "bytes", "embedded_bytes", "label"), pa.int64()),
    **dict.fromkeys(("sighting_count", "copy_count", "page_number"), pa.int64()),
    **dict.fromkeys(tables.LIST_COLUMNS, pa.list_(pa.string())),
}


def pieces(
    pictures: Pictures,
    records: Iterable[Record],
    embed: Callable[[list[str]], Vectors],
    extra_columns: Sequence[str],
    card: Card,
) -> Iterator[bytes]:
    """Yield one Parquet file, with the card in its metadata."""
    classes = list(card.classes)
    schema = _schema(extra_columns, classes)
    rows = (_row(pictures, record, extra_columns, classes) for record in records)
    with UnsentTail() as window:
        with pq.ParquetWriter(window, schema, compression="zstd") as writer:
            for group in _groups(rows):
                for row, vector in zip(group, embed([each["id"] for each in group]), strict=True):
                    row["embedding"] = None if np.isnan(vector).all() else vector
                writer.write_table(pa.Table.from_pylist(group, schema))
                yield from window.drained()
            writer.add_key_value_metadata({CARD_FILE: card.text()})
        yield from window.drained()


def _schema(extra_columns: Sequence[str], classes: list[str]) -> pa.Schema:
    """The metadata tells Hugging Face `datasets` to decode `image`, and how to name `label`."""
    features: Record = {"image": {"_type": "Image"}}
    if classes:
        features["label"] = {"_type": "ClassLabel", "names": classes}
    names = (*features, *extra_columns, *tables.COLUMNS, "file_is_original", "embedding")
    metadata = {"huggingface": msgspec.json.encode({"info": {"features": features}})}
    return pa.schema({name: _TYPES.get(name, pa.string()) for name in names}, metadata)


def _row(
    pictures: Pictures, record: Record, extra_columns: Sequence[str], classes: list[str]
) -> Record:
    picture = pictures.plain(record)
    return tables.typed_row(record, extra_columns) | {
        "image": {"bytes": picture.data, "path": record["id"] + picture.extension},
        "label": classes.index(record["class"]) if classes else None,
        "file_is_original": picture.is_original,
    }


def _groups(rows: Iterable[Record]) -> Iterator[list[Record]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += len(row["image"]["bytes"])
        if len(group) == _GROUP_ROWS or size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
