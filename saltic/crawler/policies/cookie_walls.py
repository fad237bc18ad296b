"""Pages that turned the crawl away before their site had given it a cookie, such as for consent.

A page may refuse with a redirect or an error status. Or it may answer 200 with a wall in its place,
which shows itself to be one when its link sets a cookie.
"""

from collections import Counter

from cachetools import LRUCache

from saltic.crawler.extraction import Document
from saltic.crawler.policies import sites

_REMEMBERED = 100_000


class CookieWalls:
    """Counts the cookies that each site has set, and notes that count when a page refuses."""

    def __init__(self) -> None:
        self._cookies: Counter[str] = Counter()
        self._refused: LRUCache[str, int] = LRUCache(_REMEMBERED)
        self._looks: LRUCache[str, int] = LRUCache(_REMEMBERED)
        self._walls: set[int] = set()

    def cookies_of(self, url: str) -> int:
        return self._cookies[sites.site(url)]

    def note_new_cookie(self, url: str, linked_from: str) -> None:
        """`linked_from` is the page whose link led to `url`, or "" if no link did."""
        self._cookies[sites.site(url)] += 1
        if linked_from in self._looks:
            self._walls.add(self._looks[linked_from])

    def note_page(self, url: str, page: Document) -> None:
        pictures = (picture.urls[0] for picture in page.pictures)
        self._looks[url] = hash((sites.site(url), page.text_digest, *pictures))
        if page.refresh == url:  # it has set a cookie, and asks to be loaded again
            self.note_refusal(url, 0)

    def note_refusal(self, url: str, cookies_then: int) -> None:
        self._refused[url] = cookies_then

    def passable(self) -> list[str]:
        """Take out the refused pages whose site has set a new cookie since, and all like a wall."""
        urls = [url for url, then in self._refused.items() if self.cookies_of(url) > then]
        for url in urls:
            del self._refused[url]
        walled = [url for url, look in self._looks.items() if look in self._walls]
        for url in walled:
            del self._looks[url]
        return urls + walled
