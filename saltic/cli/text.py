"""`saltic text`."""

from pathlib import Path

import click

from saltic.cli.common import collections, options
from saltic.cli.common.terminal import note, say


@click.command("text")
@click.argument("id_", metavar="ID")
@options.collection
@click.option("--set", "lines", metavar="LINE", multiple=True, help="Replace all of its text.")
@click.option("--reset", is_flag=True, help="Go back to the text that was read.")
def command(id_: str, folder: Path, lines: tuple[str, ...], reset: bool) -> None:
    """Print or correct the text that is printed in a picture.

    \b
      saltic text 3fa85f64
      saltic text 3fa85f64 --set "Harvest Fair" --set "12 May 1962"
    """
    options.at_most_one("--set", "--reset")
    with collections.existing(folder) as collection:
        if lines or reset:
            collection.correct_text(id_, None if reset else "\n".join(lines))
        text = collection.details(id_).hit.text
    for line in text:
        say(line.text)
    if not text:
        note("No text has been read in this picture.")
