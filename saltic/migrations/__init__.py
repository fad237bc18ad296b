"""Alembic revisions of the catalog's schema."""

HEAD = "0001"
