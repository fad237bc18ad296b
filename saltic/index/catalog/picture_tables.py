"""What corrections, corrected text, catalogue fields and sets have in common.

Each row is stored with the image that a person was looking at, and applies to whichever images are
its copies at the time of reading. So it reaches a copy that arrives later, and when a group is
split it stays with that image.
"""

from collections.abc import Collection, Iterable, Iterator

import sqlalchemy as sa

from saltic.index.catalog import changes, images
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import Query, Row, RowNumber, Transaction, select_in


def part_of(name: str, whole: sa.Table) -> sa.Column[int]:
    """A key column for the correction, edit or set that a row belongs to, and is deleted with."""
    key = sa.ForeignKey(whole.c.row, ondelete="CASCADE")
    return sa.Column(name, RowNumber, key, primary_key=True, index=True)


class PictureTable:
    """A table whose rows hold for a whole picture. The index reads them with `part`."""

    def __init__(self, table: sa.Table, part: Part) -> None:
        made_on, copy = images.table.alias("made_on"), images.table.alias("copy")
        query = sa.select(copy.c.row.label("copy_row"), table)
        query = query.join_from(table, made_on, made_on.c.row == table.c.image_row)
        self.c = query.join(copy, copy.c.copy_group == made_on.c.copy_group).subquery().c
        """The table's columns, with each row once for every image it applies to, as `copy_row`."""
        self._part = part

    def read(self, tx: Transaction, query: Query, rows: Iterable[int]) -> Iterator[Row]:
        """The rows of `query`, which selects from `c`, that apply to these images."""
        return select_in(tx, query, self.c.copy_row, rows)

    def inherited(self, tx: Transaction, query: Query, leaving: Collection[int]) -> Iterator[Row]:
        """Those that apply to the copies that remain when these images are deleted."""
        return self.read(tx, query, images.other_copies(tx, leaving))

    def log_among(self, tx: Transaction, rows: Iterable[int]) -> None:
        """Have the index read again those of these images to which any row applies."""
        found = self.read(tx, sa.select(self.c.copy_row), rows)
        changes.log(tx, self._part, (row for (row,) in found))

    def delete_whole(self, tx: Transaction, column: sa.Column[int], number: int) -> bool:
        """Delete what a `part_of` column names, with its rows. Returns whether there was one."""
        touched = sa.select(self.c.copy_row).where(self.c[column.name] == number)
        changes.log(tx, self._part, tx.scalars(touched))
        (key,) = column.foreign_keys
        return bool(tx.execute(key.column.table.delete().where(key.column == number)).rowcount)
