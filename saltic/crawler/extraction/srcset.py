"""The `srcset` attribute, parsed as the HTML standard says. A URL may contain commas."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_URL = re.compile(r"[^ \t\n\f\r,][^ \t\n\f\r]*")
_DESCRIPTORS = re.compile(r"(?:[^,(]++|\([^)]*+\)?)*+")
_DESCRIPTOR = re.compile(r"[^ \t\n\f\r]+")
_PIXELS = re.compile(r"0*[1-9][0-9]{0,8}[wh]")
_DENSITY = re.compile(r"-?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?x")


class Source(NamedTuple):
    url: str
    width_px: int | None = None
    density: float = 1.0


def parse_srcset(srcset: str) -> Iterator[Source]:
    """Yield the valid candidates in order, with their URLs as written."""
    position = 0
    while url := _URL.search(srcset, position):
        position = url.end()
        if url[0].endswith(","):
            yield Source(url[0].rstrip(","))
        elif descriptors := _DESCRIPTORS.match(srcset, position):
            position = descriptors.end()
            if source := _described(url[0], _DESCRIPTOR.findall(descriptors[0])):
                yield source


def _described(url: str, descriptors: list[str]) -> Source | None:
    if not all(_PIXELS.fullmatch(each) or _DENSITY.fullmatch(each) for each in descriptors):
        return None
    values = {each[-1]: each[:-1] for each in descriptors}
    match sorted(each[-1] for each in descriptors):
        case []:
            return Source(url)
        case ["w"] | ["h", "w"]:
            return Source(url, width_px=int(values["w"].lstrip("0")))
        case ["x"] if float(values["x"]) >= 0:
            return Source(url, density=float(values["x"]))
    return None
