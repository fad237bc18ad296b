"""The later pages of multi-page files.

A multi-page TIFF is one image, which shows its first page. Each later page is stored as an image of
its own, so that it is annotated and found by itself. It has the sightings of its file.
"""

from collections import defaultdict
from collections.abc import Iterable

import sqlalchemy as sa

from saltic.index.catalog import images
from saltic.index.catalog.schema import RowNumber, Transaction, metadata, select_in, upsert

table = sa.Table(
    "pages",
    metadata,
    images.reference(primary_key=True),
    sa.Column(
        "file_row",
        RowNumber,
        sa.ForeignKey(images.table.c.row, ondelete="CASCADE"),
        nullable=False,
        index=True,
    ),
    sa.Column("number", sa.Integer, nullable=False),
)


def add(tx: Transaction, pages: Iterable[tuple[int, int, int]]) -> None:
    """Store each page's image row, with the row of its file and its number."""
    upsert(tx, table, [dict(zip(table.c.keys(), page, strict=True)) for page in pages])


def of_files(tx: Transaction, file_rows: Iterable[int]) -> dict[int, dict[int, int]]:
    """For each of these images that has later pages, the number of each by its row."""
    found: dict[int, dict[int, int]] = defaultdict(dict)
    for row, file_row, number in select_in(tx, table.select(), table.c.file_row, file_rows):
        found[file_row][row] = number
    return found


def with_pages(tx: Transaction, rows: Iterable[int]) -> set[int]:
    """These images and their later pages."""
    rows = set(rows)
    return rows.union(*of_files(tx, rows).values())


def files(tx: Transaction, rows: Iterable[int] | None = None) -> dict[int, int]:
    """The row of the file of each of these images that is a later page, or of every such page."""
    query = sa.select(table.c.image_row, table.c.file_row)
    found = (
        tx.execute(query).all() if rows is None else select_in(tx, query, table.c.image_row, rows)
    )
    return dict(found)
