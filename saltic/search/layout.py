"""`layout:` filters, which ask where in a picture some words match.

A picture may show a thing several times, and it matches if any instance is in place.
"""

import re

import numpy as np

from saltic.annotator.base import EmbeddingAnnotator
from saltic.index.search_index.shards import Mask
from saltic.search import fields, instances, ranges
from saltic.search.instances import Instances
from saltic.search.likeness import Comparer
from saltic.search.scope import Match, Scope, log_odds

APART = 0.15
"""How far, as a share of the picture's side, one centre must lie from another to be beside it."""

OFF_CENTRE = 0.1
"""How far from the middle a centre must lie to be at the top, the bottom or a side."""

# For each direction: the coordinate, and its sign as one goes that way.
_TOP, _BOTTOM, _LEFT, _RIGHT = ("y", -1), ("y", 1), ("x", -1), ("x", 1)
_RELATIONS = {"above": _TOP, "over": _TOP, "below": _BOTTOM, "under": _BOTTOM}
_RELATIONS |= {"left of": _LEFT, "right of": _RIGHT}
_SIDES = {"top": _TOP, "bottom": _BOTTOM, "left": _LEFT, "right": _RIGHT}

_RELATION = re.compile(rf"(.+?) (?:(?:to|on|at) (?:the )?)?({'|'.join(_RELATIONS)}) (.+)")
_SIDE = re.compile(rf"(.+?) (?:at|on|in) (?:the )?({'|'.join(_SIDES)}|middle|center|centre)")
_SHARE = re.compile(r"(.+?) ?([<>]=? ?\d{1,3}) ?%")
_FORMS = (
    "A above, below, left of or right of B, or A at top, bottom, left, right or middle, or A > 50%"
)


def matching(
    scope: Scope, comparer: Comparer, value: str, among: Mask, *, include_pending: bool
) -> Match:
    """With `include_pending`, pictures that have yet to be examined for these things match too."""
    found = _parsed(value)
    first, *others = instances.find(scope, comparer, things(value), among)
    if found.re is _RELATION:
        first, second = _pairs(first, *others)
        placed = _related(first, second, found[2])
        weakest = np.minimum(first.log_odds, second.log_odds)
    else:
        placed = _covering(first, found[2]) if found.re is _SHARE else _at(first, found[2])
        weakest = first.log_odds
    images = scope.snapshot.mask(first.row[placed])
    evidence = np.full(len(images), log_odds(np.zeros(1))[0])
    np.maximum.at(evidence, first.row[placed], weakest[placed])
    if include_pending:
        for words in things(value):
            images |= _unexamined(scope, words)
    return Match(images, evidence=evidence)


def things(value: str) -> list[str]:
    """The one or two things whose place a filter asks about."""
    found = _parsed(value)
    return [found[1], found[3]] if found.re is _RELATION else [found[1]]


def _parsed(value: str) -> re.Match[str]:
    text = " ".join(value.lower().split())
    # A side comes first, since "dog jumping over a fence at left" is no relation.
    if found := _SIDE.fullmatch(text) or _SHARE.fullmatch(text) or _RELATION.fullmatch(text):
        return found
    raise fields.refusal("layout", value, _FORMS)


def _unexamined(scope: Scope, words: str) -> Mask:
    """Return the pictures in which an annotator that is still pending might find the words."""
    able = [each for each in scope.label_names.able_to_give(words) if "places" in each.outputs]
    by_blobs = [each for each in scope.annotators if isinstance(each, EmbeddingAnnotator)]
    return scope.unexamined(able or by_blobs)


def _pairs(first: Instances, second: Instances) -> tuple[Instances, Instances]:
    """Every pair of one of `first` and one of `second` that are in the same picture."""
    second = second[np.argsort(second.row, kind="stable")]
    in_picture = np.bincount(second.row, minlength=first.row.max(initial=0) + 1)
    counts, stop = in_picture.take(first.row), in_picture.cumsum().take(first.row)
    of_first = np.repeat(np.arange(len(counts)), counts)
    of_second = np.arange(len(of_first)) - (counts.cumsum() - stop)[of_first]
    return first[of_first], second[of_second]


def _related(first: Instances, second: Instances, relation: str) -> Mask:
    axis, sign = _RELATIONS[relation]
    dx, dy = first.x - second.x, first.y - second.y
    along, across = (dx, dy) if axis == "x" else (dy, dx)
    # A sky in the top left corner is above the sea rather than to the left of it.
    return np.asarray((sign * along >= APART) & (sign * along >= np.abs(across)))


def _at(found: Instances, side: str) -> Mask:
    if side not in _SIDES:
        return np.asarray(np.hypot(found.x - 0.5, found.y - 0.5) < 2 * OFF_CENTRE)
    axis, sign = _SIDES[side]
    return np.asarray(sign * ((found.x if axis == "x" else found.y) - 0.5) >= OFF_CENTRE)


def _covering(found: Instances, comparison: str) -> Mask:
    """Flag the instances whose picture they cover, all together, by the compared share."""
    # In hundredths of a percent, so that "> 50%" admits 50.5%.
    share = ranges.comparison(f"{comparison}00", ranges.number)
    return share.holds(np.round(np.bincount(found.row, found.area)[found.row] * 10_000))
