"""`saltic annotate`."""

from pathlib import Path

import click

from saltic.cli.common import options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import say, say_table


@click.command("annotate")
@options.collection
@options.annotators
@click.option("--retry", is_flag=True, help="Try again the pictures that an annotator failed on.")
def command(folder: Path, annotators: str | None, retry: bool) -> None:
    """Label the pictures that are still waiting for an annotator.

    \b
      saltic annotate
      saltic annotate --annotators blobs-1996
    """
    from saltic.collection import Collection

    with Collection(folder, create=False) as collection, showing_progress() as progress:
        summary = collection.annotate(annotators, progress, retry=retry)
    if names := sorted(summary.annotated | summary.failed):
        rows = [(name, summary.annotated[name], summary.failed[name]) for name in names]
        say_table(rows, header=("annotator", "labelled", "failed"))
    elif not summary.unavailable:
        say("Nothing was pending.")
    if summary.unavailable:  # which the job has already said
        raise click.exceptions.Exit(1)
