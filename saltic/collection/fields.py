"""`collection.fields`: the titles, descriptions, dates and so on that people give to pictures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from saltic.collection.arguments import StrPath
from saltic.curation import typed_text
from saltic.errors import InputError, NotFoundError
from saltic.importer import edited_rows, named_files, table_edits
from saltic.importer.table_edits import FieldChange, TablePreview
from saltic.index.catalog import edits, images
from saltic.index.catalog.edits import Edit
from saltic.records import FIELD_NAMES
from saltic.search.results import DEFAULT_LIMIT

if TYPE_CHECKING:
    from saltic.collection.core import Collection

__all__ = ["Edit", "FieldChange", "Fields", "TablePreview"]


class Fields:
    """Catalogue fields outrank what was harvested, which is kept. They hold for all copies."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._editing = collection, collection.index.editing

    def edit(self, ids: str | Iterable[str], **fields: str | None) -> int:
        """Set any of `FIELD_NAMES` on pictures. Returns the number that `undo` takes.

        A field that is None is left alone, and one that is empty is cleared.
        """
        values = self.checked(**fields)
        if not (whole := self._collection._whole(ids)):
            raise InputError("an edit needs at least one picture")
        with self._editing() as tx:
            return edits.add(tx, dict.fromkeys(images.required_rows(tx, whole), values))

    @staticmethod
    def checked(**fields: str | None) -> dict[str, str]:
        """The values that `edit` would store. Raises `InputError` where it would refuse them."""
        names = ", ".join(FIELD_NAMES)
        if unknown := sorted(fields.keys() - set(FIELD_NAMES)):
            raise InputError(f"there is no field {unknown[0]!r}; use {names}")
        if not (given := {name: value for name, value in fields.items() if value is not None}):
            raise InputError(f"give a value for at least one of {names}")
        if wrong := [name for name, value in given.items() if not isinstance(value, str)]:
            raise InputError(f"the {wrong[0]} must be text, not {given[wrong[0]]!r}")
        return {name: typed_text.field_value(name, value) for name, value in given.items()}

    def preview(self, table: StrPath) -> TablePreview:
        """What an edited export, or a table of file names and captions, would change.

        It may be CSV, or a spreadsheet's own file.
        """
        path = Path(table).expanduser()
        rows = edited_rows.read(path)
        with self._collection.store.catalog.reading() as tx:
            if names := {row.file for row in rows if row.file}:
                ids = named_files.ids_of(tx, names, path.parent.resolve())
                rows = [replace(row, id=ids.get(row.file, "")) for row in rows]
            return table_edits.preview(tx, rows, self._completed)

    def apply(self, preview: TablePreview) -> int | None:
        """Make a preview's changes as one edit. Returns its number, or None if there are none."""
        values: dict[str, dict[str, str]] = defaultdict(dict)
        for change in preview.changes:
            values[change.id] |= self.checked(**{change.field: change.after})
        if not values:
            return None
        with self._editing() as tx:
            rows = images.required_rows(tx, list(values))
            return edits.add(tx, dict(zip(rows, values.values(), strict=True)))

    def history(
        self, id_: str | None = None, *, limit: int = DEFAULT_LIMIT, offset: int = 0
    ) -> list[Edit]:
        """The edits that apply to one picture, or all of them, the newest first."""
        if limit < 0 or offset < 0:
            raise InputError("limit and offset cannot be negative")
        whole = self._collection._whole(id_ or ())
        with self._collection.store.catalog.reading() as tx:
            return edits.latest(tx, limit, offset, *images.required_rows(tx, whole))

    def undo(self, number: int) -> None:
        """Take an edit back. Later edits stand."""
        with self._editing() as tx:
            if not (0 < number < 2**63 and edits.undo(tx, number)):
                raise NotFoundError(f"there is no edit {number}")

    def _completed(self, id_: str) -> str:
        """The whole id that this is short for, if there is one."""
        with suppress(NotFoundError):
            return self._collection._whole(id_)[0]
        return id_
