"""Images that were removed, and that no crawl or import may bring back."""

from collections.abc import Iterable

import sqlalchemy as sa

from saltic.index.catalog.schema import Moment, Transaction, metadata, select_in

table = sa.Table(
    "blocks",
    metadata,
    sa.Column("id", sa.String(64), primary_key=True),
    sa.Column("since", Moment, nullable=False),
)


def among(tx: Transaction, ids: Iterable[str]) -> set[str]:
    """Those of `ids` that are blocked."""
    return {id_ for (id_,) in select_in(tx, sa.select(table.c.id), table.c.id, ids)}
