"""Middlewares that set the headers which depend on a request's URL, anew after each redirect."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from scrapy.http import Request, Response

from saltic.crawler.engine.component import Component
from saltic.crawler.harvest.router import PAGE_KINDS
from saltic.crawler.harvest.services import BINDING, cached_directives
from saltic.crawler.harvest.visits import Queued
from saltic.crawler.policies import sites
from saltic.crawler.policies.referers import referer
from saltic.errors import PictureError
from saltic.index.catalog.frontier import Kind
from saltic.index.catalog.http_cache import CacheEntry


class RefererMiddleware(Component):
    """Sends the Referer that a browser would, by `referrer` and `referrer_policy` in `meta`.

    Scrapy's own acts on a callback's output, which a request from the frontier never is.
    """

    async def process_request(self, request: Request) -> None:
        meta = request.meta
        if sent := referer(meta["referrer"], request.url, meta.get("referrer_policy", "")):
            request.headers["Referer"] = sent
        else:
            request.headers.pop("Referer", None)


class ConditionalRequestMiddleware(Component):
    """Asks for a URL only if it has changed since the HTTP cache's entry.

    Scrapy's HttpCacheMiddleware keeps whole responses, which would store every picture twice.
    """

    async def process_request(self, request: Request) -> None:
        if queued := request.meta.get("queued"):
            kind: Kind = "picture" if queued.cached_picture else queued.task.kind
            is_wanted_whole = request.meta.get("whole")
            cached = None if is_wanted_whole else await self._cached(queued, request.url)
            request.meta["cached"] = cached
            _replace(request, "conditions", self.services.conditions(request.url, kind, cached))

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        """A 304 vouches for the body alone. If the opt-outs in the headers differ, ask for all."""
        if response.status != 304 or not (cached := request.meta.get("cached")):
            return response
        before, now = cached_directives(cached), request.meta["directives"] & BINDING
        if now < before:  # either withdrawn, or left off the 304 as many servers do
            with suppress(PictureError):
                now = await self._ask_for_directives(request)
        if now != before:
            return request.replace(meta=request.meta | {"whole": True})
        request.meta["directives"] |= before
        return response

    async def _cached(self, queued: Queued, url: str) -> CacheEntry | None:
        task = queued.task
        if queued.cached_picture:
            return queued.cached_picture
        # What scripts put on a page can change while the page itself does not.
        if task.reread or (self.services.render and task.kind in PAGE_KINDS):
            return None
        if url != task.url and task.kind != "picture":
            return await self.services.store.cached(url, task.kind)
        return queued.cached

    async def _ask_for_directives(self, request: Request) -> frozenset[str]:
        same = {name: request.meta[name] for name in ("referrer", "referrer_policy", "named_host")}
        head = await self.services.fetch(request.url, method="HEAD", **same)
        return head.directives & BINDING


class CredentialsMiddleware(Component):
    """Sends the user's secrets to the seeds' origins, and a script's headers to its URL's.

    It comes after the cookie jar, whose cookies it adds to.
    """

    async def process_request(self, request: Request) -> None:
        origin, own = request.meta.get("own_headers", ("", {}))
        headers = dict(own) if origin == sites.origin(request.url) else {}
        headers |= self.services.scope.credentials(request.url)
        if given := headers.pop("Cookie", ""):
            # A site may renew the cookie of a login, and then the newer one must be sent.
            held = (request.headers.get("Cookie") or b"").decode("latin-1")
            request.headers["Cookie"] = "; ".join(_by_name([given, held]).values())
        _replace(request, "credentials", headers)


def _replace(request: Request, purpose: str, headers: Mapping[str, str]) -> None:
    """Set headers, in place of those that were set for the same purpose before a redirect."""
    for name in request.meta.get(purpose, ()):
        request.headers.pop(name, None)
    request.meta[purpose] = tuple(headers)
    for name, value in headers.items():
        request.headers[name] = value


def _by_name(cookie_headers: Iterable[str]) -> dict[str, str]:
    pairs = (pair.strip() for header in cookie_headers for pair in header.split(";"))
    return {pair.partition("=")[0]: pair for pair in pairs if pair}
