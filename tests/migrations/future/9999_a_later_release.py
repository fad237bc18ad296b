"""A revision that no release has. It replaces the table to which most others refer."""

import sqlalchemy as sa
from alembic import op

from saltic import migrations

revision = "9999"
down_revision = max(migrations.VERSIONS[0].glob("[0-9]*.py")).name[:4]


def upgrade():
    how = "always" if op.get_bind().dialect.name == "sqlite" else "auto"
    with op.batch_alter_table("images", recreate=how) as images:
        images.add_column(sa.Column("rating", sa.Integer))
    op.execute("UPDATE images SET rating = 3")
