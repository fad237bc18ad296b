"""`saltic status`."""

from pathlib import Path

import click

from saltic.cli.common import collections, options
from saltic.cli.common.terminal import say, say_json, say_table


@click.command("status")
@options.collection
@options.as_json
def command(folder: Path, as_json: bool) -> None:
    """Show what a collection holds, and what still awaits annotation.

    \b
      saltic status -c saltic-data
    """
    with collections.searchable(folder) as collection:
        status = collection.status()
    if as_json:
        say_json(status)
        return
    say_table(
        [
            ("Pictures", status.pictures),
            ("Images, with copies", status.images),
            ("Sightings", status.sightings),
            ("Sites", status.sites),
            ("Megabytes", round(status.bytes / 1e6)),
        ]
    )
    say()
    rows = [
        (name, each.done, each.failed, each.pending) for name, each in status.annotators.items()
    ]
    say_table(rows, header=("annotator", "labelled", "failed", "pending"))
