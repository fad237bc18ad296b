"""`saltic words`."""

from pathlib import Path

import click

from saltic.cli.common import collections, options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note, say


@click.command("words")
@options.collection
@click.option("--add", metavar="WORD", multiple=True, help="Label pictures with this too.")
@click.option("--drop", metavar="WORD", multiple=True, help="Take an added word out again.")
def command(folder: Path, add: tuple[str, ...], drop: tuple[str, ...]) -> None:
    """List or change the words added to the embedding's vocabulary.

    The pictures are labelled again from their stored embeddings, which is quick.

    \b
      saltic words --add "steam locomotive" --add thatch
    """
    with collections.existing(folder) as collection, showing_progress() as progress:
        words = collection.words(add=add, drop=drop, progress=progress)
    for word in words:
        say(word)
    if not words:
        note("No word has been added. `saltic words --add WORD` adds one.")
