"""A crawl's summary: the counts of its outcomes, site by site."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, TypeAlias

from saltic.crawler import reasons, tallies
from saltic.crawler.options import CrawlOptions
from saltic.crawler.policies import sites
from saltic.errors import InputError
from saltic.index.catalog import crawls, frontier
from saltic.index.catalog.schema import Transaction
from saltic.plurals import counted

State: TypeAlias = Literal["running", "finished", "stopped", "paused", "failed", "killed"]
"""All but the first two can be resumed. A crawl pauses by itself when the disk is nearly full."""

_OF_LINKS = (reasons.OFF_SITE, reasons.LOGOUT)


@dataclass(frozen=True, slots=True)
class SiteSummary:
    """One site's counts. Each URL that the crawl met is in exactly one, but `gone` counts files."""

    site: str
    pages: int = 0
    new: int = 0
    changed: int = 0
    unchanged: int = 0
    """Pictures that the collection held already, from this URL or another."""
    gone: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    failed: dict[str, int] = field(default_factory=dict)
    limits: dict[str, int] = field(default_factory=dict)
    """For each limit that cut the crawl short, the links that it left unread."""
    redirects_to: tuple[str, ...] = ()
    """The other sites that its seeds led to, which were crawled in its place."""
    note: str = ""
    """Why nothing was stored, or what else to try."""
    other: dict[str, int] = field(default_factory=dict)
    """The URLs that served their purpose or were not needed, such as redirects and thumbnails."""

    @property
    def pictures(self) -> int:
        return self.new + self.changed + self.unchanged

    def lines(self) -> Iterator[str]:
        """The summary in words."""
        pages, pictures = counted(self.pages, "page"), counted(self.pictures, "picture")
        news = f"{self.new:,} new, {self.changed:,} changed, {self.gone:,} gone"
        yield f"{self.site}: {pages}, {pictures} ({news})"
        for label, by_reason in (("skipped", self.skipped), ("failed", self.failed)):
            if by_reason:
                yield f"  {label}: {_listed(by_reason)}"
        for limit, links in self.limits.items():
            yield f"  cut short by {limit}: {counted(links, 'link')} not followed"
        if self.note:
            yield f"  {self.note}"


@dataclass(frozen=True, slots=True)
class CrawlSummary:
    """A crawl, with its counts over all the runs that it took."""

    id: int
    state: State
    seeds: tuple[str, ...]
    """As typed, less any password. A crawl of a URL list has the list's name instead."""
    options: CrawlOptions
    private: bool
    """It used credentials, which are not stored: resuming it needs them again."""
    started: datetime
    updated: datetime
    sites: tuple[SiteSummary, ...]
    message: str = ""
    """Why it paused or failed."""
    shortfall: str = ""
    """For a finished crawl that is not the whole of its sites: "read nothing", "cut short"..."""
    ran_s: float = 0
    """How long it has run, without the time that it spent stopped. 0 if that is not known."""

    @property
    def reached_nothing(self) -> bool:
        return not any(site.pages or site.pictures for site in self.sites)

    @property
    def status(self) -> str:
        """The state in words for a person, such as "finished, but cut short"."""
        if self.shortfall:
            return f"{self.state}, but {self.shortfall}"
        return "interrupted" if self.state == "killed" else self.state

    @property
    def unread(self) -> int:
        """How many links its limits left unread."""
        return sum(sum(site.limits.values()) for site in self.sites)

    @property
    def failed(self) -> int:
        """How many URLs failed."""
        return sum(sum(site.failed.values()) for site in self.sites)


def shortfall(sites: Sequence[SiteSummary]) -> str:
    """What keeps a finished crawl with these counts from being whole, or ""."""
    unread = [site for site in sites if not (site.pages or site.pictures)]
    if len(unread) == len(sites):
        return "read nothing"
    if unread:
        return f"read nothing of {counted(len(unread), 'site')}"
    if any(site.limits for site in sites):
        return "cut short"
    return "met notices" if any(reasons.NOTICE_PAGE in site.failed for site in sites) else ""


