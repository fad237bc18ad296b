"""What goes into a request and what comes out of it: the crawl's queued tasks and its items."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from typing import TypeAlias

from saltic.crawler import reasons
from saltic.crawler.harvest.page_changes import PageChange
from saltic.errors import PictureError
from saltic.imaging import limits
from saltic.index.catalog.frontier import Result, Task
from saltic.index.catalog.http_cache import CacheEntry
from saltic.index.catalog.mentions import Mention
from saltic.index.catalog.opt_outs import Source
from saltic.index.catalog.outcomes import Outcome, State
from saltic.jobs.intake_worker import StoredPicture
from saltic.records import Failure


@dataclass(frozen=True, slots=True)
class Queued:
    """A task that was taken from the frontier, with what the HTTP cache knows of its URL."""

    task: Task
    cached: CacheEntry | None = None
    cached_picture: CacheEntry | None = None
    """For a page, the entry from when its URL gave a picture instead."""


@dataclass(slots=True)
class Visit:
    """The spider's item: all that came of one task, which is stored whole or not at all."""

    task: Task
    result: Result
    previous: CacheEntry | None = None
    entry: CacheEntry | None = None
    """What the HTTP cache is to remember in place of `previous`."""
    body: bytes | None = field(default=None, repr=False)
    """A picture's bytes, until the pipeline has made `stored` of them."""
    stored: StoredPicture | None = None
    links: list[Task] = field(default_factory=list)
    """The links to follow, which the spider yields as requests."""
    refused: list[tuple[Task, str]] = field(default_factory=list)
    """The links not to follow, each with the reason."""
    mentions: list[Mention] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    """Those of the other URLs that it met, which will have no task of their own."""
    failures: list[Failure] = field(default_factory=list)
    """Those of the files that a page's scripts requested."""
    pdf_pages: Set[str] = frozenset()
    """The URLs of a PDF's pages that have pictures. What it opts out of holds for each."""
    directives: frozenset[str] | None = None
    """What a page or picture says to robots and of its use, if its response showed all of that."""
    opt_outs: dict[Source, Set[str]] = field(default_factory=dict)
    change: PageChange | None = None
    """How a document compares with `previous`, if it showed all that it has."""
    tallies: Counter[str] = field(default_factory=Counter)
    quiet: str = ""
    """If it failed, why that is no fault of the site, so that it is not listed as a failure."""
    landed: "Visit | None" = None
    """The visit of what the URL turned out to be: another page, or a picture."""

    @property
    def last(self) -> "Visit":
        return self.landed or self

    def note(self, url: str, reason: str, detail: str = "", *, skipped: bool = False) -> None:
        """Record the outcome of a URL that this visit met and had no need or no right to fetch."""
        state: State = "skipped" if skipped else "other"
        self.outcomes.append(Outcome(url, state, reason, detail, self.task.url, self.task.site))


@dataclass(frozen=True, slots=True)
class PictureBatch:
    """The spider's other item: pictures whose turn has come, for the pipeline to download."""

    pictures: Sequence[Queued]


Item: TypeAlias = Visit | PictureBatch


def result_of(error: PictureError) -> Result:
    skipped = isinstance(error, reasons.Skipped) or error.reason == limits.TOO_SMALL
    return Result("skipped" if skipped else "failed", error.reason, error.detail)
