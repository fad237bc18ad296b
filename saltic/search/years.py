"""A year in a description, as in "harvest fair 1985" or "trams in the 1950s"."""

import re

from saltic import dates
from saltic.index.label_forms import PICTURE_WORD
from saltic.index.search_index.shards import Mask
from saltic.search.scope import Scope

YEAR_BONUS = 15.0
"""In log-odds: more than likenesses differ by, and less than a name gives."""

_YEAR = re.compile(
    r"(?:\b(?:taken |dated )?(?:in|from|of|during|around|circa) (?:the )?)?"
    r"(?<![\w./-])(?P<year>(?:18|19|20)\d\d)(?P<decade>(?<=0)'?s)?(?![\w/-]|\.\d)",
    re.IGNORECASE,
)
_ANY_PICTURE = re.compile(f"(?:{PICTURE_WORD}s?)?", re.IGNORECASE)


def split(words: str) -> tuple[str, range]:
    """The rest of a description, and the years that it names. There may be none."""
    found = list(_YEAR.finditer(words))
    if len(found) != 1 or not dates.parse(found[0]["year"]):
        return words, range(0)
    first, rest = int(found[0]["year"]), " ".join(_YEAR.sub("", words).split()).strip(",")
    years = range(first, first + (10 if found[0]["decade"] else 1))
    return "" if _ANY_PICTURE.fullmatch(rest) else rest, years


def dated(scope: Scope, years: range) -> Mask:
    """The pictures known to date from these years. The day of a crawl says nothing of that."""
    pictures = scope.snapshot.pictures
    return pictures.is_dated & (pictures.year >= years.start) & (pictures.year < years.stop)