class Summarizer:
    """Counts up one crawl, as often as it is asked to."""

    def __init__(self, entry: crawls.Entry) -> None:
        self._crawl_id, self._rendered = entry.id, entry.options["render"]
        self._seeds = _last_seeds(entry)

    def summarize(self, tx: Transaction, *, closing: bool) -> list[SiteSummary]:
        """Notes are left out until the crawl is `closing`."""
        by_site: dict[str, Counter[str]] = defaultdict(Counter)
        for (site, name), total in crawls.tallies(tx, self._crawl_id).items():
            by_site[site][name] = total
        summaries = []
        for site, seed_urls in self._seeds.items():
            counts = +by_site[site]
            summary = SiteSummary(
                site,
                counts["read"],
                counts["new"],
                counts["changed"],
                counts["unchanged"],
                counts["gone"],
                skipped=_by_reason(counts, "skipped:"),
                failed=_by_reason(counts, "failed:"),
                limits=_by_reason(counts, "unread:"),
                redirects_to=tuple(_by_reason(counts, tallies.MOVED)),
                other=_by_reason(counts, "other:"),
            )
            if seed_urls is None:
                note = f"Nothing stored: {reasons.BAD_URL}, such as https://example.org/."
                summary = replace(summary, note=note)
            elif closing:
                keys = [frontier.key(url, "seed") for url in seed_urls if not summary.pages]
                results = frontier.results(tx, self._crawl_id, keys)
                seeds = [results[key] for key in keys if key in results]
                summary = replace(summary, note=_note(summary, counts, seeds, self._rendered))
            summaries.append(summary)
        return summaries


def site_of_mistyped(seed: str) -> str:
    """The name under which a seed that is no URL is counted."""
    return seed[: frontier.MAX_HOST_CHARS]


def _last_seeds(entry: crawls.Entry) -> dict[str, tuple[str, ...] | None]:
    """For each site, the URLs of its last seed. None for a seed that was mistyped."""
    found: dict[str, tuple[str, ...] | None] = {entry.list_name: ()} if entry.list_name else {}
    for typed in entry.seeds:
        try:
            seed = sites.parse_seed(typed)
        except InputError:
            found[site_of_mistyped(typed)] = None
        else:
            found[sites.site(seed.url)] = (seed.url, *filter(None, [seed.fallback]))
    return found


def _note(
    site: SiteSummary, counts: Counter[str], seeds: Sequence[frontier.Result], rendered: bool
) -> str:
    notes = [f"It redirects to {other}, which was crawled." for other in site.redirects_to]
    if not (site.pictures or counts[tallies.SIGHTINGS]):
        notes.append(f"Nothing stored: {_why_nothing(site, seeds)}.")
    if (shells := counts[tallies.SCRIPT_SHELLS]) and not rendered:
        notes.append(f"Without scripts {counted(shells, 'page')} showed nothing; try --render.")
    if (hiding := counts[tallies.HIDING_MORE]) and not rendered:
        notes.append(f"“Load more” needs scripts on {counted(hiding, 'page')}; try --render.")
    if withheld := counts[tallies.THUMBNAILS_ONLY]:
        notes.append(
            f"Only thumbnails were stored for {counted(withheld, 'page')} whose noindex or noai "
            "withholds the large picture; on your own site, try --ignore-robots."
        )
    return " ".join(notes)


def _why_nothing(site: SiteSummary, seeds: Sequence[frontier.Result]) -> str:
    if not site.pages and seeds and (last := seeds[-1]).reason:
        return f"{last.reason} ({last.detail})" if last.detail else last.reason
    causes = {r: n for r, n in (site.skipped | site.failed).items() if r not in _OF_LINKS}
    if causes:
        return _listed(causes)
    return f"no picture on the {counted(site.pages, 'page')} read"


def _by_reason(counts: Counter[str], prefix: str) -> dict[str, int]:
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return {name.removeprefix(prefix): n for name, n in ranked if name.startswith(prefix)}


def _listed(by_reason: dict[str, int]) -> str:
    return ", ".join(f"{reason} ({count:,})" for reason, count in by_reason.items())
