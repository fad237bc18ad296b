"""What extraction finds in a document. Every URL is absolute, percent-encoded and unfragmented."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from saltic.records import Context

Kind: TypeAlias = Literal["page", "stylesheet", "sitemap", "manifest"]


@dataclass(frozen=True, slots=True)
class Display:
    """How the elements of a page show a picture."""

    width_px: int = 0
    height_px: int = 0
    """The largest size that the markup gives it, in CSS pixels. 0 is unknown."""
    responsive: bool = False
    """The browser chooses among several files."""
    lacks_alt: bool = False
    """An `img` shows it with no alt attribute, no ARIA label, and no mark that it is decorative."""


@dataclass(frozen=True, slots=True)
class Picture:
    """One picture on one page, in all the sizes that the page offers."""

    urls: tuple[str, ...]
    """Best first; the rest are fallbacks. Each is an http, https or data URL."""
    context: Context
    access_copy: str = ""
    """One of `urls`, to go first if the best, whose size is unknown, proves over the limit."""
    referrer_policy: str = ""
    """The standard name of the policy that the markup sets for it, or "" if it sets none."""
    guessed: bool = False
    """Only a script names it, so it may not exist, and its absence is no fault of the site."""
    display: Display | None = None
    """None for a picture that no HTML names."""


@dataclass(frozen=True, slots=True)
class Link:
    """Another document that may hold pictures."""

    url: str
    kind: Kind = "page"
    embedded: bool = False
    """Part of this document (a frame, a style sheet, an instant refresh), not a step from it."""
    nofollow: bool = False
    download: bool = False
    """It seems to fetch a file, which may be a picture that another host serves."""
    guessed: bool = False
    """Only a script would follow it, so it may not exist as it is spelled."""
    around_image: bool = False
    """A thumbnail or another image is what a visitor clicks on."""


@dataclass(frozen=True, slots=True)
class Document:
    """All that one page, style sheet, sitemap, feed or IIIF manifest holds."""

    pictures: tuple[Picture, ...] = ()
    links: tuple[Link, ...] = ()
    title: str = ""
    meta_robots: frozenset[str] = frozenset()
    """What its meta tags say to every robot or to Saltic, and any TDM reservation."""
    script_shell: bool = False
    """The page is empty but for the scripts that would fill it."""
    hides_more: bool = False
    """It has a "load more" button, and only a script knows what that fetches."""
    cut_off: bool = False
    """It lacks the end tag of its outermost element."""
    refresh: str = ""
    """For a page that shows nothing and sends the browser on at once, the URL that it goes to."""
    skipped: tuple[tuple[str, str], ...] = ()
    """Each URL that it names and that is not worth fetching, with the reason."""
    referrer_policy: str = ""
    """The standard name of the policy that its meta tag sets, or "" if it has none."""
    sequel: str = ""
    """For a numbered fragment that names no next one, the URL that a script would count on to."""
    text_digest: int = 0
    """A checksum of its text, which a crawl adds."""
