"""Drafts the revision that takes a catalog from the last one to today's tables.

python -m tests.migrations.draft "Add a rating to each image"
"""

import re
import subprocess
import sys
from pathlib import Path

import sqlalchemy as sa
from alembic import command

from saltic import migrations
from saltic.index.catalog import schema

# A revision must not change when the package does, so it names only SQLAlchemy's own types.
PLAIN_TYPES = {
    schema.Text: 'sa.Text().with_variant(sa.Text(collation="C"), "postgresql")',
    schema.Moment: "sa.DateTime()",
}
ROW_NUMBER = "sa.BigInteger().with_variant(sa.Integer(), 'sqlite')"


def render_item(kind, item, _context):
    return kind == "type" and PLAIN_TYPES.get(type(item), False)


def draft(message):
    number = f"{len(list(migrations.VERSIONS[0].glob('[0-9]*.py'))) + 1:04}"
    with sa.create_engine("sqlite://").begin() as tx:
        config = migrations.config(tx, schema.all_tables())
        config.attributes["drafting"] = {"render_item": render_item}
        command.upgrade(config, "head")
        path = Path(command.revision(config, message, autogenerate=True, rev_id=number).path)
    text = re.sub(r" *# ###.*", "", path.read_text())
    for name, plain in (("TEXT", PLAIN_TYPES[schema.Text]), ("ROW", ROW_NUMBER)):
        if plain in text:
            text = text.replace(plain, name).replace("\n\n\ndef ", f"\n{name} = {plain}\n\n\ndef ")
    path.write_text(text)
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", path], check=True)
    print(f"Read it through, and set HEAD to {number!r} in {migrations.__file__}")


if __name__ == "__main__":
    draft(sys.argv[1])
