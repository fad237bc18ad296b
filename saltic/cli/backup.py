"""`saltic backup`."""

from pathlib import Path

import click

from saltic.cli.common import collections, options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import say
from saltic.errors import CollectionError


@click.command("backup")
@click.argument("target", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@options.collection
def command(target: Path, folder: Path) -> None:
    """Copy a collection to another folder, even while it is in use.

    DIR is a new folder, or an earlier backup to bring up to date. It is a collection itself: to
    restore, copy it to a new folder.

    \b
      saltic backup /mnt/safe/harbours -c harbours
    """
    with collections.existing(folder) as collection, showing_progress() as progress:
        summary = collection.back_up(target, progress)
    say(f"Images in the backup: {summary.images:,}, of which {summary.copied:,} were copied now")
    if summary.lost:
        raise CollectionError(
            f"the backup lacks originals that are missing or damaged: {len(summary.lost):,}; "
            "`saltic check` names them"
        )
