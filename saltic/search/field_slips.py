"""Finding filters that were mistyped, such as `widht:>800`, `color: green` or `width>800`.

The parser takes whatever is not well-formed as words, which is right for "Note: this" but would
give confident, wrong results for these.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from saltic.errors import QueryError
from saltic.search.fields import FIELDS, ID_PREFIX, SPELLINGS
from saltic.search.query import Filter
from saltic.search.spelling import one_edit_from

# The names that other tools give to a field.
_OTHER_NAMES = {
    "label": ("tag", "keyword"),
    "format": ("type", "filetype", "ext"),
    "taken": ("date",),
    "shape": ("orientation",),
    "site": ("domain", "host"),
    "bytes": ("size", "filesize"),
    "text": ("title", "caption", "description", "creator", "author"),
    "url": ("filename", "folder", "path"),
}
_FIELD_NAMED = SPELLINGS | {name: field for field, names in _OTHER_NAMES.items() for name in names}

# These filters accept any value, or nearly, so that one is accepted says little.
_TAKE_ANY_WORDS = ("label", "text", "ocr", "page", "url")
_TYPICAL_VALUES = {
    "site": re.compile(r"[^.]+\.\w.*|localhost.*"),
    "license": re.compile(r"cc.*|any|none|.*-.*\d", re.IGNORECASE),
    "bytes": re.compile(r"[<>]?=?\s*[\d.]+\s*[kmg]i?b", re.IGNORECASE),
    "like": ID_PREFIX,
}
_COMPARISON = re.compile(r"[\w-]+:(?:[<>]=?\s*\d|\d+\.\.)|(?i:before|after|since|until):\d")
_QUOTED = r'"(?:\\.|[^"\\])*"'
_TERM = re.compile(
    rf"""(?<![^\s(]) (?P<minus>-?) (?: {_QUOTED} | \w+://\S+ |
        (?P<name> [a-z][a-z_-]{{1,20}} )
        (?P<joint> \s*[:=\uff1a]\s* | \s*(?=[<>]=?\s*\d) )
        (?P<value> {_QUOTED} | \([^()]*\) | [<>]=?\s*[^\s()]+ (?:\s(?:[kmg]i?b|px)\b)? | [^\s()]+ )
    )""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Slip:
    """A mistyped filter: where it is in the query, and what it should have been."""

    start: int
    end: int
    typed: str
    meant: str


def find(query: str, is_valid: Callable[[Filter], bool]) -> Iterator[Slip]:
    """Return the slips in a query. Raises `QueryError` for a filter of no recognisable field."""
    position = 0
    while term := _TERM.search(query, position):
        position = term.end()
        if not term["name"]:
            continue
        name = term["name"].lower().replace("_", "-")
        if name in SPELLINGS and re.match(r":(?:\S|\s*[<>])", term["joint"] + term["value"]):
            continue  # well-formed, as is `bytes: > 1 MB`
        fields = _fields_near(name)
        fitting = [field for field in fields if _fits(field, term, is_valid)]
        if len(fitting) == 1:
            meant = f"{term['minus']}{fitting[0]}:{term['value']}"
            yield Slip(term.start(), term.end(), term[0], meant)
        elif term["joint"] == ":" and _is_surely_a_filter(term, fields):
            advice = f"try {FIELDS[fields[0]].example}" if fields else f"use {', '.join(FIELDS)}"
            raise QueryError(f"there is no field {name}:; {advice}, or quote it to search for text")
        else:
            position = term.start("value")  # "Note: widht:>800"


def _fields_near(name: str) -> list[str]:
    """The field of this name or else, in order, those that it may be a misspelling of."""
    if name in _FIELD_NAMED:
        return [_FIELD_NAMED[name]]
    near = one_edit_from(name, extra="-")
    if len(name) >= 5:  # two letters swapped that are not adjacent, or a longer word's two slips
        near |= {known for known in _FIELD_NAMED if sorted(known) == sorted(name)}
        near |= {known for known, slips in _slips_of_long_names().items() if near & slips}
    # People seldom miss the first letter, and short words that differ in it are common: "near:".
    likely = (
        k for k in near & _FIELD_NAMED.keys() if len(k) > 2 and (k[0] in name[:2] or len(k) > 4)
    )
    return sorted({_FIELD_NAMED[known] for known in likely})


@cache
def _slips_of_long_names() -> dict[str, set[str]]:
    return {name: one_edit_from(name, extra="-") for name in _FIELD_NAMED if len(name) >= 7}


def _fits(field: str, term: re.Match[str], is_valid: Callable[[Filter], bool]) -> bool:
    """Whether the term's value is evidence that this field was meant."""
    value, is_tight = term["value"].strip('"'), term["joint"] == ":"
    if field in _TAKE_ANY_WORDS:
        # With a space it may be prose, as in "Label: Columbia", unless it is typed just as a field.
        as_a_field = (
            term["name"] == field and ":" not in value and value not in ("AND", "OR", "NOT")
        )
        return value[:1] not in "<>-" and (is_tight or as_a_field)
    if field in _TYPICAL_VALUES:
        return bool(_TYPICAL_VALUES[field].fullmatch(value))
    return is_valid(Filter(field, value))


def _is_surely_a_filter(term: re.Match[str], near: list[str]) -> bool:
    compares = _COMPARISON.match(f"{term['name']}:{term['value']}")
    return bool(compares or term["minus"] or (near and len(term["name"]) >= 5))
