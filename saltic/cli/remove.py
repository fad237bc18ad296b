"""`saltic remove`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from saltic.cli.common import collections, options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.removals import count_files, list_files
from saltic.cli.common.terminal import note, note_pending, require_consent, say, say_table
from saltic.plurals import counted
from saltic.records import short_id

if TYPE_CHECKING:
    from saltic import Preview, Trash


@click.command("remove", cls=options.QueryCommand)
@options.query
@options.collection
@click.option("--dry-run", is_flag=True, help="List all that would change, and stop.")
@options.yes
@click.option("--for-good", is_flag=True, help="Delete at once, rather than move to the trash.")
@click.option("--keep-copies", is_flag=True, help="Spare the copies that do not match themselves.")
@click.option("--list-blocks", is_flag=True, help="List what was removed and is kept out.")
@click.option(
    "--unblock",
    metavar="ID|URL|all",
    multiple=True,
    help="Let crawls and imports bring back a removed picture and its copies. Repeatable.",
)
def command(
    query: str,
    folder: Path,
    dry_run: bool,
    yes: bool,
    for_good: bool,
    keep_copies: bool,
    list_blocks: bool,
    unblock: tuple[str, ...],
) -> None:
    """Move pictures to the trash, and keep them from returning.

    \b
      saltic remove site:example.org --dry-run
      saltic remove id:3fa9c2d41b07 --for-good
      saltic remove --unblock 3fa9c2d41b07
    """
    if bool(query) + list_blocks + bool(unblock) > 1:
        raise click.UsageError("give only one of a query, --list-blocks and --unblock")
    with collections.existing(folder) as collection:
        trash = collection.trash
        if list_blocks:
            standing = trash.blocks()
            say_table((short_id(each.id), f"{each.since:%Y-%m-%d}", each.url) for each in standing)
            note(f"Blocked: {count_files(standing)}.")
        elif unblock:
            named = trash.blocks(unblock) if dry_run else trash.unblock(unblock)
            list_files(named)
            note(f"{'Would unblock' if dry_run else 'Unblocked'} {count_files(named)}.")
        else:
            with showing_progress() as progress:
                preview = trash.preview(query, keep_copies=keep_copies, progress=progress)
            _describe(preview, whole=dry_run or yes)
            if not preview.files:
                note("Nothing matches.")
            elif dry_run:
                note(f"Would remove {count_files(preview.files)}.")
            else:
                _remove(trash, preview, yes=yes, for_good=for_good)


def _describe(preview: "Preview", *, whole: bool) -> None:
    list_files(preview.files, whole=whole)
    if preview.spared:
        note(f"Leaving {counted(preview.spared, 'other file')} of the same pictures in place.")
    note_pending(preview.pending)


def _remove(trash: "Trash", preview: "Preview", *, yes: bool, for_good: bool) -> None:
    files = count_files(preview.files)
    if not yes:
        require_consent(f"Remove {files} {'for good' if for_good else 'to the trash'}?", "removed")
    with showing_progress() as progress:
        trash.put(preview, for_good=for_good, progress=progress)
    say(f"Removed and blocked {files}.")
    if not for_good:
        note(f"`saltic trash` can restore that for {trash.KEPT_DAYS} days, or delete it for good.")
