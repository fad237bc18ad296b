"""`saltic check`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from saltic.cli.common import collections, options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import say, say_json
from saltic.errors import CollectionError
from saltic.file_sizes import file_size

if TYPE_CHECKING:
    from saltic import Report


@click.command("check")
@options.collection
@options.as_json
def command(folder: Path, as_json: bool) -> None:
    """Verify every original, and repair what is derived from it.

    It names what it cannot repair, and then exits with status 1. Other commands may run meanwhile.

    \b
      saltic check -c saltic-data
    """
    with collections.existing(folder) as collection, showing_progress() as progress:
        report = collection.check(progress)
    if as_json:
        say_json(report.to_json())
    else:
        say(f"Images checked: {report.images:,} ({file_size(report.bytes)})")
        _say_problems(report)
    if not report.ok:
        advice = "restore from a backup, or crawl or import lost originals again"
        advice = advice if report.repairing else "the collection is read-only"
        raise CollectionError(f"problems not repaired: {len(report.damaged):,}; {advice}")


def _say_problems(report: "Report") -> None:
    for (part, cause), count in Counter((p.part, p.cause) for p in report.repaired).items():
        say(f"Repaired {part}: {cause}" + (f" ({count:,} times)" if count > 1 else ""))
    for problem in report.damaged:
        subject = f"{problem.part} {problem.id}".strip()
        places = f"; found at {' '.join(problem.urls)}" if problem.urls else ""
        say(f"Damaged {subject}: {problem.cause}{places}")
    if not (report.repaired or report.damaged):
        say("Nothing is wrong.")
