"""Crawls: the form, the list, and each one live."""

from flask import Blueprint, render_template

from saltic.search.fields import quoted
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
    paging, crawl = arguments.from_query(Paging), crawling.crawl(number)
    hosts = [each.site for each in crawl.sites if each.pictures][:MAX_SITES_SEARCHED]
    asked = Asked(" OR ".join(quoted("site", host) for host in hosts), sort="newest")
    return render_template(
        "crawl.html",
        crawl=crawl,
        paging=paging,
        failed=crawling.failures(number, paging),
        work=crawling.workload(),
        of_sites=asked,
        latest=asked.select().page(asked.sort, 0, LATEST) if hosts else [],
    )
