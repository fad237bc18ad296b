"""`saltic export`."""

import sys
from pathlib import Path
from typing import Any, get_args

import click

from saltic import PACKAGINGS, ExportSummary, Format, Per
from saltic.cli import search
from saltic.cli.common import collections, options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note, note_pending
from saltic.records import short_id

_FORMAT_OF = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".zip": "zip",
    ".tar": "webdataset",
    ".json": "coco",
    ".parquet": "parquet",
}
_OVERLAPS_SHOWN = 20


@click.command("export", cls=options.QueryCommand)
@options.query
@options.collection
@click.option(
    "--format",
    "format_",
    type=click.Choice(list(PACKAGINGS), case_sensitive=False),
    help="What to write.  [default: by the suffix of PATH]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, allow_dash=True),
    metavar="PATH",
    required=True,
    help="A file, or - for stdout. For a data set it may be a new folder.",
)
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Only the first pictures.")
@search.sort
@click.option(
    "--per",
    type=click.Choice(get_args(Per), case_sensitive=False),
    default="picture",
    show_default=True,
    help="A row for each picture, or for each page that it is on.",
)
@click.option(
    "--page-license", is_flag=True, help="Give its page's licence to a picture that states none."
)
@click.option(
    "--ignore-opt-outs",
    is_flag=True,
    help="Keep pictures whose sites refuse training in a data set.",
)
@click.option(
    "--class",
    "classes",
    metavar="NAME=QUERY",
    multiple=True,
    help="A class, and the query for its pictures. Repeatable.",
)
@click.option("--split", metavar="80/10/10", help="The shares of train, validation and test.")
@click.option("--seed", type=int, default=0, metavar="N", help="Another number, another split.")
@click.option(
    "--best-of-family", is_flag=True, help="Of a picture's crops and other edits, keep only one."
)
@click.option("--notes", is_flag=True, help="Include the private notes.")
@options.weak
@options.copies
def command(query: str, folder: Path, format_: Format | None, output: Path, **choices: Any) -> None:
    """Write every match of a query as a table, archive or data set.

    \b
      saltic export label:snow --format zip -o snow.zip
      saltic export alt:missing --per sighting -o missing-alt.csv
      saltic export 'layout:"sky above water"' --format coco -o seascapes
      saltic export --class dog=label:dog --class cat=label:cat --split 80/10/10 -o pets.parquet
    """
    options.only_with("--split", "--seed")
    chosen: Any = format_ or _FORMAT_OF.get(output.suffix.lower())
    if not chosen:
        raise click.UsageError(f"name a --format: {', '.join(PACKAGINGS)}")
    with collections.searchable(folder) as collection, showing_progress() as progress:
        export = collection.prepare_export(query.strip(), chosen, **choices)
        if output == Path("-"):
            sys.stdout.buffer.writelines(export.chunks(progress))
        else:
            export.write(output, progress)
    _report(export.summary)


def _report(summary: ExportSummary) -> None:
    note(f"Pictures exported: {summary.pictures:,}.")
    for heading, counts in (("Classes", summary.classes), ("Splits", summary.splits)):
        if counts:
            note(f"{heading}: {', '.join(f'{name} {n:,}' for name, n in counts.items())}.")
    if opted_out := summary.opted_out:
        note(f"Left out, since their sites refuse training: {opted_out:,}. See opt-out:training.")
    if summary.lesser_relatives:
        note(f"Left out for a better relative: {summary.lesser_relatives:,}.")
    if summary.unclassified:
        note(f"Left out, since they fit no class: {summary.unclassified:,}.")
    if overlaps := summary.overlaps:
        note(f"Left out, since they fit several classes: {len(overlaps):,}.")
        for each in overlaps[:_OVERLAPS_SHOWN]:
            note(f"  {short_id(each.id)}  {', '.join(each.classes)}")
        if len(overlaps) > _OVERLAPS_SHOWN:
            note("  ... Search for two classes' queries together to see the rest.")
    note_pending(summary.pending)
