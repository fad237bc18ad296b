"""`saltic search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from saltic import DEFAULT_LIMIT, MAX_LIMIT, SORTS
from saltic.cli.common import collections, options
from saltic.cli.common.terminal import note, note_pending, say_json, say_table
from saltic.plurals import counted
from saltic.records import short_id

if TYPE_CHECKING:
    from saltic import Hit, Results

_LABELS_SHOWN = 4

sort = click.option(
    "--sort",
    type=click.Choice(SORTS, case_sensitive=False),
    default="relevance",
    show_default=True,
    help="Highest first. date is the picture's own, newest is when first seen, size is in pixels.",
)


@click.command("search", cls=options.QueryCommand)
@options.query
@options.collection
@click.option(
    "--limit",
    type=click.IntRange(0, MAX_LIMIT),
    metavar="N",
    default=DEFAULT_LIMIT,
    show_default=True,
    help="Print this many results.",
)
@click.option(
    "--offset", type=click.IntRange(min=0), metavar="N", default=0, help="Skip this many results."
)
@sort
@options.weak
@options.copies
@click.option(
    "--image",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Find pictures that resemble this one.",
)
@options.as_json
def command(query: str, folder: Path, as_json: bool, **choices: Any) -> None:
    """Search by what pictures show, by their text, and by filters.

    With no QUERY, every picture matches. In a shell, put one that has > or " in single quotes.

    \b
      saltic search boats at dusk
      saltic search 'cat -dog site:example.org width:>1000' --json
      saltic search --image photo.jpg
    """
    with collections.searchable(folder) as collection:
        results = collection.search(query, **choices)
    if as_json:
        say_json(results.to_json())
    else:
        say_table(map(_row, results))
        _report(results)


def _row(hit: "Hit") -> tuple[object, ...]:
    names = list(dict.fromkeys(label.name for label in hit.labels))[:_LABELS_SHOWN]
    return (
        short_id(hit.id),
        f"{hit.score:.2f}{' weak' if hit.weak else ''}",
        f"{hit.image.width}x{hit.image.height}",
        ", ".join(names),
        hit.sightings[0].url if hit.sightings else "",
    )


def _report(results: "Results") -> None:
    if results.reading:
        note(f"Read as: {results.reading.meaning}")
        note(f"To take it literally: {results.reading.literal}")
    matches = counted(results.total, "confident match", "confident matches")
    note(f"About {matches}." if results.estimated else f"{matches}.")
    if results.did_you_mean:
        note(f"Did you mean: {results.did_you_mean}")
    note_pending(results.pending)
    for notice in results.notices:
        note(notice)
