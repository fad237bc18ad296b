"""The plan of one run of a crawl: all that its process needs to be told."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from saltic.crawler.options import CrawlOptions
from saltic.crawler.policies import sites
from saltic.crawler.policies.sites import Seed
from saltic.crawler.policies.throttle import Timetable
from saltic.index.catalog import frontier, sightings
from saltic.index.catalog.frontier import Kind


@dataclass(frozen=True, slots=True)
class Plan:
    """One run of one crawl. It holds secrets, so it travels by pipe and is never stored."""

    folder: Path
    crawl_id: int
    started: datetime
    seeds: tuple[Seed, ...]
    """Enough of them to tell the crawl's hosts and logins. The frontier has them all."""
    options: CrawlOptions
    private: bool
    timetable: Timetable
    limits_lifted: bool = False
    """The user has asked for the links that the crawl's limits left unread."""

    def cache_key(self, url: str, kind: Kind) -> int:
        return cache_key(url, kind, private=self.private, render=self.options.render)

    def home_key(self, home: str) -> int:
        """The key under which the HTTP cache lists a site's documents."""
        return sightings.key(f"{self.private} {self.options.render} {sites.site(home)}")


def cache_key(url: str, kind: Kind, *, private: bool, render: bool) -> int:
    """The key of a URL's entry in the HTTP cache."""
    # A page shows more to a login or a browser. What it lacks without them is not gone.
    return sightings.key(f"{private} {render and kind != 'picture'} {frontier.key(url, kind)}")
