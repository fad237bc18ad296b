"""`saltic set`."""

from pathlib import Path

import click

from saltic.cli.common import collections, options
from saltic.cli.common.terminal import note, note_pending, say_json, say_table
from saltic.plurals import counted


@click.command("set")
@click.argument("name", required=False)
@options.collection
@click.option("--add", metavar="QUERY", help="Append a query's matches, making the set if need be.")
@click.option("--remove", metavar="QUERY", help="Take a query's matches out of the set.")
@click.option("--move", metavar="ID", multiple=True, help="Move a picture. Repeatable.")
@click.option(
    "--to",
    type=click.IntRange(min=1),
    metavar="N",
    default=1,
    show_default=True,
    help="The position that --move puts pictures at.",
)
@click.option(
    "--order",
    type=click.Choice(["oldest", "latest"], case_sensitive=False),
    help="Put the whole set in order of date, with these first.",
)
@click.option("--description", metavar="TEXT", help="What the set is about.")
@click.option("--cover", metavar="ID", help="The picture that stands for the set.")
@click.option("--rename", metavar="NAME", help="Give the set another name.")
@click.option("--delete", is_flag=True, help="Delete the set, and keep its pictures.")
@options.as_json
def command(
    name: str | None,
    folder: Path,
    add: str | None,
    remove: str | None,
    move: tuple[str, ...],
    to: int,
    order: str | None,
    description: str | None,
    cover: str | None,
    rename: str | None,
    delete: bool,
    as_json: bool,
) -> None:
    """List the named sets, or make, change or delete one.

    \b
      saltic set "Harbour views" --add "label:boat site:example.org"
      saltic set "Harbour views" --description "The quays before 1970" --cover 3fa9c2d41b07
      saltic search 'set:"Harbour views"'
    """
    options.only_with("--move", "--to")
    given = (add, remove, move or None, order, description, cover, rename)
    is_changed = any(each is not None for each in given)
    if name is None and (is_changed or delete):
        raise click.UsageError("name the set first: saltic set NAME ...")
    if delete and is_changed:
        raise click.UsageError("give --delete by itself")
    with collections.searchable(folder) as collection:
        sets = collection.sets
        if name is None:
            shown = sets.list()
        elif delete:
            sets.delete(name)
            note("The set was deleted. Its pictures stay in the collection.")
            shown = []
        else:
            if add is not None:
                note(f"Added {counted(sets.add(name, collection.ids(add)), 'picture')}.")
                note_pending(collection.search(limit=0).pending)
            if remove is not None:
                note(f"Took out {counted(sets.remove(name, collection.ids(remove)), 'picture')}.")
            if order:
                ids = collection.ids(sets.get(name).query, sort="date")
                sets.move(name, ids if order == "latest" else ids[::-1])
            if move:
                sets.move(name, move, to)
            if (description, cover, rename) != (None, None, None):
                name = sets.update(name, description=description, cover=cover, new_name=rename).name
            shown = [sets.get(name)]
    if as_json:
        say_json({"sets": shown})
    elif shown:
        say_table((each.name, each.count, each.description[:80]) for each in shown)
    elif name is None:
        note("There are no sets. `saltic set NAME --add QUERY` makes one.")
