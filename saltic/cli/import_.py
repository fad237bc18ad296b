"""`saltic import`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from saltic.cli import schedule
from saltic.cli.common import options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note, say, say_json
from saltic.errors import InputError

if TYPE_CHECKING:
    from saltic import ImportSummary


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.collection
@options.annotators
@options.min_size
@click.option(
    "--private/--public",
    default=None,
    help="Whether `serve --public` hides the archives.  [default: if they show a login]",
)
@schedule.every
@options.as_json
def command(
    paths: tuple[str, ...],
    folder: Path,
    annotators: str | None,
    min_size: int,
    private: bool | None,
    every: str | None,
    as_json: bool,
) -> None:
    """Import pictures, PDFs, folders, ZIPs, web archives and URL lists.

    Archives are WARC, ARC or WACZ. A list has one URL a line, or is a CSV, .xlsx or Parquet file
    with a url column and perhaps a caption column. Run the same command again to resume, or to
    pick up changes. A ZIP from `saltic export` brings its sources, corrections, fields and sets.

    \b
      saltic import ~/Pictures/scans crawl-2019.warc.gz
      saltic import urls.csv --annotators none
    """
    from saltic import Collection, check_interval, check_paths

    check_paths(paths)  # so that a typing slip starts no collection
    if every is not None:
        check_interval(every)
    with Collection(folder) as collection, showing_progress() as progress:
        summary = collection.import_(
            paths,
            annotators=annotators,
            min_size=min_size,
            private=private,
            every=every,
            progress=progress,
        )
    if as_json:
        say_json(summary)
    else:
        _report(summary, folder)
    schedule.note_scheduled(every)
    read = summary.new + summary.known + summary.unchanged_files + summary.pages
    if summary.failed and not read and not summary.skipped:
        raise InputError("nothing could be imported; `saltic failures` lists the causes")


def _report(summary: "ImportSummary", folder: Path) -> None:
    counts = {
        "New pictures": summary.new,
        "Already in the collection": summary.known,
        "Unchanged files": summary.unchanged_files,
        "Moved files": summary.moved_files,
        "Deleted files, now is:gone": summary.gone_files,
        "Archived pages": summary.pages,
        **{f"Skipped, {reason}": count for reason, count in summary.skipped.items()},
        **{f"Failed, {reason}": count for reason, count in summary.failed.items()},
    }
    for position, (label, count) in enumerate(counts.items()):
        if count or not position:
            say(f"{label}: {count:,}")
    for each in summary.conflicts:
        say(f"Conflict in {each.subject}, {each.field}: kept {each.kept!r}, not {each.offered!r}")
    for table in summary.caption_tables:
        command = shlex.join(["saltic", "edit", "--from", table, "-c", str(folder)])
        say(f"{Path(table).name} has captions. To see and use them: {command}")
    for url, why in summary.private_archives.items():
        note(f"{url} is private: {why}. If anyone may see it, import it again with --public.")
    for failure in summary.first_failures:
        note(": ".join(filter(None, (failure.url, failure.reason, failure.detail))))
    if sum(summary.failed.values()) > len(summary.first_failures):
        note("`saltic failures` lists every failure.")
