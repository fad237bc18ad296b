"""A parsed query. Nodes are hashable, so equal queries share their results."""

from dataclasses import dataclass, field
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Description:
    """Adjacent bare words, verbatim."""

    text: str


@dataclass(frozen=True, slots=True)
class Filter:
    field: str
    value: str


@dataclass(frozen=True, slots=True)
class Example:
    """A picture to find more of, which need not be in the collection."""

    data: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class Not:
    part: "Query"


@dataclass(frozen=True, slots=True)
class And:
    """With no parts, it matches everything."""

    parts: tuple["Query", ...] = ()


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple["Query", ...]


Query: TypeAlias = Description | Filter | Example | Not | And | Or
