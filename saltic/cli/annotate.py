"""`saltic annotate`."""

from pathlib import Path

import click

from saltic.cli.common import collections, options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import printing_as_notes, say, say_table


@click.command("annotate")
@options.collection
@options.annotators
@click.option("--retry", is_flag=True, help="Try again the pictures that an annotator failed on.")
@options.ray
def command(folder: Path, annotators: str | None, retry: bool, ray: str | None) -> None:
    """Label the pictures that are still waiting for an annotator.

    \b
      saltic annotate
      saltic annotate --annotators blobs-1996
      saltic annotate --ray auto
    """
    with collections.existing(folder) as collection, showing_progress() as progress:
        if ray is None:
            summary = collection.annotate(annotators, progress, retry=retry)
        else:
            with printing_as_notes():
                summary = collection.annotation.run_on_ray(ray, annotators, progress, retry=retry)
    if names := sorted(summary.annotated | summary.failed):
        rows = [(name, summary.annotated[name], summary.failed[name]) for name in names]
        say_table(rows, header=("annotator", "labelled", "failed"))
    elif not (summary.unavailable or summary.stopped):
        say("Nothing was pending.")
    if summary.unavailable:  # which the job has already said
        raise click.exceptions.Exit(1)
