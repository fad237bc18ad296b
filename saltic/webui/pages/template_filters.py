"""Template filters: values as people read them."""

import base64
import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from typing import Any
from urllib.parse import unquote

from saltic import FIELDS, Figure, Hit, quoted
from saltic.errors import NotFoundError
from saltic.file_sizes import file_size
from saltic.plurals import counted
from saltic.records import Image, Label
from saltic.webui.publishing.common import UNTITLED
from saltic.webui.site import site
from saltic.webui.wording import for_the_web

_WEB_URL = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_TILE_RATIOS = (4, 30)  # in tenths: those that grid.css has a rule for
_SMALLEST_FILLING_PX = 120
_UNITS_S = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))
_LABELS_IN_HEADING = 3
_USUAL_KIND = "photo"


def day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


def duration(seconds: float) -> str:
    unit, step = next((each for each in _UNITS_S if seconds >= 1.5 * each[1]), _UNITS_S[-1])
    return counted(max(1, round(seconds / step)), unit)


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if seconds > 7 * 86_400:
        return f"on {day(moment)}"
    return f"{duration(seconds)} ago" if seconds >= 90 else "just now"


def sentence(message: str) -> str:
    """One of the library's one-line messages, as a sentence."""
    begun = message if message.partition(":")[0] in FIELDS else message[:1].upper() + message[1:]
    return begun + "." * (not message.endswith((".", "?")))


def short_url(url: str) -> str:
    if url.startswith("data:"):
        return "a picture embedded in its page"
    return unquote(re.sub(r"^(?:https?://(?:www\.)?|file://)", "", url)).removesuffix("/")


def without_host(url: str) -> str:
    """A URL's path and query. A home page has neither, so it keeps its host."""
    host, slash, rest = short_url(url).partition("/")
    return slash + rest or host


def file_name(url: str) -> str:
    return short_url(url).rpartition("/")[2]


def ratio(image: Image) -> int:
    """The shape of a picture's tile: its width in tenths of its height."""
    lowest, highest = _TILE_RATIOS
    return min(max(round(10 * image.width / image.height), lowest), highest)


def is_spoilt_by_filling(image: Image) -> bool:
    """Whether cropping to fill a tile would spoil it, by blurring an icon or cutting a banner."""
    lowest, highest = _TILE_RATIOS
    fits = lowest <= round(10 * image.width / image.height) <= highest
    return not fits or image.height < _SMALLEST_FILLING_PX or image.format == "svg"


def heading(hit: Hit) -> str:
    """What people called the picture or, if that is only a file's name, what it shows."""
    names = [name for name in by_name(hit.labels) if name != _USUAL_KIND][:_LABELS_IN_HEADING]
    urls = (each.url for each in hit.sightings if not each.url.startswith("data:"))
    return hit.title or ", ".join(names).capitalize() or file_name(next(urls, "")) or UNTITLED


def by_name(labels: Sequence[Label]) -> dict[str, list[Label]]:
    """Group labels by name, since several annotators may give one. Their order is kept."""
    grouped: dict[str, list[Label]] = {}
    for label in labels:
        grouped.setdefault(label.name, []).append(label)
    return grouped


def is_held(id_: str) -> bool:
    """Whether the collection still has a picture that some record names."""
    try:
        site.view.files.require(id_)
    except NotFoundError:
        return False
    return True


def data_url(figure: Figure) -> str:
    return f"data:image/{figure.format};base64,{base64.b64encode(figure.data).decode()}"


FILTERS: dict[str, Callable[..., Any]] = {
    **{each.__name__: each for each in (counted, day, duration, ago, sentence, for_the_web)},
    **{each.__name__: each for each in (short_url, without_host, file_name, data_url)},
    **{each.__name__: each for each in (ratio, is_spoilt_by_filling, heading, by_name, is_held)},
    "size": file_size,
    "number": "{:,}".format,
    "total": lambda counts: sum(counts.values()),
    "percent": "{:.0%}".format,
    "is_web_url": lambda url: bool(_WEB_URL.match(url)),
    "as_filter": lambda value, field: quoted(field, value),
}
