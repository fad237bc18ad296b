"""Editing catalogue fields, directly or from a table."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
from flask import Blueprint

from saltic import FIELD_NAMES, Edit, FieldChange
from saltic.webui import arguments
from saltic.webui.arguments import Paging, Selection
from saltic.webui.operations import Done, Undoable, operation
from saltic.webui.site import site

MAX_LISTED = 1_000

blueprint = Blueprint("edits", __name__, url_prefix="/edits")


@dataclass(frozen=True, slots=True)
class NewEdit(Selection):
    """A field that is left out stays as it is, and an empty one is cleared."""

    title: str | None = None
    description: str | None = None
    date: str | None = None
    creator: str | None = None
    rights: str | None = None
    note: str | None = None


@dataclass(frozen=True, slots=True)
class Edits:
    edits: list[Edit]


@dataclass(frozen=True, slots=True)
class TableChoices:
    apply: Annotated[bool, msgspec.Meta(description="Make the changes as well.")] = False


@dataclass(frozen=True, slots=True)
class TableOutcome:
    number: Annotated[int, msgspec.Meta(description="The edit, if one was made.")] | None
    pictures: int
    change_count: int
    changes: Annotated[list[FieldChange], msgspec.Meta(description="The first thousand.")]
    unknown_lines: list[int]


@operation(blueprint, "POST", "", status=201)
def edit(body: NewEdit) -> Undoable:
    """Set catalogue fields on pictures and their copies. Search shows them at once."""
    ids, values = body.pictures(), {name: getattr(body, name) for name in FIELD_NAMES}
    return Undoable(site.collection.fields.edit(ids, **values), len(ids))


@operation(blueprint, "GET", "")
def edits(query: Paging) -> Edits:
    """The edits that stand, the newest first."""
    return Edits(site.collection.fields.history(limit=query.limit, offset=query.offset))


@operation(blueprint, "DELETE", "/<number:number>")
def undo_edit(number: int) -> Done:
    """Take an edit back."""
    site.collection.fields.undo(number)
    return Done()


@operation(blueprint, "POST", "/table", takes_file=True)
def read_table(query: TableChoices) -> TableOutcome:
    """What the edited export in the body would change. With `apply`, that is done as one edit."""
    fields = site.collection.fields
    with arguments.uploaded("the table") as path:
        found = fields.preview(path)
    return TableOutcome(
        fields.apply(found) if query.apply else None,
        found.pictures,
        len(found.changes),
        list(found.changes[:MAX_LISTED]),
        list(found.unknown_lines),
    )
