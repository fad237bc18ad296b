"""Telling a large site from an endless one.

Counting pages cannot, since a catalogue has 50,000 that are worth reading. What marks a calendar
or a maze of facets is that its pages breed more of their own family (the same URL but for its
numbers and values) and bring no new picture. So links of that kind are doubted: they wait until
the others have been read, and are dropped once their family has been barren for long enough.
"""

import re
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from cachetools import LRUCache

from saltic.crawler.policies import sites

MAX_URL_CHARS = 2048  # the limit of the sitemap protocol
MAX_SEGMENTS = 20
MAX_REPEATS = 3
FAMILY_PATIENCE = 100  # barren pages in a row, for a family that has brought nothing yet
MAX_FAMILY_PATIENCE = 1000
PICTURES_PER_PATIENCE = 10  # a family earns one more barren page with this many pictures
SITE_PATIENCE = 2000  # the same for a whole site, in case every page is its own family
LIST_PATIENCE = 10_000  # and for the entries of a paged list: a museum has long runs unphotographed
SAFE_DEPTH = 3  # pages this near the seed are read however barren the site
MAX_DOUBT = 5
_TRAIL_LENGTH = 6
_CREDITED = 3  # a picture does credit to its page, that page's parent and its grandparent
_REMEMBERED = 20_000

Trail: TypeAlias = tuple[int, ...]
"""The families of a page's last few ancestors, and then its own."""

_NOISE = re.compile(
    r"(?:utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|_ga|replytocom|phpsessid|jsessionid|aspsessionid\w*"
    r"|oscsid|zenid|cfid|cftoken)(?:=.*)?"
    r"|(?:sid|sess(?:ion)?(?:_?id)?)=(?=.*\d)(?:(?=.*[a-z])[\w-]{8,}|[\d.]{12,})|s=[0-9a-f]{32}",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sid)=[^/;]*|/\(S\(\w+\)\)", re.IGNORECASE)
_TOKEN = re.compile(r"=(?=[a-z-]*\d)[0-9a-z-]{16,}(?:&|$)", re.IGNORECASE)
_NUMBERED = re.compile(r"[^/]*\d[^/]*")
_PAGINATED = re.compile(r"[?&/](?:page|paged|pg|p|offset|start|from)[=/-]?\d+(?:[&/.]|$)", re.I)


def without_session(url: str) -> str:
    """The URL less its session ids and campaign tags, which make one page look like many."""
    path, mark, query = url.partition("?")
    if mark:
        query = "&".join(pair for pair in query.split("&") if pair and not _NOISE.fullmatch(pair))
    return _PATH_SESSION.sub("", path) + (f"?{query}" if query else "")


@lru_cache(_REMEMBERED)
def is_endless(url: str) -> bool:
    """Whether the URL has the look of a relative link that was followed round and round."""
    segments = sites.split(url)[2].partition("?")[0].split("/")[1:]
    return (
        len(url) > MAX_URL_CHARS
        or len(segments) > MAX_SEGMENTS
        or any(segments.count(name) > MAX_REPEATS for name in segments if not name.isdigit())
    )


@lru_cache(_REMEMBERED)
def family(url: str) -> int:
    """A number shared by URLs that differ only in numbers and values. Odd for a paged list."""
    _, host, target = sites.split(url)
    path, _, query = target.partition("?")
    names = sorted(pair.partition("=")[0] for pair in query.split("&"))
    shape = _NUMBERED.sub("#", f"{path}/{'/'.join(names)}")
    return zlib.crc32(f"{host}{shape}".encode()) << 1 | bool(_PAGINATED.search(target))


def extend(trail: Trail, url: str) -> Trail:
    return (*trail, family(url))[-_TRAIL_LENGTH:]


@dataclass(slots=True)
class _Record:
    pictures: int = 0
    barren_pages: int = 0


class Traps:
    """What each family of pages, and each site, has brought so far."""

    def __init__(self) -> None:
        self._records: LRUCache[int | str, _Record] = LRUCache(_REMEMBERED)
        self._seen: LRUCache[int, None] = LRUCache(_REMEMBERED)

    def doubt(self, url: str, parent_url: str, parent_trail: Trail, parent_doubt: int) -> int:
        """0 for an ordinary link, 1 for one that may be endless, more for a filter on a list."""
        path, _, query = url.partition("?")
        parent_path, _, parent_query = parent_url.partition("?")
        filters = query.count("=")
        refines = parent_doubt > 1 or filters > parent_query.count("=")
        if filters > 1 and path == parent_path and refines:
            return min(filters, MAX_DOUBT)
        if parent_trail.count(family(url)) > 1 or _TOKEN.search(query):
            return 1
        parent = parent_trail[-1]
        return int(bool(parent_doubt) and not _is_list(parent) and not self._of(parent).pictures)

    def admits(self, site: str, trail: Trail, doubt: int, depth: int) -> bool:
        own = self._of(trail[-1])
        patience = FAMILY_PATIENCE + own.pictures // PICTURES_PER_PATIENCE
        if doubt and own.barren_pages >= min(patience, MAX_FAMILY_PATIENCE):
            return False
        if (doubt or depth > SAFE_DEPTH) and self._of(site).barren_pages >= SITE_PATIENCE:
            return any(self._of(each).pictures for each in trail[-2:])
        return True

    def note_page(self, site: str, trail: Trail, doubt: int) -> None:
        """Count a page as barren until a picture proves otherwise."""
        for each in (site, trail[-1]):
            self._of(each).barren_pages += 1
        # A paged list that still leads to new entries is a catalogue, pictures or no pictures.
        is_entry = not doubt and len(trail) > 1 and _is_list(trail[-2]) and not _is_list(trail[-1])
        if is_entry and self._of(trail[-1]).barren_pages < LIST_PATIENCE:
            for each in (site, trail[-2]):
                self._of(each).barren_pages = 0

    def note_picture(self, site: str, trail: Trail, url: str, content: object) -> None:
        """Credit a picture's pages, unless it is a known one in another folder or query."""
        mark = hash((url.partition("?")[0].rpartition("/")[2], content))
        if mark not in self._seen:
            for record in map(self._of, set(trail[-_CREDITED:])):
                record.pictures += 1
                record.barren_pages = 0
            self._of(site).barren_pages = 0
        self._seen[mark] = None

    def _of(self, name: int | str) -> _Record:
        return self._records.setdefault(name, _Record())


def _is_list(family: int) -> bool:
    return bool(family & 1)
