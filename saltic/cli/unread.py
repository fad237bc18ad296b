"""`saltic unread`."""

from pathlib import Path

import click

from saltic.cli import crawl, outcomes
from saltic.cli.common import collections, options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note


@click.command("unread")
@options.collection
@click.option(
    "--crawl", "crawl_id", type=int, metavar="ID", help="[default: the newest that has any]"
)
@click.option("--read", is_flag=True, help="Read them, and the pages that they lead to.")
@options.as_json
@options.annotators
@crawl.header
@crawl.cookie
def command(
    folder: Path,
    crawl_id: int | None,
    read: bool,
    as_json: bool,
    annotators: str | None,
    header: tuple[str, ...],
    cookie: tuple[str, ...],
) -> None:
    """List or read the links that a crawl's limits left unread.

    --read continues the crawl without its --max-pages and --depth, and follows links that look
    endless ten times as far. --annotators, --header and --cookie go with it.

    \b
      saltic unread
      saltic unread --crawl 3 --read
    """
    options.only_with("--read", "--annotators", "--header", "--cookie")
    with collections.existing(folder) as collection:
        if crawl_id is None:
            crawl_id = next((each.id for each in collection.crawls.list() if each.unread), None)
        if crawl_id is None or not collection.outcomes.count(crawl_id, state="unread"):
            note("No link was left unread.")
        elif read:
            with showing_progress() as progress:
                summary = collection.crawls.read_unread(
                    crawl_id, annotators=annotators, header=header, cookie=cookie, progress=progress
                )
            crawl.report([summary], as_json=as_json)
        else:
            outcomes.print_all(collection.outcomes.list(crawl_id, state="unread"), as_json=as_json)
