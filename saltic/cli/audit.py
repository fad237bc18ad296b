"""`saltic audit`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from saltic.cli.common import collections, options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note, say, say_json
from saltic.file_sizes import file_size
from saltic.plurals import counted

if TYPE_CHECKING:
    from saltic import Audit, Finding

_SHOWN_OF_EACH_KIND = 5


@click.command("audit")
@click.argument("site")
@options.collection
@options.as_json
@options.as_csv
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the whole report to a .html, .csv or .json file.",
)
def command(site: str, folder: Path, as_json: bool, as_csv: bool, output: Path | None) -> None:
    """List what is wrong with a crawled site's pictures.

    \b
      saltic audit example.org
      saltic audit example.org -o report.html
    """
    options.at_most_one("--json", "--csv")
    with collections.existing(folder) as collection:
        with showing_progress() as progress:
            audit = collection.audit(site, progress)
        if output:
            report = collection.audit_report(audit, output.suffix[1:].lower())
            output.expanduser().write_bytes(report)
            note(f"Wrote {output}")
        if as_json:
            say_json(audit)
        elif as_csv:
            click.echo(collection.audit_report(audit, "csv"), nl=False)
        else:
            _summarize(audit, shown=0 if output else _SHOWN_OF_EACH_KIND)


def _summarize(audit: "Audit", shown: int) -> None:
    findings, pictures = counted(len(audit.findings), "finding"), counted(audit.pictures, "picture")
    say(f"{audit.site}: {findings} among {pictures} on {counted(audit.pages, 'page')}")
    for section in audit.sections():
        saved = f", about {file_size(section.bytes_saved)} to save" if section.bytes_saved else ""
        _list(f"{section.heading}: {len(section.findings):,}{saved}", section.findings, shown)
        if shown:
            say(f"  {section.advice}")
    if audit.compared_with:
        heading = f"Mended since the crawl of {audit.compared_with.date()}: {len(audit.mended):,}"
        _list(heading, audit.mended, shown)
    for line in audit.notes:
        note(line)


def _list(heading: str, findings: tuple["Finding", ...], shown: int) -> None:
    if shown:
        say()
    say(heading)
    for each in findings[:shown]:
        others = f" and {counted(len(each.pages) - 1, 'other page')}" if each.pages[1:] else ""
        say(f"  {each.url}")
        say(f"    {each.detail}")
        say(f"    on {each.page_url}{others}")
    if 0 < shown < len(findings):
        say(f"  ... and {len(findings) - shown:,} more, which -o report.html lists")
