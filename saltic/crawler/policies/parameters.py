"""Parameters that make one page look like many, such as session ids and campaign tags.

`?session=` is a login on one site and a wedding on the next, so a parameter is dropped only when
tests show that it makes no difference. Its name and value merely decide whether it is worth one.
"""

import re
from collections.abc import Collection, Iterator

from cachetools import LRUCache

from saltic.crawler.policies import sites, traps

PASSES_TO_DROP = 3
"""A reserved name is dropped from a family of URLs once this many of its pages did not need it."""

_RESERVED = re.compile(
    r"utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|phpsessid|jsessionid|aspsessionid\w*|\(S\)", re.I
)
# Java and PHP may put a session id in the path, and so does ASP.NET, whose name for it is "(S)".
_IN_PATH = re.compile(r";((?:jsessionid|phpsessid)=[^/;]*)|/\(S\((\w+)\)\)", re.I)
# A value like a token, or a name that often carries one.
_WORTH_A_TEST = re.compile(
    r"[^=]+=(?:(?=[^\d]*\d)[\w.-]{10,}|[a-z]{20,})"
    r"|(?:\w*sess\w*|\w*sid|zenid|cfid|cftoken|replytocom|_ga|_|v|ver|cb|ts|rand|nocache)=.*",
    re.I,
)
# A timestamp, or a version number under one of its usual names.
_CACHE_BUSTER = re.compile(
    r"(?:[^=]*=)?1\d{9}(?:\d{3})?|(?:_|v|ver|cb|t|ts|rand|nocache)=(?=\D*\d)[\da-f.]+", re.I
)
_REMEMBERED = 20_000


def without(url: str, names: Collection[str]) -> str:
    """The URL less the parameters with these names."""
    path, _, query = url.partition("?")
    path = _IN_PATH.sub(lambda found: "" if _name(_as_pair(found)) in names else found[0], path)
    query = "&".join(pair for pair in query.split("&") if pair and _name(pair) not in names)
    return f"{path}?{query}" if query else path


def unversioned(url: str) -> str:
    """The URL less what seems to be there only to get past caches."""
    return without(url, [_name(pair) for pair in _pairs(url) if _CACHE_BUSTER.fullmatch(pair)])


def values(url: str, names: Collection[str]) -> list[str]:
    return [pair.partition("=")[2] for pair in _pairs(url) if _name(pair) in names]


def reserved(url: str) -> list[str]:
    """The names of the URL's parameters that a platform or an analytics service has reserved."""
    return [name for name in map(_name, _pairs(url)) if _RESERVED.fullmatch(name)]


class Parameters:
    """What tests have shown of each site's parameters."""

    def __init__(self) -> None:
        self._significant: LRUCache[tuple[str, str], None] = LRUCache(_REMEMBERED)
        self._passes: LRUCache[tuple[int, str], int] = LRUCache(_REMEMBERED)
        # By the value's length too, since `sid` may also number a site's shops.
        self._session_ids: set[tuple[str, str, int]] = set()

    def canonical(self, url: str) -> str:
        """The URL less the parameters that are known to make no difference."""
        site = sites.site(url)
        idle = [_name(e) for e in _pairs(url) if (site, _name(e), len(e)) in self._session_ids]
        if names := [name for name in reserved(url) if (site, name) not in self._significant]:
            family = _family(url)
            idle += (e for e in names if self._passes.get((family, e), 0) >= PASSES_TO_DROP)
        return without(url, idle) if idle or "?" in url else url

    def untested(self, url: str) -> list[list[str]]:
        """The names in the URL that may make no difference, as they are to be tested: the reserved
        ones together, and then each of the others."""
        site, own = sites.site(url), reserved(url)
        others = (_name(e) for e in _pairs(url) if _WORTH_A_TEST.fullmatch(e))
        groups = (own, *([name] for name in others if name not in own))
        left = ([e for e in names if (site, e) not in self._significant] for names in groups)
        return [names for names in left if names]

    def note_significant(self, url: str, names: Collection[str]) -> None:
        self._significant.update(((sites.site(url), name), None) for name in names)

    def note_idle(self, url: str, names: Collection[str]) -> None:
        """The parameters made no difference to this page."""
        for key in ((_family(url), name) for name in names):
            self._passes[key] = self._passes.get(key, 0) + 1

    def note_session_id(self, url: str, name: str) -> None:
        """The parameter made no difference, and the site gives it a new value on each visit."""
        for value in values(url, [name]):
            self._session_ids.add((sites.site(url), name, len(f"{name}={value}")))


def _family(url: str) -> int:
    return traps.family(without(url, reserved(url)))


def _pairs(url: str) -> Iterator[str]:
    path, _, query = url.partition("?")
    yield from map(_as_pair, _IN_PATH.finditer(path))
    yield from filter(None, query.split("&"))


def _as_pair(in_path: re.Match[str]) -> str:
    return in_path[1] or f"(S)={in_path[2]}"


def _name(pair: str) -> str:
    return pair.partition("=")[0]
