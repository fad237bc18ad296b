"""`saltic copies`."""

from pathlib import Path

import click

from saltic.cli.common import collections, options
from saltic.cli.common.terminal import note, say_json, say_table
from saltic.plurals import counted
from saltic.records import short_id


@click.command("copies")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@options.collection
@click.option("--split", is_flag=True, help="Make these files a picture of their own.")
@click.option("--join", is_flag=True, help="Make one picture of these and all their copies.")
@options.as_json
def command(ids: tuple[str, ...], folder: Path, split: bool, join: bool, as_json: bool) -> None:
    """List a picture's copies, split some off, or join two pictures.

    \b
      saltic copies 3fa9c2d41b07
      saltic copies --split 8c01d7e2a4f9
      saltic copies --join 3fa9c2d41b07 8c01d7e2a4f9
    """
    options.at_most_one("--split", "--join")
    if len(ids) > 1 and not (split or join):
        raise click.UsageError("give one id to list its copies, or add --split or --join")
    with collections.existing(folder) as collection:
        groups = collection.copies
        files = groups.split(ids) if split else groups.join(ids) if join else groups.of(ids[0])
    if as_json:
        say_json({"files": files})
        return
    say_table((short_id(each.id), f"{each.width}x{each.height}", each.format) for each in files)
    note(f"This picture has {counted(len(files), 'file')}.")
