"""Which of a document's links become tasks, and in what order they are taken."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from cachetools import LRUCache

from saltic.crawler import reasons
from saltic.crawler.extraction import Document, Link
from saltic.crawler.harvest.plan import Plan
from saltic.crawler.policies import sites, traps
from saltic.crawler.policies.parameters import Parameters
from saltic.crawler.policies.scope import Scope
from saltic.index.catalog.frontier import Task

SEED_RANK = 2
# Style sheets, manifests and sitemaps' pictures wait for the pages. Only then is it known which
# page they belong to, and what that page has not already said better.
LATE_RANK = 100_000_000
REVISIT_RANK = LATE_RANK + 2
LATE_REVISIT_RANK = REVISIT_RANK + 2
LATE_KINDS = ("stylesheet", "manifest")
PAGE_KINDS = ("seed", "page", "manifest")
"""The documents that count as pages."""

_RANKS_PER_DEPTH = 2 * traps.MAX_SUSPICION
_LIFTED_LENIENCY = 10  # how much further traps are followed when the user asks for unread links
_REMEMBERED_LINKS = 50_000

Precedence = tuple[bool, int, int, int, str]


def seed_task(url: str, caption: str = "") -> Task:
    site = sites.site(url)
    return Task(url, "seed", site, site, SEED_RANK, sites.origin(url), caption=caption)


def precedence(task: Task, *, refused: bool) -> Precedence:
    """Orders the links to one URL, the best first."""
    # A style sheet belongs to the page with the shortest URL, whichever page was read first.
    referrer = task.referrer if task.rank == LATE_RANK else ""
    return refused, task.rank, len(task.trail) + task.guessed, len(referrer), referrer


class Router:
    """Applies scope, limits and trap rules to links, and again when their turn comes."""

    def __init__(self, plan: Plan, scope: Scope, pages: Counter[str]) -> None:
        lifted = plan.limits_lifted
        self.traps = traps.Traps(_LIFTED_LENIENCY if lifted else 1)
        self.parameters = Parameters()
        self.pages = pages
        """For each site, the pages that have been read or are being read."""
        self._scope = scope
        self._max_pages = float("inf") if lifted else plan.options.max_pages
        self._max_depth = None if lifted else plan.options.depth
        # Most of a page's links are its site's menus, which the frontier need not hear of again.
        self._offered: LRUCache[tuple[str, str], Precedence] = LRUCache(_REMEMBERED_LINKS)
        self._parts: LRUCache[int, None] = LRUCache(_REMEMBERED_LINKS)

    def page_url(self, url: str, home: str) -> str:
        """The one spelling under which a page is crawled: on its site's origin, if it is there."""
        return self.parameters.canonical(sites.on_origin(url, home))

    def route(
        self, parent: Task, links: Iterable[Link], *, nofollow: bool = False, policy: str = ""
    ) -> tuple[list[Task], list[tuple[Task, str]]]:
        """Of the links that are new or better than before: those to follow, and those to refuse."""
        followed, refused = [], []
        for link in links:
            task = self._task(parent, link, policy)
            reason = self.out_of_bounds(task)
            if not reason and not link.embedded and (nofollow or link.nofollow):
                reason = reasons.NOFOLLOW
            order, best = precedence(task, refused=bool(reason)), self._offered.get(_name(task))
            if best is not None and best <= order:
                continue
            self._offered[_name(task)] = order
            if reason := reason or (reasons.ENDLESS if traps.is_endless(task.url) else ""):
                refused.append((task, reason))
            else:
                followed.append(task)
        return followed, refused

    def is_new_part(self, fragment: Document) -> bool:
        """Whether a list goes on. Past its end, many servers send its last part for any number."""
        key = hash(tuple(picture.urls for picture in fragment.pictures))
        is_new = key not in self._parts
        self._parts[key] = None
        return is_new

    def forget(self, task: Task) -> None:
        """Let the next link to this URL through, though it is no better than the last."""
        self._offered.pop(_name(task), None)

    def out_of_bounds(self, task: Task) -> str:
        """Why a document is no part of this crawl, or ""."""
        if task.kind == "sitemap" and self._max_depth is not None:
            return reasons.DEPTH  # it leads to every page in one step
        if task.kind != "page":
            return ""
        too_deep = self._max_depth is not None and task.depth > self._max_depth
        return self._scope.refusal(task.url, task.home) or (reasons.DEPTH if too_deep else "")

    def obstacle(self, task: Task) -> str:
        """Why a document whose turn has come is parked instead, or ""."""
        if task.kind in ("seed", "entries") or task.reread:
            return ""
        is_revisit = task.rank >= REVISIT_RANK
        # A page that an earlier crawl read may be on the host that the site has since left.
        if reason := self.out_of_bounds(replace(task, home=task.url) if is_revisit else task):
            return reason
        if task.kind in PAGE_KINDS and self.pages[task.site] >= self._max_pages:
            return reasons.MAX_PAGES
        return "" if self.traps.admits(task.site, task.trail, task.suspicion) else reasons.ENDLESS

    def _task(self, parent: Task, link: Link, policy: str) -> Task:
        is_page = link.kind == "page"
        url = self.page_url(link.url, parent.home) if is_page else link.url
        same_step = link.embedded or parent.kind == "sitemap" or not is_page
        depth = parent.depth + (not same_step)
        # A sitemap has only so many pages, and a page only so many style sheets and manifests.
        is_finite = parent.kind == "sitemap" if is_page else parent.kind in ("seed", "page")
        trail = traps.extend(() if is_finite else parent.trail, url)
        suspicion = traps.suspicion(url, trail, parent.url, parent.suspicion)
        if link.kind in LATE_KINDS:
            rank = LATE_RANK
        else:
            # Under a depth limit each level is finished first, so that depths are the shortest.
            level = 0 if self._max_depth is None else depth
            rank = SEED_RANK + level * _RANKS_PER_DEPTH + max(suspicion, 2 * suspicion - 2)
        is_fragment = is_page and link.embedded and link.guessed
        passes_on = (parent.kind in LATE_KINDS and not is_page) or (parent.fragment and is_fragment)
        return Task(
            url,
            link.kind,
            parent.site,
            parent.host,
            rank,
            parent.home,
            referrer=(passes_on and parent.referrer) or parent.url,
            referrer_policy=policy,
            depth=depth,
            suspicion=suspicion,
            trail=trail,
            download=link.download,
            guessed=link.guessed,
            fragment=is_fragment,
        )


def _name(task: Task) -> tuple[str, str]:
    return task.home, task.url
