"""A parsed query. Nodes are hashable, so equal queries share their results."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from saltic.records import Pixels


@dataclass(frozen=True, slots=True)
class Description:
    """A run of words with no field or operator among them, as they were typed."""

    text: str


@dataclass(frozen=True, slots=True)
class Filter:
    field: str
    value: str


@dataclass(frozen=True, slots=True)
class Title(Filter):
    """A phrase in text that was also read as a negation. Pictures that have it rank first."""


@dataclass(frozen=True, slots=True)
class Quotation(Filter):
    """A phrase in text that is part of a sentence. A weak match may lack it, and ranks last."""


@dataclass(frozen=True, slots=True)
class Example:
    """A picture to find more of, which need not be in the collection. It is decoded already."""

    key: str
    """The same only for the same picture."""
    pixels: Callable[[int], Pixels] = field(compare=False, repr=False)
    """Gives the picture at a shorter side."""


@dataclass(frozen=True, slots=True)
class Not:
    part: "Query"


@dataclass(frozen=True, slots=True)
class And:
    """Matches what all of its parts match. With no parts, that is everything."""

    parts: tuple["Query", ...] = ()


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple["Query", ...]


Query: TypeAlias = Description | Filter | Example | Not | And | Or


def sought(query: Query) -> list[Query]:
    """The terms that a query looks for, without those that it excludes."""
    match query:
        case And(parts) | Or(parts):
            return [term for part in parts for term in sought(part)]
        case Not():
            return []
    return [query]
