"""Crawls: the form, the list, and each one live."""

from flask import Blueprint, render_template

from saltic.errors import QueryError
from saltic.search.fields import quoted
from saltic.search.results import Hit
from saltic.webui import arguments
from saltic.webui.api import crawling
from saltic.webui.arguments import Asked, Paging

LATEST = 18
MAX_SITES_SEARCHED = 20

blueprint = Blueprint("crawls", __name__, url_prefix="/crawls")


@blueprint.get("")
def index() -> str:
    paging = arguments.from_query(Paging)
    crawls = crawling.crawls(paging).crawls
    return render_template("crawls.html", crawls=crawls, paging=paging, work=crawling.workload())


@blueprint.get("/<number:number>")
def show(number: int) -> str:
    paging, work = arguments.from_query(Paging), crawling.workload()
    crawl = crawling.crawl(number)
    hosts = [each.site for each in crawl.sites if each.pictures][:MAX_SITES_SEARCHED]
    asked = Asked(" OR ".join(quoted("site", host) for host in hosts), sort="newest")
    return render_template(
        "crawl.html",
        crawl=crawl,
        paging=paging,
        failed=crawling.failures(number, paging),
        work=work,
        of_sites=asked,
        latest=_latest(asked) if hosts else [],
    )


def _latest(asked: Asked) -> list[Hit]:
    try:
        return asked.select().page(asked.sort, 0, LATEST)
    except QueryError:  # a list of URLs is crawled under its file's name, which is no host
        return []
