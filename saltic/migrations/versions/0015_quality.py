"""How likely each annotator finds it that an image is blurry, watermarked and so on."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("annotations", sa.Column("flaws", sa.JSON(none_as_null=True)))
