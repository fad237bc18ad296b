"""Choosing each request's proxy from the environment."""

from urllib.request import getproxies

from scrapy.downloadermiddlewares import httpproxy


class HttpProxyMiddleware(httpproxy.HttpProxyMiddleware):
    """Scrapy's, with `all_proxy` for a scheme that has no variable of its own, as in curl."""

    def __init__(self, auth_encoding: str | None) -> None:
        super().__init__(auth_encoding)
        if "all" in self.proxies:
            for scheme in ("http", "https"):
                self.proxies.setdefault(scheme, self._get_proxy(getproxies()["all"], "http"))
