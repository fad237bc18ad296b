"""`saltic taught`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from saltic.cli.common import collections, options
from saltic.cli.common.terminal import note, say_json, say_table
from saltic.records import short_id

if TYPE_CHECKING:
    from saltic.collection.annotators import TaughtAnnotator, TaughtExample

MAX_CLASSES_SHOWN = 6


@click.command("taught")
@options.collection
@click.option("--delete", metavar="NAME", help="Delete this one, with its examples and labels.")
@click.option("--examples", metavar="NAME", help="List the examples of this one.")
@options.as_json
def command(folder: Path, delete: str | None, examples: str | None, as_json: bool) -> None:
    """List the taught annotators or their examples, or delete one.

    \b
      saltic taught
      saltic taught --examples roofs
      saltic taught --delete roofs
    """
    options.at_most_one("--delete", "--examples")
    with collections.existing(folder) as collection:
        if examples is not None:
            (say_json if as_json else _say_examples)(collection.annotators.examples(examples))
            return
        if delete is not None:
            collection.annotators.delete(delete)
            note(f"Deleted {delete}.")
        summaries = collection.annotators.taught()
    if as_json:
        say_json(summaries)
    elif summaries:
        _report(summaries)
    else:
        note("The collection has no taught annotators; `saltic train` makes one.")


def _report(summaries: Sequence["TaughtAnnotator"]) -> None:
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


def _say_examples(examples: Sequence["TaughtExample"]) -> None:
    rows = [
        (
            short_id(each.id),
            f"{each.label} (rejected)" if each.rejected else each.label,
            (each.file or "a folder") if each.from_folder else "the collection",
        )
        for each in examples
    ]
    say_table(rows, header=("id", "class", "from"))


def _brief(classes: tuple[str, ...]) -> str:
    more = len(classes) - MAX_CLASSES_SHOWN
    return ", ".join(classes[:MAX_CLASSES_SHOWN]) + (f" and {more} more" if more > 0 else "")
