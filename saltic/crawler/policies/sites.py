"""Seeds as people type them, and what counts as one site.

Apart from a typed seed, every URL here is already in the form that browsers give it.
"""

import base64
import re
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import unquote

import ada_url

from saltic.crawler.policies.addresses import is_local_name
from saltic.errors import InputError

MAX_HOSTNAME_CHARS = 254  # the longest name that DNS allows, with a final dot

_REMEMBERED_URLS = 256  # each middleware asks about the URLs that are under way
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))(?![^/@]*@)", re.IGNORECASE)
_HOST = re.compile(r"\[[0-9a-f:.]+\]|[\w-]+(?:\.[\w-]+)*\.?")
# Before Python 3.11.5, a possessive `?+` in place of this atomic group would leave the user in.
_USER = re.compile(r"^((?>(?:\w+:[/\\]+)?))(?:[^/?#]*|[^/?#:]*:(?!\d+[?#])[^/]*)@")


@dataclass(frozen=True, slots=True)
class Seed:
    """Where a crawl starts."""

    url: str
    fallback: str = ""
    """The same over http, if no scheme was typed."""
    authorization: str = field(default="", repr=False)
    """The header for a user and password that were typed as part of the URL."""


def parse_seed(typed: str) -> Seed:
    text = _unwrapped(typed)
    bare = not _HAS_SCHEME.match(text)
    try:
        url = ada_url.URL(f"http://{text}" if bare else text)
    except ValueError:
        url = None
    if (
        url is None
        or url.protocol not in ("http:", "https:")
        or not _HOST.fullmatch(url.hostname)
        or url.hostname in ("http", "https")
        or len(url.hostname) > MAX_HOSTNAME_CHARS
        or (bare and text.startswith(("/", ".")))
    ):
        raise InputError(f"{without_password(typed)!r} is not like https://example.org/")
    authorization = ""
    if url.username or url.password:
        pair = f"{unquote(url.username)}:{unquote(url.password)}"
        authorization = f"Basic {base64.b64encode(pair.encode()).decode()}"
    plain = f"{url.origin}{url.pathname}{url.search}"
    if bare and (url.port == "443" or not (url.port or is_local_name(url.hostname))):
        secure = ada_url.normalize_url(plain.replace("http", "https", 1))
        return Seed(secure, "" if url.port else plain, authorization)
    return Seed(plain, "", authorization)


def without_password(typed: str) -> str:
    """A password with an unescaped ? or # goes too, though no URL may have one."""
    return _USER.sub(r"\1", _unwrapped(typed))


def _unwrapped(typed: str) -> str:
    text = typed.strip().strip('<>"')
    return (text.strip("'") if text.startswith("'") else text).strip()  # a URL may end in one


@lru_cache(_REMEMBERED_URLS)
def split(url: str) -> tuple[str, str, str]:
    """The scheme, the host with its port, and the rest from the first slash on."""
    scheme, _, rest = url.partition("://")
    authority, _, target = rest.partition("/")
    return scheme, authority.rpartition("@")[2], f"/{target}"


@lru_cache(_REMEMBERED_URLS)
def host(url: str) -> str:
    """The host with its port, if that is not the usual one. A data URL has none."""
    return "" if url.startswith("data:") else split(url)[1]


def hostname(url: str) -> str:
    name = host(url)
    return name if name.endswith("]") else name.partition(":")[0]


@lru_cache(_REMEMBERED_URLS)
def origin(url: str) -> str:
    scheme, authority, _ = split(url)
    return f"{scheme}://{authority}"


def site(url: str) -> str:
    """The name of a URL's site, which is the same over http and https, with or without www."""
    return host(url).removeprefix("www.")


def on_origin(url: str, home: str) -> str:
    """The URL with the scheme and host of the origin `home`, if the two are of one site."""
    is_respelled = not url.startswith(f"{home}/") and site(url) == site(home)
    return home + split(url)[2] if is_respelled else url
