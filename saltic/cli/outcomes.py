"""`saltic outcomes`."""

from collections.abc import Iterable
from pathlib import Path

import click

import saltic
from saltic.cli.common import collections, options
from saltic.cli.common.terminal import note, say, say_csv, say_json


@click.command("outcomes")
@options.collection
@click.option("--crawl", "crawl_id", type=int, metavar="ID", help="[default: the newest]")
@click.option("--imported", is_flag=True, help="List what imports met, and no crawl's URLs.")
@click.option(
    "--state",
    metavar="STATE",
    help="new, changed, unchanged, gone, read, skipped, failed, unread or other.",
)
@click.option("--reason", metavar="TEXT", help="One of the reasons in the summary.")
@click.option("--site", metavar="SITE", help="One of the sites in the summary.")
@options.as_csv
@options.as_json
def command(
    folder: Path,
    crawl_id: int | None,
    imported: bool,
    state: str | None,
    reason: str | None,
    site: str | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """List the URLs that a crawl met, each with what became of it.

    Every count in a crawl's summary is the length of one such list.

    \b
      saltic outcomes --state gone
      saltic outcomes --crawl 3 --reason 'too small'
    """
    options.at_most_one("--crawl", "--imported")
    options.at_most_one("--json", "--csv")
    with collections.existing(folder) as collection:
        if crawl_id is None and not imported:
            crawl_id = next((crawl.id for crawl in collection.crawls.list(limit=1)), None)
        listed = collection.outcomes.list(crawl_id, state=state, reason=reason, site=site)
        if as_csv:
            say_csv(saltic.Outcome, listed)
        elif not print_all(listed, as_json=as_json):
            note("There are no such outcomes.")


def print_all(listed: Iterable["saltic.Outcome"], *, as_json: bool) -> int:
    """Print outcomes, one a line. Returns how many there were."""
    count = 0
    for each in listed:
        count += 1
        if as_json:
            say_json(each)
        else:
            page = f"  on {each.page_url}" if each.page_url else ""
            say(f"{each.url}  {saltic.in_words(each)}{page}")
    return count
