"""The classes of a data set, each of which is defined by a query."""

import re
from collections.abc import Iterable, Mapping
from unicodedata import category

import numpy as np

from saltic.errors import InputError, QueryError
from saltic.export import Overlap
from saltic.index.search_index.pictures import Pictures
from saltic.index.search_index.shards import Array
from saltic.search.searcher import Searcher

MAX_CLASSES = 1_000
MAX_PUBLIC_CLASSES = 10  # each is a search of its own

# A name becomes a folder's, so it must be one that every system allows.
_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[^\W_][\w '-]*", re.IGNORECASE)
_MAX_NAME_CHARACTERS = 60
_JOINERS = "\u200c\u200d"


def definitions(given: Mapping[str, str] | Iterable[str], *, public: bool) -> dict[str, str]:
    """Check the classes, which are a mapping or texts such as "dog=label:dog"."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts = [given] if isinstance(given, str) else given
        pairs = [text.partition("=")[::2] for text in texts if text.strip()]
    if len(pairs) > (most := MAX_PUBLIC_CLASSES if public else MAX_CLASSES):
        raise InputError(f"an export may have {most:,} classes at most")
    queries: dict[str, str] = {}
    for name, query in ((name.strip(), query.strip()) for name, query in pairs):
        if not query:
            raise InputError(f"the class {name!r} has no query; write it as in dog=label:dog")
        if not _is_name(name):
            raise InputError(
                f"a class cannot be named {name!r}; use up to 60 letters, digits, spaces and dashes"
            )
        if name.casefold() in map(str.casefold, queries):
            raise InputError(f"the class {name!r} is given twice; join its queries with OR")
        queries[name] = query
    return queries


def _is_name(name: str) -> bool:
    # Hindi, Thai and Persian words hold marks and joiners, which `\w` does not match.
    letters = (each for each in name if each not in _JOINERS and category(each)[0] != "M")
    return len(name) <= _MAX_NAME_CHARACTERS and bool(_NAME.fullmatch("".join(letters)))


class Classes:
    """Which images fit which class. An image fits if any of its copies is a confident match."""

    def __init__(self, searcher: Searcher, pictures: Pictures, queries: Mapping[str, str]) -> None:
        self._pictures = pictures
        self._members = {name: _members(searcher, name, query) for name, query in queries.items()}
        self.numbers = np.zeros(pictures.size, np.int16)
        """The position in `queries` of each image's class, if it has exactly one."""
        self.counts = np.zeros(pictures.size, np.int16)
        """How many classes each image fits."""
        for number, rows in enumerate(self._members.values()):
            rows = rows[rows < pictures.size]  # the others were indexed since the export began
            self.numbers[rows] = number
            self.counts[rows] += 1

    def overlaps(self, rows: Array) -> tuple[Overlap, ...]:
        """Those of these images that fit several classes."""
        rows = rows[self.counts[rows] > 1]
        fitted: dict[int, list[str]] = {row: [] for row in rows.tolist()}
        for name, members in self._members.items():
            for row in np.intersect1d(rows, members).tolist():
                fitted[row].append(name)
        return tuple(Overlap(self._pictures.id(row), tuple(names)) for row, names in fitted.items())


def _members(searcher: Searcher, name: str, query: str) -> Array:
    try:
        return np.flatnonzero(searcher.select(query).with_whole_files().with_copies())
    except QueryError as error:
        raise QueryError(f"in the class {name!r}: {error}") from None
