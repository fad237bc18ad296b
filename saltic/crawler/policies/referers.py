"""The Referer that a browser would send, by Scrapy's classes for the standard's policies."""

from functools import lru_cache

from scrapy.settings import Settings
from scrapy.spidermiddlewares.referer import RefererMiddleware

from saltic.crawler.policies import sites

_POLICIES = RefererMiddleware(Settings()).policies
_BROWSERS_DEFAULT = "strict-origin-when-cross-origin"


def referer(page_url: str, url: str, policy: str = "") -> str:
    """What is sent to `url` from a page. `policy` is a standard name, or "" for the default."""
    return _to_origin(page_url, sites.origin(url), policy) if page_url.startswith("http") else ""


@lru_cache(256)  # a page's pictures mostly share an origin, and the classes parse each URL anew
def _to_origin(page_url: str, origin: str, policy: str) -> str:
    return _POLICIES[policy or _BROWSERS_DEFAULT]().referrer(page_url, f"{origin}/") or ""
