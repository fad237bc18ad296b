"""Evaluating a query to one set of images."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import TypeGuard

import numpy as np

from saltic.index.search_index.shards import Array, Mask
from saltic.search import (
    crawl_filters,
    description,
    filters,
    layout,
    names,
    result_order,
    syntax,
    years,
)
from saltic.search.fields import quoted
from saltic.search.likeness import Comparer
from saltic.search.query import And, Description, Example, Filter, Not, Or, Query, Quotation, Title
from saltic.search.scope import Match, Scope

_PHRASE_LOG_ODDS = 20.0  # more than likenesses differ by


class Evaluation:
    """The evaluation of one query over one scope."""

    def __init__(self, scope: Scope, *, exact: bool, copies: bool) -> None:
        """With `copies`, each copy is a result by itself. Otherwise a group of copies is one."""
        self._copies = copies
        self._scope = scope
        self.comparer = Comparer(scope, exact=exact)
        self._example: Example | Filter | None = None
        """The example that the descriptions now being evaluated stand beside."""

    def match(
        self, query: Query, among: Mask, *, weak: bool = False, negated: bool = False
    ) -> Match:
        """Return the matches within `among`. `weak` lifts the cut-off, except in a negation."""
        match query:
            case And(parts):
                return self._all(crawl_filters.bound(parts), among, weak, negated)
            case Or(parts):
                return self._any([self.match(p, among, weak=weak, negated=negated) for p in parts])
            case Not(part):
                # A picture is excluded if any copy of it matches. Otherwise one copy could put it
                # among the results of a query, and another among those of the negation.
                excluded = self.match(part, self._with_copies(among), negated=not negated).images
                return Match(among & ~self._with_copies(excluded))
            case Description(words):
                found = self._described(words, among, weak)
                if negated:
                    found = replace(found, images=found.images | self._undecided(words))
            case Example() | Filter("like"):
                found = self._resembling(query, among, weak)
                if negated:
                    found = replace(found, images=found.images | self._unembedded())
            case Title():
                found = self._ranked_by_phrase(query, _PHRASE_LOG_ODDS, 0)
            case Quotation() if weak:
                found = self._ranked_by_phrase(query, 0, -_PHRASE_LOG_ODDS)
                found = replace(found, images=among)
            case Filter(field, value):
                if field == "layout":
                    found = layout.matching(
                        self._scope, self.comparer, value, among, include_pending=negated
                    )
                elif crawl_filters.is_crawl_filter(query):
                    found = crawl_filters.matching(self._scope, query)
                else:
                    found = filters.matching(
                        self._scope, query, include_pending=negated, copies=self._copies
                    )
                found = replace(found, explain=lambda row: [f"it matches {quoted(field, value)}"])
        return replace(found, images=found.images & among)

    def _ranked_by_phrase(self, phrase: Filter, with_it: float, without_it: float) -> Match:
        """Match a phrase in text, with log-odds that rank beside those of descriptions."""
        images = filters.matching(self._scope, phrase, include_pending=False).images
        evidence = np.where(images, np.float32(with_it), np.float32(without_it))

        def explain(row: int) -> list[str]:
            return [f"its text has “{phrase.value}”"] if images[row] else []

        return Match(images, None, evidence, described=True, explain=explain)

    def _with_copies(self, images: Mask) -> Mask:
        if self._copies:
            return images
        pictures = self._scope.snapshot.pictures
        return result_order.with_copies(pictures, images) & self._scope.images

    def _unembedded(self) -> Mask:
        """The pictures that the model has yet to see in any copy, which a negation must not pass.

        A collection with no embeddings at all is searched by its labels and text, and has none.
        """
        if not (space := self._scope.space):
            return np.zeros_like(self._scope.images)
        return self._scope.images & ~self._with_copies(space.embedded & self._scope.images)

    def _undecided(self, words: str) -> Mask:
        """Return the pictures that await an embedding and have no rejection of these words."""
        images = self._unembedded()
        images[self._scope.label_names.rejecting(words)] = False
        return images

    def _described(self, words: str, among: Mask, weak: bool) -> Match:
        """Match a description, and raise the pictures that fit a year or a name in it."""
        scope, found = self._scope, self._shown_or_said(words, among, weak)
        rest, named_years = years.split(words)
        if named_years and (dated := years.dated(scope, named_years) & among).any():
            if rest:
                dated &= self._described(rest, dated, weak=False).images
            found = names.raised(found, dated, years.YEAR_BONUS, "its date fits")
        return names.lifted(scope, words, found)

    def _shown_or_said(self, words: str, among: Mask, weak: bool) -> Match:
        if self._example:
            likeness = self.comparer.refining(words, self._example, among)
        else:
            likeness = self.comparer.described(words, among)
        return description.matching(self._scope, words, likeness, weak=weak)

    def _all(self, parts: Sequence[Query], among: Mask, weak: bool, negated: bool) -> Match:
        matches = []
        sightings = None
        outer_example = self._example
        self._example = next(filter(_is_example, parts), outer_example)
        # Filters go first, so that the model's best are chosen among what they leave.
        for part in sorted(parts, key=_cost):
            found = self.match(part, among, weak=weak, negated=negated)
            among = found.images
            if found.sightings is not None and sightings is not None:
                sightings = sightings & found.sightings
                among = among & self._scope.snapshot.pictures.images_with(sightings)
            elif found.sightings is not None:
                sightings = found.sightings
            matches.append(found)
        self._example = outer_example
        evidence = _ranking(matches)
        mean = reduce(np.add, evidence) / len(evidence) if evidence else None
        return _joined(matches, among, sightings, mean)

    def _any(self, matches: Sequence[Match]) -> Match:
        images = reduce(np.logical_or, (found.images for found in matches))
        sightings = evidence = None
        if any(found.sightings is not None for found in matches):
            sightings = reduce(np.logical_or, map(self._sightings, matches))
        if any(found.evidence is not None for found in matches):
            evidence = reduce(np.maximum, map(_evidence_where_matched, matches))
        return _joined(matches, images, sightings, evidence)

    def _sightings(self, found: Match) -> Mask:
        of_images = found.images.take(self._scope.snapshot.pictures.owner)
        return of_images & (self._scope.sightings if found.sightings is None else found.sightings)

    def _resembling(self, example: Example | Filter, among: Mask, weak: bool) -> Match:
        likeness = self.comparer.resembling(example, among)
        evidence = np.full(len(among), -np.inf, np.float32)
        evidence[likeness.rows] = likeness.log_odds
        images = evidence > -np.inf if weak else evidence >= 0
        reason = ["it resembles the example"]
        return Match(images, None, evidence, described=True, explain=lambda row: reason)


def _is_example(query: Query) -> TypeGuard[Example | Filter]:
    return isinstance(query, Example) or (isinstance(query, Filter) and query.field == "like")


def _cost(query: Query) -> tuple[bool, bool]:
    return any(map(syntax.uses_the_model, syntax.leaves(query))), isinstance(query, Not)


def _ranking(matches: Sequence[Match]) -> list[Array]:
    """Return the scores that rank a conjunction: its descriptions', or else its labels'."""
    leading = [found for found in matches if found.described] or matches
    return [found.evidence for found in leading if found.evidence is not None]


def _evidence_where_matched(found: Match) -> Array:
    evidence = np.float32(0) if found.evidence is None else found.evidence
    return np.where(found.images, evidence, np.float32(-np.inf))


def _joined(
    matches: Sequence[Match], images: Mask, sightings: Mask | None, evidence: Array | None
) -> Match:
    def explain(row: int) -> list[str]:
        able = (found.explain for found in matches if found.explain and found.images[row])
        return [reason for each in able for reason in each(row)]

    mentions = [found.mentions for found in matches if found.mentions is not None]
    described = any(found.described for found in matches)
    best = reduce(np.maximum, mentions) if mentions else None
    return Match(images, sightings, evidence, described, best, explain)
