"""`saltic reindex`."""

from pathlib import Path

import click

from saltic.cli.common import collections, options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import say


@click.command("reindex")
@options.collection
def command(folder: Path) -> None:
    """Rebuild the search index from the catalog. Searches go on meanwhile.

    \b
      saltic reindex -c saltic-data
    """
    with collections.existing(folder) as collection, showing_progress() as progress:
        collection.reindex(progress)
        images = collection.status().images
    say(f"Images indexed: {images:,}")
