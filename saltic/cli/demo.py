"""`saltic demo`."""

from pathlib import Path

import click

from saltic.cli import crawl, serve
from saltic.cli.common import options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note


@click.command("demo")
@options.collection
@options.annotators
@serve.port
def command(folder: Path, annotators: str | None, port: int) -> None:
    """Crawl a small bundled site of photos, then serve the result.

    \b
      saltic demo
      saltic demo --annotators blobs -c saltic-demo
    """
    from saltic import demo

    with demo.site() as url, serve.serving(folder, port) as collection:
        with showing_progress() as progress:
            summary = collection.crawl(url, annotators=annotators, progress=progress)
        crawl.report([summary], as_json=False)
        note("Try searching for: a cat, something to drink, a space launch, label:people")
