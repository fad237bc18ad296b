"""The links between near-duplicates, and the images for which they have been looked for."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_ROW = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "family_links",
        _image("image_row"),
        _image("relative_row"),
        sa.Column("version", sa.SmallInteger(), nullable=False),
        sa.Column("agreement", sa.Float(), nullable=False),
        sa.Column("is_lesser", sa.Boolean(), nullable=False),
        sa.Column("is_follower", sa.Boolean(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_family_links_relative_row", "family_links", ["relative_row"])
    op.create_table(
        "family_searches", _image("image_row"), sa.Column("edition", _TEXT, nullable=False)
    )


def _image(name: str) -> sa.Column[int]:
    key = sa.ForeignKey("images.row", ondelete="CASCADE")
    return sa.Column(name, _ROW, key, primary_key=True, autoincrement=False)
