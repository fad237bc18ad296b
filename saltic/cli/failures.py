"""`saltic failures`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from saltic.cli import crawl
from saltic.cli.common import collections, options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note, say, say_csv, say_json
from saltic.errors import InputError
from saltic.records import Failure

if TYPE_CHECKING:
    from saltic import Retries


@click.command("failures")
@options.collection
@click.option("--crawl", "crawl_id", type=int, metavar="ID", help="Only this crawl's.")
@options.as_csv
@options.as_json
@click.option("--retry", is_flag=True, help="Fetch again what failed in crawls, and nothing else.")
@options.annotators
@crawl.header
@crawl.cookie
def command(
    folder: Path,
    crawl_id: int | None,
    as_csv: bool,
    as_json: bool,
    retry: bool,
    annotators: str | None,
    header: tuple[str, ...],
    cookie: tuple[str, ...],
) -> None:
    """List or retry the pictures, pages and files that failed.

    Each is listed with its reason, and with the page that refers to it. --annotators, --header and
    --cookie go with --retry.

    \b
      saltic failures --csv > broken.csv
      saltic failures --retry
    """
    options.at_most_one("--json", "--csv")
    options.at_most_one("--retry", "--csv")
    options.only_with("--retry", "--annotators", "--header", "--cookie")
    with collections.existing(folder) as collection:
        if retry:
            with showing_progress() as progress:
                retries = collection.crawls.retry(
                    crawl_id, annotators=annotators, header=header, cookie=cookie, progress=progress
                )
            _report(retries, as_json=as_json)
        elif as_csv:
            say_csv(Failure, collection.crawls.failures(crawl_id))
        else:
            for failure in collection.crawls.failures(crawl_id):
                if as_json:
                    say_json(failure)
                else:
                    say(_line(failure))
            if not collection.crawls.count_failures(crawl_id):
                note("Nothing has failed.")


def _line(failure: Failure) -> str:
    detail = f" ({failure.detail})" if failure.detail else ""
    page = f"  on {failure.page_url}" if failure.page_url else ""
    return f"{failure.url}  {failure.reason}{detail}{page}"


def _report(retries: "Retries", *, as_json: bool) -> None:
    crawl.report(retries.crawls, as_json=as_json)
    for reason in retries.refused:
        note(f"Not retried: {reason}")
    if not retries.crawls and retries.refused:
        raise InputError("no crawl could be retried")
    if not retries.crawls:
        note("No crawl has failures. To retry files and archives, import them again.")
