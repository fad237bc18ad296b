"""`saltic demo`."""

from contextlib import ExitStack
from pathlib import Path

import click

import saltic
from saltic.cli import crawl, serve
from saltic.cli.common import options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note

SEARCHES = {
    "a red motorbike": "your own words, for what a picture shows",
    'layout:"man left of tripod"': "any things by their place; the picture's page outlines them",
    'ocr:"harvest supper"': "words that are printed in a picture",
}


@click.command("demo")
@options.collection
@options.annotators
@serve.any_port
def command(folder: Path, annotators: str | None, port: int | None) -> None:
    """Crawl a small bundled site of photos, then serve the result.

    The first time, the site changes and is crawled again, to show what a recrawl finds.

    \b
      saltic demo
      saltic demo --annotators blobs -c saltic-demo
    """
    from saltic import demo

    # The site outlasts `serving`, which waits for Ctrl-C, so that links to sources stay alive.
    with ExitStack() as stack, serve.serving(folder, port) as collection:
        site = stack.enter_context(demo.SampleSite(collection))
        if site.is_up:
            with showing_progress() as progress:
                if not site.revised:
                    collection.crawl(site.url, annotators="none", progress=progress)
                    site.revised = True
                summary = collection.crawl(site.url, annotators=annotators, progress=progress)
            crawl.report([summary], as_json=False)
        else:
            note(f"The site is not crawled again: {site.url} is in use, perhaps by another demo.")
        _suggest([each for each in collection.crawls.list() if site.url in each.seeds])


def _suggest(crawls: list["saltic.CrawlSummary"]) -> None:
    searches = dict(SEARCHES)
    for each in crawls:
        if any(site.changed for site in each.sites):
            searches[f"crawl:{each.id} is:changed"] = (
                "what a recrawl found; also is:new and is:gone"
            )
    note("Searches to try:")
    for query, meaning in searches.items():
        note(f"  {query:30}{meaning}")
