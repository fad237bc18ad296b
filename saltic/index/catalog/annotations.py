"""What annotators made of each image. A failure is a result too, so it is not tried forever."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import msgspec
import sqlalchemy as sa

from saltic.index import consensus
from saltic.index.catalog import changes, images, printed_text
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import Row, Text, Transaction, batches, insert, metadata, select_in
from saltic.records import Annotation, Flaw, Label, Region

table = sa.Table(
    "annotations",
    metadata,
    images.reference(primary_key=True),
    sa.Column("annotator", Text, primary_key=True),
    sa.Column("version", Text, nullable=False),
    sa.Column("error", Text),
    sa.Column("colors", sa.Text, nullable=False),
    sa.Column("regions", sa.JSON(none_as_null=True)),
    sa.Column("overrules", sa.Text),  # names separated by spaces
    sa.Column("flaws", sa.JSON(none_as_null=True)),
)
labels = sa.Table(
    "labels",
    metadata,
    images.reference(primary_key=True),
    sa.Column("annotator", Text, primary_key=True),
    sa.Column("name", Text, primary_key=True),
    # Tells apart the labels of one name, as for two dogs. It counts from 0.
    sa.Column("instance", sa.Integer, primary_key=True, server_default="0"),
    sa.Column("confidence", sa.Double, nullable=False),
    sa.Column("area", sa.Double),
    sa.Column("x", sa.Double),
    sa.Column("y", sa.Double),
    sqlite_with_rowid=False,
)
_LABEL_FIELDS = ("name", "confidence", "annotator", "area", "x", "y")


def lacking(annotator: str, version: str) -> sa.ColumnElement[bool]:
    """The condition that an image has no result from this version: all that "pending" means."""
    return ~sa.exists().where(
        table.c.image_row == images.table.c.row,
        table.c.annotator == annotator,
        table.c.version == version,
    )


def pending(
    tx: Transaction, annotator: str, version: str, after_row: int, limit: int
) -> dict[int, str]:
    """The id by row of the next images that await this version of the annotator."""
    row = images.table.c.row
    query = sa.select(row, images.table.c.id).where(row > after_row, lacking(annotator, version))
    return dict(tx.execute(query.order_by(row).limit(limit)).all())


def pending_among(tx: Transaction, annotator: str, version: str, rows: Iterable[int]) -> set[int]:
    query = sa.select(images.table.c.row).where(lacking(annotator, version))
    return {row for (row,) in select_in(tx, query, images.table.c.row, rows)}


def count_pending(tx: Transaction, annotator: str, version: str, after_row: int = 0) -> int:
    query = sa.select(sa.func.count()).where(images.table.c.row > after_row)
    return tx.scalar(query.where(lacking(annotator, version))) or 0


def save(
    tx: Transaction, annotator: str, version: str, results: Mapping[int, Annotation | str]
) -> None:
    """Replace the annotator's results for these images. A string says why it failed."""
    rows = sorted(images.existing(tx, results))
    make_pending(tx, annotator, rows)
    result_rows, label_rows = [], []
    for row in rows:
        result = results[row]
        found, error = (Annotation(), result) if isinstance(result, str) else (result, None)
        result_rows.append(
            {
                "image_row": row,
                "annotator": annotator,
                "version": version,
                "error": error,
                "colors": " ".join(found.colors),
                "regions": found.regions or None,
                "overrules": " ".join(found.overrules) or None,
                "flaws": dict(found.flaws) or None,
            }
        )
        instances: Counter[str] = Counter()
        for label in found.labels:
            key = {"image_row": row, "annotator": annotator, "instance": instances[label.name]}
            label_rows.append({name: getattr(label, name) for name in _LABEL_FIELDS} | key)
            instances[label.name] += 1
    insert(tx, table, result_rows)
    insert(tx, labels, label_rows)
    read = {row: each.text for row in rows if isinstance(each := results[row], Annotation)}
    printed_text.add(tx, annotator, read)


def make_pending(tx: Transaction, annotator: str, rows: Collection[int]) -> None:
    """Delete the annotator's results for these images."""
    for batch in batches(rows):
        for each in (table, labels):
            own = each.c.annotator == annotator
            tx.execute(each.delete().where(own, each.c.image_row.in_(batch)))
    printed_text.delete(tx, annotator, rows)
    changes.log(tx, Part.LABELS, rows)


def forget(tx: Transaction, annotator: str) -> None:
    """Delete every result of an annotator."""
    rows = tx.scalars(sa.select(table.c.image_row).where(table.c.annotator == annotator)).all()
    for each in (table, labels):
        tx.execute(each.delete().where(each.c.annotator == annotator))
    printed_text.delete(tx, annotator, rows)
    changes.log(tx, Part.LABELS, rows)


def forget_failures(tx: Transaction) -> None:
    failed = table.delete().where(table.c.error.is_not(None))
    changes.log(tx, Part.LABELS, tx.scalars(failed.returning(table.c.image_row)))


def labels_of(tx: Transaction, rows: Collection[int]) -> dict[int, list[Label]]:
    """The labels that annotators agree to give each image, before any correction."""
    found: dict[int, list[Label]] = defaultdict(list)
    query = sa.select(*labels.c["image_row", *_LABEL_FIELDS])
    for row, *values in select_in(tx, query, labels.c.image_row, rows):
        found[row].append(Label(*values))
    for row, overruled in _overruled(tx, rows):
        found[row] = consensus.agreed_labels(found[row], overruled)
    return found


def regions_of(tx: Transaction, rows: Collection[int]) -> dict[int, list[Region]]:
    """The regions that annotators agree to give each image, before any correction."""
    found: dict[int, list[Region]] = defaultdict(list)
    query = sa.select(*table.c["image_row", "regions"]).order_by(table.c.annotator)
    for row, regions in select_in(tx, query, table.c.image_row, rows):
        found[row] += msgspec.convert(regions or [], list[Region])
    for row, overruled in _overruled(tx, rows):
        found[row] = consensus.agreed_regions(found[row], overruled)
    return found


def flaws_of(tx: Transaction, rows: Iterable[int]) -> dict[int, dict[Flaw, float]]:
    """The probability that annotators together give to each flaw, before any correction."""
    found: dict[int, dict[Flaw, float]] = defaultdict(dict)
    query = sa.select(*table.c["image_row", "flaws"]).where(table.c.flaws.is_not(None))
    for row, flaws in select_in(tx, query, table.c.image_row, rows):
        found[row] = consensus.agreed_flaws([found[row], flaws])
    return found


def _overruled(tx: Transaction, rows: Iterable[int]) -> Iterator[tuple[int, list[str]]]:
    query = sa.select(*table.c["image_row", "overrules"]).where(table.c.overrules.is_not(None))
    return ((row, names.split()) for row, names in select_in(tx, query, table.c.image_row, rows))


def outcomes(tx: Transaction, rows: Iterable[int]) -> Iterator[Row]:
    """Each result's image row, annotator, version, error and space-separated colours."""
    query = sa.select(*table.c["image_row", "annotator", "version", "error", "colors"])
    return select_in(tx, query, table.c.image_row, rows)
