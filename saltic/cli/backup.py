"""`saltic backup`."""

from pathlib import Path

import click

from saltic.cli.common import options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import say
from saltic.errors import CollectionError


@click.command("backup")
@click.argument("target", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@options.collection
def command(target: Path, folder: Path) -> None:
    """Copy a collection, even one in use, to a folder that is then a collection itself.

    DIR is a new folder, or an earlier backup to bring up to date. To restore, copy it back.

    \b
      saltic backup /mnt/safe/harbours -c harbours
    """
    from saltic.collection import Collection

    with Collection(folder, create=False) as collection, showing_progress() as progress:
        summary = collection.back_up(target, progress)
    say(f"Images in the backup: {summary.images:,}, of which {summary.copied:,} were copied now")
    if summary.lost:
        raise CollectionError(
            f"the backup lacks originals that are missing or damaged: {len(summary.lost):,}; "
            "`saltic check` names them"
        )
