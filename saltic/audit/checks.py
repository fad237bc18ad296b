"""Finding the faults in an inventory."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from saltic import alt_text
from saltic.audit.facts import Facts
from saltic.audit.findings import FindingKind
from saltic.audit.inventory import Inventory, Use
from saltic.crawler.policies import sites
from saltic.file_sizes import file_size
from saltic.index.analysis import fold
from saltic.records import Failure

DENSITY = 2
"""File pixels for each CSS pixel, which keeps a picture sharp on most screens."""

MIN_EXCESS = 1.5
"""How many times wider than even that a file must be."""

WIDEST_SCREEN_PX = 1280
"""The width that a picture is taken to have at most, if the markup gives it no size."""

MIN_SAVED_BYTES = 4096

_SHOWN = ("img", "css", "lazy", "poster", "object", "script")  # as against links and meta tags
_WORD = re.compile(r"\w{3,}|[^\W\x00-\u2e7f]")  # Chinese and Japanese count by the character
_ALIKE = 0.8  # of a word as it was read and as the alt text spells it
_MOST_WORDS = 100
_QUOTED_CHARS = 120
_ALT_FAULTS: dict[alt_text.Fault, str] = {
    "number": "only a number",
    "identifier": "an identifier",
    "camera name": "a name that a camera gave",
    "file name": "a file name",
    "generic": "a placeholder",
}


class Fault(NamedTuple):
    """A finding on one page."""

    kind: FindingKind
    url: str
    page_url: str
    detail: str
    image_id: str = ""
    bytes_saved: int = 0


def faults(inventory: Inventory, facts: Mapping[str, Facts]) -> Iterator[Fault]:
    for use in inventory.uses:
        for check in (_gps, _broken, _alt, _oversized, _other_host):
            yield from check(use, facts.get(use.image_id))
    yield from _duplicates(inventory.uses, facts)
    for link in inventory.dead_links:
        yield Fault("dead-link", link.url, link.page_url, _cause(link))


def _fault(kind: FindingKind, use: Use, detail: str, url: str = "", bytes_saved: int = 0) -> Fault:
    return Fault(kind, url or use.url, use.page_url, detail, use.image_id, bytes_saved)


def _gps(use: Use, facts: Facts | None) -> Iterator[Fault]:
    if facts and facts.has_position:
        yield _fault("gps", use, "Its metadata has a latitude and longitude.", use.stored_url)


def _broken(use: Use, facts: Facts | None) -> Iterator[Fault]:
    if use.failure:
        others = " Another size of the picture works." if use.image_id else ""
        yield _fault("broken-picture", use, _cause(use.failure) + others, use.failure.url)


def _cause(failure: Failure) -> str:
    detail = f" ({failure.detail})" if failure.detail else ""
    return f"{failure.reason[:1].upper()}{failure.reason[1:]}{detail}."


def _alt(use: Use, facts: Facts | None) -> Iterator[Fault]:
    """At most one fault, since one new alt text mends all three kinds."""
    text = facts.text if facts else None
    reads = f" The picture reads {_quoted(text)}." if text and _words(text) else ""
    if use.display.lacks_alt:
        yield _fault("missing-alt", use, f"It has no alt attribute.{reads}")
    elif use.element != "img" or use.alt is None:
        return
    elif fault := alt_text.fault_of(use.alt) or _repeats_address(use.alt, use.url):
        detail = f"The alt text {_quoted(use.alt)} is {_ALT_FAULTS[fault]}.{reads}"
        yield _fault("useless-alt", use, detail)
    elif text and _lacks(f"{use.alt} {use.caption}", text):
        alt = _quoted(use.alt) if use.alt else "empty"
        yield _fault("text-not-in-alt", use, f"The alt text is {alt}.{reads}")


def _repeats_address(alt: str, url: str) -> alt_text.Fault:
    """Catch "north-pier_2" for north-pier_2.jpg. A plain word, such as "Heron", may be apt."""
    stem = unquote(url.partition("?")[0].rpartition("/")[2]).rpartition(".")[0]
    is_slug = alt == stem and " " not in alt and re.search(r"_|-.*-|-\d|\D\d+$", alt)
    return "file name" if is_slug or alt == url else ""


@lru_cache(1024)  # a banner may be on every page
def _lacks(description: str, text: str) -> bool:
    """Whether most of a picture's words are missing from its description."""
    said = _words(description)
    joined = "".join(said)  # the spaces in lettering are often misread
    printed = _words(text)
    missing = [
        word
        for word in printed
        if word not in joined and not difflib.get_close_matches(word, said, 1, _ALIKE)
    ]
    return 2 * len(missing) > len(printed)


def _words(text: str) -> list[str]:
    return _WORD.findall(fold(text).lower())[:_MOST_WORDS]


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f"“{text[:_QUOTED_CHARS]}…”" if len(text) > _QUOTED_CHARS else f"“{text}”"


def _oversized(use: Use, facts: Facts | None) -> Iterator[Fault]:
    display = use.display
    is_the_shown_file = use.element in _SHOWN and use.url == use.stored_url
    if not facts or not is_the_shown_file or display.responsive or facts.image.format == "svg":
        return
    image = facts.image
    # The larger ratio is the one that counts, since the picture may be cropped to fill its box.
    shown = max(display.width_px / image.width, display.height_px / image.height)
    needed = DENSITY * (shown or WIDEST_SCREEN_PX / image.width)
    saved = round(image.bytes * (1 - needed**2))
    if needed * MIN_EXCESS <= 1 and saved >= MIN_SAVED_BYTES:
        where = (
            f"is shown {round(shown * image.width):,} wide" if shown else "few screens need that"
        )
        detail = (
            f"It has {image.width:,} × {image.height:,} pixels and {where}. "  # noqa: RUF001
            f"At {round(needed * image.width):,} wide it would save about {file_size(saved)} "
            f"of {file_size(image.bytes)}."
        )
        yield _fault("oversized", use, detail, bytes_saved=saved)


def _other_host(use: Use, facts: Facts | None) -> Iterator[Fault]:
    host, own = sites.site(use.url), sites.site(use.page_url)
    is_relative = f".{host}".endswith(f".{own}") or own.endswith(f".{host}")
    if use.element in _SHOWN and host and not is_relative:
        yield _fault("other-host", use, f"It is loaded from {host}.")


def _duplicates(uses: Sequence[Use], facts: Mapping[str, Facts]) -> Iterator[Fault]:
    """Each URL but the most used, among copies of one size and format.

    A thumbnail, or an AVIF beside a JPEG, is there on purpose.
    """
    groups: dict[tuple[int, int, int, str], list[Use]] = defaultdict(list)
    for use in uses:
        if (known := facts.get(use.image_id)) and use.stored_url.startswith("http"):
            image = known.image
            groups[known.copy_group, image.width, image.height, image.format].append(use)
    for group in groups.values():
        counts = Counter(use.redirect or use.stored_url for use in group)
        kept = min(counts, key=lambda url: (-counts[url], len(url), url))
        for use in group:
            if (use.redirect or use.stored_url) != kept:
                detail = f"The same picture is at {unquote(kept)}"
                saved = facts[use.image_id].image.bytes
                yield _fault("duplicate", use, detail, use.stored_url, saved)
