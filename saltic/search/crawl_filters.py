"""`crawl:` and `is:`, which give the pictures behind a crawl's counts.

They read the crawl's outcomes from the catalog, so a search and a count cannot disagree.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeGuard
from weakref import WeakKeyDictionary

import numpy as np

from saltic.index.catalog import crawls, outcomes
from saltic.index.search_index.shards import Mask
from saltic.search.fields import CRAWL_STATES, refusal
from saltic.search.query import And, Filter, Not, Or, Query, sought
from saltic.search.scope import Match, Scope

_STORED = ("new", "changed", "unchanged")

_last_read: WeakKeyDictionary[Scope, tuple[object, dict[str, Mask]]] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class _Bound(Filter):
    """A filter whose meaning has been fixed by the `crawl:` and `is:` filters beside it."""

    crawl: str
    states: tuple[str, ...]


def is_crawl_filter(query: Query) -> TypeGuard[Filter]:
    """Whether this module evaluates the filter.

    `is:gone` without `crawl:` is left out, since it is about the sites as they are today.
    """
    if not isinstance(query, Filter):
        return False
    is_of_a_crawl = _state(query) in CRAWL_STATES and _state(query) != "gone"
    return isinstance(query, _Bound) or query.field == "crawl" or is_of_a_crawl


def bound(parts: Sequence[Query]) -> Sequence[Query]:
    """Return the parts of a conjunction, with each `is:` tied to the `crawl:` among them."""
    crawl = next((p.value for p in parts if type(p) is Filter and p.field == "crawl"), None)
    if crawl is None:
        return parts
    wants_gone = "gone" in map(_state, sought(And(tuple(parts))))

    def tied(query: Query) -> Query:
        match query:
            case And(inner):
                return And(tuple(map(tied, bound(inner))))
            case Or(inner):
                return Or(tuple(map(tied, inner)))
            case Not(inner):
                return Not(tied(inner))
            case _Bound():
                return query
            case Filter("crawl", value) if value == crawl and wants_gone:
                return _Bound("crawl", value, crawl, (*_STORED, "gone"))
            case Filter("is", value) if _state(query) in CRAWL_STATES:
                return _Bound("is", value, crawl, (_state(query),))
        return query

    return [tied(part) for part in parts]


def matching(scope: Scope, node: Filter) -> Match:
    """Evaluate a crawl filter. Without a `crawl:`, `is:` refers to each site's latest crawl."""
    states: Sequence[str]
    if isinstance(node, _Bound):
        crawl, states = node.crawl, node.states
    elif node.field == "crawl":
        crawl, states = node.value, _STORED
    else:
        crawl, states = None, [_state(node)]
    if crawl is not None and not re.fullmatch("[0-9]{1,15}", crawl.strip()):
        raise refusal("crawl", crawl, "a crawl's number")
    by_state = _counted(scope, None if crawl is None else int(crawl))
    return Match(np.logical_or.reduce([by_state[state] for state in states]))


def _counted(scope: Scope, crawl_id: int | None) -> dict[str, Mask]:
    """For each state, the images that a crawl counted in it, or that the latest crawls did."""
    with scope.catalog.reading() as tx:
        latest = crawls.latest_ids(tx)
        ids = latest if crawl_id is None else [crawl_id]
        # A crawl's lists change only while it runs, and when a later crawl trims them.
        key = crawl_id, max(latest, default=0), crawls.finished_at(tx, ids)
        if (known := _last_read.get(scope)) and known[0] == key:
            return known[1]
        prefixes = outcomes.id_prefixes(tx, ids, CRAWL_STATES, digits=16)
    found = {state: _starting_with(scope, digits) for state, digits in prefixes.items()}
    if key[-1]:
        _last_read[scope] = key, found
    return found


def _starting_with(scope: Scope, digits: str) -> Mask:
    """The images whose ids start with one of these runs of 16 digits."""
    pictures, wanted = scope.snapshot.pictures, np.frombuffer(bytes.fromhex(digits), ">u8")
    return np.isin(pictures.id_order, wanted.astype(np.uint64)) & pictures.exists


def _state(query: Query) -> str:
    return query.value.strip().lower() if isinstance(query, Filter) and query.field == "is" else ""
