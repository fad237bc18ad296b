"""`saltic saved`."""

from pathlib import Path

import click

from saltic.cli.common import collections, options
from saltic.cli.common.terminal import note, say_json, say_table
from saltic.records import short_id


@click.command("saved")
@options.collection
@click.option("--add", metavar="QUERY", help="Save this search.")
@click.option("--name", default="", help="A name for it.  [default: the query]")
@click.option("--new", type=int, metavar="ID", help="List the latest new matches of a search.")
@click.option("--delete", type=int, metavar="ID", help="Delete a saved search.")
@options.as_json
def command(
    folder: Path, add: str | None, name: str, new: int | None, delete: int | None, as_json: bool
) -> None:
    """List, add or delete saved searches, or show their new matches.

    \b
      saltic saved --add 'lighthouse site:example.org' --name Lighthouses
      saltic saved --new 1
    """
    options.at_most_one("--add", "--new", "--delete")
    options.only_with("--add", "--name")
    with collections.searchable(folder) as collection:
        saved = collection.saved_searches
        if add is not None:
            saved.add(add, name)
        elif delete is not None:
            saved.delete(delete)
        searches, matches = saved.list(), [] if new is None else saved.new_matches(new)
    if as_json:
        say_json({"searches": searches} if new is None else {"matches": matches})
    elif not searches:
        note("No search is saved. `saltic saved --add QUERY` saves one.")
    elif new is None:
        say_table((each.id, each.name, each.query) for each in searches)
    elif not matches:
        note("Nothing new matches.")
    else:
        say_table(
            (
                short_id(each.hit.id),
                each.found.date(),
                " ".join(s.url for s in each.hit.sightings[:1]),
            )
            for each in matches
        )
