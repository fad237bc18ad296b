"""`saltic trash`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from saltic.cli.common import collections, options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.removals import count_files, list_files
from saltic.cli.common.terminal import note, require_consent, say, say_json, say_table
from saltic.records import short_id

if TYPE_CHECKING:
    from saltic import TrashedFile


@click.command("trash")
@options.collection
@click.option(
    "--restore",
    metavar="ID|URL|all",
    multiple=True,
    help="Put a picture back, with the copies that were removed with it. Repeatable.",
)
@click.option(
    "--delete", metavar="ID|URL", multiple=True, help="Delete a picture for good. Repeatable."
)
@click.option("--empty", is_flag=True, help="Delete everything in the trash for good.")
@options.yes
@options.as_json
def command(
    folder: Path,
    restore: tuple[str, ...],
    delete: tuple[str, ...],
    empty: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """List removed pictures, restore them, or delete them for good.

    \b
      saltic trash
      saltic trash --restore 3fa9c2d41b07
      saltic trash --empty
    """
    options.at_most_one("--restore", "--delete", "--empty")
    with collections.existing(folder) as collection:
        trash, outcome = collection.trash, ""
        files = trash.files(restore or delete or "all")
        ids = [each.id for each in files]
        if restore:
            with showing_progress() as progress:
                files = trash.restore(ids, progress)
            outcome = f"Restored {count_files(files)}."
        elif delete or empty:
            if files and not yes and sys.stdin.isatty():  # a script has said so twice already
                list_files(files, whole=False)
                require_consent(f"Delete {count_files(files)} for good?", "deleted")
            with showing_progress() as progress:
                files = trash.delete(ids, progress)
            outcome = f"Deleted {count_files(files)} for good. The blocks stay."
    if as_json:
        say_json({"files": files})
    elif outcome:
        say(outcome)
    else:
        say_table(map(_line, files))
        note(f"In the trash: {count_files(files)}.")


def _line(file: "TrashedFile") -> tuple[str, ...]:
    kind = "" if file.id == file.picture else "copy"
    return short_id(file.id), kind, f"until {file.expires:%Y-%m-%d}", file.url
