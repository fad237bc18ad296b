"""Named sets as one audience sees them: the `set:` filter, and each set's size and cover."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from saltic.errors import NotFoundError
from saltic.index.catalog import sets
from saltic.index.catalog.schema import Transaction
from saltic.index.search_index.shards import Array
from saltic.search import syntax
from saltic.search.fields import quoted
from saltic.search.query import Filter, Query
from saltic.search.scope import Match, Scope

_PLACE_LOG_ODDS = 32.0
"""What each place in a set is worth. It is more than labels differ by, so they keep its order."""


@dataclass(frozen=True, slots=True)
class PictureSet:
    """A named set. Searching for its `query` gives its pictures, in their order."""

    name: str
    description: str
    cover: str | None
    """The id of the picture that was chosen, or else of the first. An empty set has none."""
    count: int
    changed: datetime
    query: str


def matching(scope: Scope, name: str) -> Match:
    """The pictures of a set, ranked in its order."""
    names, wanted = scope.snapshot.names.listed, sets.key(name)
    spelt = (names[code] for code in scope.snapshot.sets.names() if sets.key(names[code]) == wanted)
    rows, positions = _members(scope, next(spelt, name))
    evidence = np.full(len(scope.images), -np.inf, np.float32)
    evidence[rows] = (positions.max(initial=0) + 1 - positions) * _PLACE_LOG_ODDS
    return Match(scope.snapshot.mask(rows), evidence=evidence)


def unknown(scope: Scope, query: Query) -> list[str]:
    """The names in a query's `set:` filters that no set has, as far as this audience knows."""
    leaves = syntax.leaves(query)
    if not (names := [e.value for e in leaves if isinstance(e, Filter) and e.field == "set"]):
        return []
    with scope.catalog.reading() as tx:
        return [name for name in dict.fromkeys(names) if not _visible(scope, tx, name)]


def listed(scope: Scope, tx: Transaction) -> list[PictureSet]:
    """Every set, by name. The public sees only those that have a picture for it."""
    covers = sets.covers(tx)
    found = (_described(scope, each, covers.get(each.row)) for each in sets.listed(tx))
    return [each for each in found if each.count or not scope.public]


def named(scope: Scope, tx: Transaction, name: str) -> PictureSet:
    if stored := _visible(scope, tx, name):
        return _described(scope, stored, sets.covers(tx).get(stored.row))
    raise NotFoundError(f"there is no set {name!r}")


def _visible(scope: Scope, tx: Transaction, name: str) -> sets.Stored | None:
    stored = sets.named(tx, name)
    is_hidden = stored and scope.public and not len(_members(scope, stored.name)[0])
    return None if is_hidden else stored


def _described(scope: Scope, stored: sets.Stored, chosen: int | None) -> PictureSet:
    pictures = scope.snapshot.pictures
    rows, positions = _members(scope, stored.name)
    groups, cover = pictures.image("group"), None
    if len(rows):
        is_shown = chosen and chosen < pictures.size and groups[chosen] in groups[rows]
        copies = pictures.copies_of(chosen if chosen and is_shown else rows[positions.argmin()])
        cover = pictures.id(copies[scope.images[copies]][0])
    count, query = len(np.unique(groups[rows])), quoted("set", stored.name)
    return PictureSet(stored.name, stored.description, cover, count, stored.changed, query)


def _members(scope: Scope, name: str) -> tuple[Array, Array]:
    """The rows and the positions of a set's visible images."""
    postings, code = scope.snapshot.sets, scope.snapshot.names.code(name)
    rows = postings.rows(code)
    visible = scope.images[rows]
    return rows[visible], postings.column(code, "position")[visible]
