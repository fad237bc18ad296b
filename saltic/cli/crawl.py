"""`saltic crawl`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import saltic
from saltic.cli import schedule, serve
from saltic.cli.common import options
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note, note_stopped, printing_as_notes, say, say_json
from saltic.errors import InputError, SalticError

header = click.option(
    "--header",
    metavar="'NAME: VALUE'",
    multiple=True,
    help="Send this header to the seeds' hosts, and to no other. Repeatable.",
)
cookie = click.option(
    "--cookie", metavar="NAME=VALUE", multiple=True, help="Send this cookie likewise. Repeatable."
)


@click.command("crawl")
@click.argument("typed", metavar="URL...", nargs=-1)
@options.collection
@options.annotators
@click.option(
    "--seeds",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file of more URLs: one a line, or CSV with a url column.",
)
@click.option(
    "--max-pages",
    type=int,
    metavar="N",
    help="Read this many pages of each site.  [default: 500000]",
)
@click.option("--depth", type=int, metavar="N", help="Follow links this many steps from a seed.")
@click.option(
    "--include", metavar="GLOB", multiple=True, help="Read only pages that match. Repeatable."
)
@click.option(
    "--exclude", metavar="GLOB", multiple=True, help="Read no page that matches. Repeatable."
)
@click.option(
    "--only-host", metavar="HOST", multiple=True, help="Contact no other host. Repeatable."
)
@options.min_size
@click.option(
    "--max-size",
    type=int,
    metavar="PX",
    help="Of a picture's sizes, take the best up to this.  [default: 2560]",
)
@click.option(
    "--concurrency",
    type=int,
    metavar="N",
    help="The most requests at once to one host.  [default: 4]",
)
@click.option(
    "--delay", type=float, metavar="S", help="The least time between requests to one host."
)
@click.option(
    "--timeout", type=float, metavar="S", help="How long a host may stay silent.  [default: 30]"
)
@click.option("--max-file-mb", type=int, metavar="MB", help="Refuse larger files.  [default: 100]")
@click.option(
    "--min-free-mb", type=int, metavar="MB", help="Pause with this much disk left.  [default: 1000]"
)
@click.option("--render", is_flag=True, help="Run each page's scripts in Chromium.")
@click.option("--ignore-robots", is_flag=True, help="Set robots rules aside, on your own site.")
@header
@cookie
@schedule.every
@click.option("--serve", "serving", is_flag=True, help="Serve the collection, during and after.")
@serve.any_port
@options.ray
@options.as_json
def command(
    typed: tuple[str, ...],
    folder: Path,
    annotators: str | None,
    seeds: Path | None,
    every: str | None,
    serving: bool,
    port: int | None,
    ray: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Harvest the pictures on web sites, then annotate and index them.

    The same command continues a crawl that was interrupted, and after a finished one looks for
    what is new, changed or gone.

    \b
      saltic crawl example.org
      saltic crawl example.org/gallery/ --include '/gallery/*' --max-pages 200
      saltic crawl example.org --every 7d
    """
    if ray is None:
        saltic.preload_crawler()
    if not serving:  # The workers fill every core, so OpenBLAS's threads would only wait for one.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    urls = dict.fromkeys(typed, "")
    if seeds:
        urls |= saltic.read_seeds(seeds, lambda line, why: note(f"{seeds}, line {line}: {why}"))
    saltic.check_crawl(urls, **given)  # before a typing slip leaves an empty folder
    if every is not None:
        saltic.check_interval(every)
        if ray is not None:
            raise InputError("a schedule runs on one machine; leave out --every or --ray")
    with serve.serving(folder, port) if serving else saltic.Collection(folder) as collection:
        with showing_progress() as progress:
            if ray is None:
                crawl = collection.crawl(
                    urls, annotators=annotators, every=every, progress=progress, **given
                )
                crawls = [crawl]
            else:
                with printing_as_notes():
                    crawls = collection.crawls.run_on_ray(
                        ray, urls, annotators=annotators, progress=progress, **given
                    )
        first, *others = (site for summary in crawls for site in summary.sites)
        reached_nothing = all(summary.reached_nothing for summary in crawls)
        if others or as_json or not reached_nothing:  # else the one line below says it all
            report(crawls, as_json=as_json)
        schedule.note_scheduled(every)
        if reached_nothing:
            raise SalticError("no site could be read" if others else f"{first.site}: {first.note}")


def report(summaries: Sequence["saltic.CrawlSummary"], *, as_json: bool) -> None:
    for summary in summaries:
        if as_json:
            say_json(summary)
        else:
            for site in summary.sites:
                for line in site.lines():
                    say(line)
            if summary.state != "finished":
                note_stopped()
                continue
            note(f"Crawl {summary.id} {summary.status}. `saltic outcomes` lists every URL it met.")
            if summary.unread:
                note(f"`saltic unread --crawl {summary.id} --read` reads the links that were left.")
            if summary.failed:
                note("`saltic failures` lists what failed, and `--retry` there tries it again.")
