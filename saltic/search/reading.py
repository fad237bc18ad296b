"""Turning what a person typed into the query that is run, and explaining any difference."""

import re
from collections.abc import Callable, Sequence
from itertools import islice

from saltic.errors import QueryError
from saltic.search import field_slips, filters, negation, quotations, sets, syntax
from saltic.search.field_slips import Slip
from saltic.search.query import And, Description, Filter, Not, Or, Query
from saltic.search.results import Reading
from saltic.search.scope import Scope


def read(scope: Scope, typed: str, *, strict: bool) -> tuple[Query, Reading | None]:
    """The query to run and, if that is not just what was typed, how it was read.

    Mistyped filters are mended or, if `strict`, refused: an export or a removal must not guess.
    """
    text = syntax.normalised(typed)
    parsed = syntax.parse(text)  # first, since a script's `-site:$UNSET cat` must stay an error
    found = field_slips.find(text, lambda node: _is_valid(scope, node))
    slips = list(islice(found, syntax.MAX_TERMS + 1))  # which is too many filters for `parse`
    if slips and strict:
        raise QueryError(
            f"{slips[0].typed} is not a filter; write {slips[0].meant}, or quote it to mean text"
        )
    corrected = _replaced(text, slips, lambda slip: slip.meant)
    if slips:
        parsed = syntax.parse(corrected)
    meaning = negation.applied(parsed, keep_titles=False)
    syntax.check_descriptions(meaning)
    if meaning == parsed and not slips:
        return quotations.applied(parsed), None
    as_text = syntax.parse(_replaced(text, slips, _quoted))
    literal = syntax.written(_negations_quoted(as_text))
    query = quotations.applied(negation.applied(parsed))
    return query, Reading(syntax.written(meaning), literal, corrected)


def read_for_removal(scope: Scope, typed: str) -> Query:
    """As `read`, refusing also what might take nearly everything by accident."""
    query, _ = read(scope, typed, strict=True)
    if unknown := sets.unknown(scope, query):  # `-set:keeepers` would match every picture
        raise QueryError(f"there is no set {unknown[0]!r}")
    for leaf in syntax.leaves(syntax.parse_whole(typed)):
        if (
            isinstance(leaf, Description)
            and (found := negation.split(leaf.text))
            and not found.wanted
        ):
            raise QueryError(
                f"{leaf.text!r} may mean {syntax.written(found.query)} or the words themselves; "
                "write that, or quote the words"
            )
    return query


def _is_valid(scope: Scope, node: Filter) -> bool:
    try:
        filters.matching(scope, node, include_pending=False)
    except QueryError:
        return False
    return True


def _replaced(text: str, slips: Sequence[Slip], replacement: Callable[[Slip], str]) -> str:
    for slip in reversed(slips):
        text = text[: slip.start] + replacement(slip) + text[slip.end :]
    return text


def _quoted(slip: Slip) -> str:
    return re.sub(r"^(-?)(.*)", r'\1"\2"', re.sub(r'["\\]', "", slip.typed))


def _negations_quoted(query: Query) -> Query:
    match query:
        case Not(part):
            return Not(_negations_quoted(part))
        case And(parts) | Or(parts):
            return type(query)(tuple(map(_negations_quoted, parts)))
        case Description(text) if negation.split(text):
            return Filter("text", text)
    return query
