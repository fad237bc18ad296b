"""Alembic revisions of the catalog's schema. Alembic is loaded only when one has to run."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from saltic.lazy_imports import import_lock

if TYPE_CHECKING:
    import sqlalchemy as sa
    from alembic.config import Config

HEAD = "0015"
"""The latest revision. They are numbered, so a catalog's own tells whether it is older or newer."""

_FOLDER = Path(__file__).parent
VERSIONS = [_FOLDER / "versions"]


def config(tx: sa.Connection, tables: sa.MetaData) -> Config:
    """What Alembic's commands need in order to work inside `tx`."""
    with import_lock:
        from alembic.config import Config

    found = Config(attributes={"connection": tx, "tables": tables})
    options = {
        "script_location": str(_FOLDER),
        "path_separator": "newline",
        "version_locations": "\n".join(map(str, VERSIONS)),
    }
    for name, value in options.items():
        found.set_main_option(name, value.replace("%", "%%"))
    return found


def upgrade(tx: sa.Connection, tables: sa.MetaData) -> None:
    """Run every revision that the catalog lacks. The caller commits them, all or none."""
    with import_lock:
        from alembic import command

    command.upgrade(config(tx, tables), HEAD)
