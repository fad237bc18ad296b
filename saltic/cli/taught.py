"""`saltic taught`."""

from pathlib import Path

import click

from saltic.cli.common import options
from saltic.cli.common.terminal import note, say_json, say_table

MAX_CLASSES_SHOWN = 6


@click.command("taught")
@options.collection
@click.option("--delete", metavar="NAME", help="Delete this one, with its examples and labels.")
@options.as_json
def command(folder: Path, delete: str | None, as_json: bool) -> None:
    """List the annotators that the collection was taught, or delete one.

    \b
      saltic taught
      saltic taught --delete roofs
    """
    from saltic.collection import Collection
    from saltic.jobs import teaching

    with Collection(folder, create=False) as collection:
        if delete is not None:
            teaching.delete(collection.store, delete)
            collection.index.catch_up()
            note(f"Deleted {delete}.")
        summaries = teaching.summaries(collection.store, collection.roster.embedder)
    if as_json:
        return say_json(summaries)
    if not summaries:
        return note("The collection has no taught annotators; `saltic train` makes one.")
    rows = [
        (
            each.name,
            each.method,
            sum(each.examples.values()),
            sum(each.labelled.values()),
            _brief(each.classes),
        )
        for each in summaries
    ]
    say_table(rows, header=("name", "features", "examples", "labels", "classes"))
    for each in summaries:
        if each.stale:
            note(f"{each.name} was taught on another model; run `saltic train {each.name}`")
    return None


def _brief(classes: tuple[str, ...]) -> str:
    more = len(classes) - MAX_CLASSES_SHOWN
    return ", ".join(classes[:MAX_CLASSES_SHOWN]) + (f" and {more} more" if more > 0 else "")
