"""Choosing each request's proxy from the environment."""

from urllib.request import getproxies

from scrapy.downloadermiddlewares import httpproxy
from scrapy.http import Request


class HttpProxyMiddleware(httpproxy.HttpProxyMiddleware):
    """Scrapy's, with `all_proxy` for a scheme that has no variable of its own, as in curl."""

    def __init__(self, auth_encoding: str | None) -> None:
        super().__init__(auth_encoding)
        if "all" in self.proxies:
            for scheme in ("http", "https"):
                self.proxies.setdefault(scheme, self._get_proxy(getproxies()["all"], "http"))

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        request.meta.pop("proxy", None)  # or a redirect to a host in `no_proxy` would keep it
        super().process_request(request)
