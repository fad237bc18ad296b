"""`saltic edit`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from saltic.cli.common import collections, options
from saltic.cli.common.terminal import note, require_consent, say, say_json, say_table
from saltic.errors import InputError
from saltic.plurals import counted
from saltic.records import short_id

if TYPE_CHECKING:
    from saltic import Collection, TablePreview

_SHOWN_BEFORE_ASKING = 30
_SHOWN_CHARACTERS = 60


@click.command("edit", cls=options.QueryCommand)
@click.argument("query", nargs=-1)
@options.collection
@click.option("--title", metavar="TEXT", help="What the picture is called.")
@click.option("--description", metavar="TEXT", help="What it shows.")
@click.option("--date", metavar="DATE", help='Such as 1923-03-12, "about 1923" or 1960s.')
@click.option("--creator", metavar="TEXT", help="Who made it.")
@click.option("--rights", metavar="TEXT", help='Its copyright or licence, such as "CC BY 4.0".')
@click.option("--note", metavar="TEXT", help="A private note, which the public never sees.")
@click.option(
    "--from",
    "table",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Read the fields from an edited CSV export, or a table of file names and captions.",
)
@click.option("--history", is_flag=True, help="List the latest edits.")
@click.option("--undo", type=int, metavar="NUMBER", help="Take an edit back.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@options.yes
@options.as_json
def command(
    query: tuple[str, ...],
    folder: Path,
    table: Path | None,
    history: bool,
    undo: int | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    **fields: str | None,
) -> None:
    """Give titles, dates and other catalogue fields to pictures.

    An empty value clears a field, and the query "" matches every picture.

    \b
      saltic edit id:3fa9c2d41b07 --title "Regatta poster" --date "about 1923"
      saltic edit 'set:"Harbour views"' --rights "CC BY 4.0" --yes
      saltic edit --from edited.csv
    """
    has_fields = any(value is not None for value in fields.values())
    if bool(query) != has_fields or has_fields + bool(table) + history + (undo is not None) != 1:
        raise click.UsageError(
            "give a query and a field such as --title, or else one of --from, --history and --undo"
        )
    if dry_run and undo is not None:
        raise click.UsageError("--undo has no --dry-run; --history shows what an edit set")
    editor = _Editor(dry_run=dry_run, yes=yes, as_json=as_json)
    with collections.searchable(folder) as collection:
        if history:
            _list_edits(collection, as_json)
        elif undo is not None:
            collection.fields.undo(undo)
            note(f"Edit {undo} was taken back.")
        elif table:
            editor.read_table(collection, table)
        else:
            editor.edit_matches(collection, " ".join(map(str.strip, query)), fields)


def _list_edits(collection: "Collection", as_json: bool) -> None:
    edits = collection.fields.history()
    if as_json:
        say_json({"edits": edits})
    elif not edits:
        note("Nothing has been edited.")
    else:
        say_table(
            (
                e.number,
                f"{e.made:%Y-%m-%d %H:%M}",
                counted(e.pictures, "picture"),
                " ".join(e.fields),
            )
            for e in edits
        )


class _Editor:
    """Shows an edit, asks whether to make it, and reports it."""

    def __init__(self, *, dry_run: bool, yes: bool, as_json: bool) -> None:
        self._dry_run, self._yes, self._as_json = dry_run, yes, as_json

    def edit_matches(
        self, collection: "Collection", query: str, fields: dict[str, str | None]
    ) -> None:
        names = ", ".join(collection.fields.checked(**fields))
        if not (ids := collection.ids(query)):
            raise InputError("no picture matches, so nothing was edited")
        question = f"Set the {names} of {counted(len(ids), 'picture')}?"
        agreed = self._agrees(question if len(ids) > 1 else "")
        self._report(collection.fields.edit(ids, **fields) if agreed else None, len(ids))

    def read_table(self, collection: "Collection", table: Path) -> None:
        preview = collection.fields.preview(table)
        if not self._as_json:
            self._list_changes(preview)
        if unknown := preview.unknown_lines:
            lines = ", ".join(map(str, unknown[:10])) + ", ..." * (len(unknown) > 10)
            note(f"Left out {counted(len(unknown), 'line')} with no picture or several: {lines}")
        question = f"Make {counted(len(preview.changes), 'change')}?"
        number = (
            collection.fields.apply(preview) if preview.changes and self._agrees(question) else None
        )
        self._report(number, preview.pictures, changes=preview.changes, unknown_lines=unknown)

    def _list_changes(self, preview: "TablePreview") -> None:
        shown = preview.changes if self._dry_run else preview.changes[:_SHOWN_BEFORE_ASKING]
        say_table((short_id(e.id), e.field, _brief(e.before), "->", _brief(e.after)) for e in shown)
        if len(shown) < len(preview.changes):
            note(f"... and {len(preview.changes) - len(shown):,} more, which --dry-run lists.")

    def _agrees(self, question: str) -> bool:
        if question and not (self._yes or self._dry_run):
            require_consent(question, "edited")
        return not self._dry_run

    def _report(self, number: int | None, pictures: int, **more: object) -> None:
        if self._as_json:
            say_json({"number": number, "pictures": pictures, **more})
        elif number is None:
            say(
                f"This would edit {counted(pictures, 'picture')}."
                if pictures
                else "Nothing differs."
            )
        else:
            say(f"Edited {counted(pictures, 'picture')}. To undo: saltic edit --undo {number}")


def _brief(value: str) -> str:
    cut = "..." * (len(value) > _SHOWN_CHARACTERS)
    return f'"{value[:_SHOWN_CHARACTERS]}{cut}"' if value else "(none)"
