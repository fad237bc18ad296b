"""Completing a query while it is typed, from the collection's own words."""

import re
from collections.abc import Iterator, Sequence

from saltic.index import analysis
from saltic.index.search_index.pictures import SHAPES
from saltic.index.search_index.tables import ALT_STATES
from saltic.records import COLORS
from saltic.search.fields import FIELDS, OPT_OUT_USES, SPELLINGS, STATES, quoted
from saltic.search.results import FacetValue
from saltic.search.scope import Scope

_FIXED_VALUES = {
    "color": COLORS,
    "shape": SHAPES,
    "alt": ALT_STATES[1:],
    "is": STATES,
    "opt-out": OPT_OUT_USES,
}
_BEING_TYPED = re.compile(r'(?P<field>[\w-]+):(?:"(?P<quoted>[^"]*)|(?P<bare>[^\s()"]*))$')
_MOST_LABEL_WORDS = 4


def complete(
    scope: Scope, typed: str, facets: dict[str, list[FacetValue]], limit: int
) -> list[str]:
    """Return whole queries that complete the last words, field or value of `typed`.

    `facets` are those of the whole collection, and supply the values that are in use.
    """
    found = _BEING_TYPED.search(typed)
    if found and (field := SPELLINGS.get(found["field"].lower().lstrip("-"))):
        before = typed[: found.start() + found["field"].startswith("-")]
        values = _FIXED_VALUES.get(field) or [each.value for each in facets.get(field, ())]
        begun = _starting_with(found["quoted"] or found["bare"] or "", values)
        return [before + quoted(field, value) for value in begun][:limit]
    labels = [each.value for each in facets["label"]]
    # After "german sh", a word that merely starts with "sh" is no help beside "german shepherd".
    completions = [*_longer_labels(typed, labels)] or _last_word(
        scope, typed, facets["label"], limit
    )
    return list(dict.fromkeys(completions))[:limit]


def _longer_labels(typed: str, labels: Sequence[str]) -> Iterator[str]:
    """Complete the labels of which more than one word has been begun."""
    starts = [word.start() for word in re.finditer(r"\w+", typed)][-_MOST_LABEL_WORDS:]
    for start in starts:
        before, begun = typed[:start], _folded(typed[start:])
        if " " in begun:
            for label in labels:
                if _folded(label).startswith(begun):
                    yield _appended(before, label)


def _last_word(scope: Scope, typed: str, labels: Sequence[FacetValue], limit: int) -> list[str]:
    """Complete the last word to a word in text or a label, the commonest first, or a field."""
    word = re.split(r"\W", typed)[-1]
    if len(begun := "".join(analysis.words(word))) < 2:
        return []
    before, counts = typed.removesuffix(word), {each.value: each.count for each in labels}
    counted = scope.snapshot.text.words(begun, limit, scope.visible_text)
    counted += [(label, counts[label]) for label in _starting_with(begun, [*counts])]
    ranked = sorted(counted, key=lambda pair: (not _folded(pair[0]).startswith(begun), -pair[1]))
    endings = list(dict.fromkeys(ending for ending, count in ranked if count))
    endings[limit - 1 : limit - 1] = [f"{name}:" for name in FIELDS if name.startswith(begun)]
    return [_appended(before, ending) for ending in endings]


def _starting_with(begun: str, values: Sequence[str]) -> list[str]:
    """The values that start like `begun`, and then those with a later word that does."""
    begun = _folded(begun)
    found = [value for value in values if f" {begun}" in f" {_folded(value)}"]
    return sorted(found, key=lambda value: not _folded(value).startswith(begun))


def _appended(before: str, ending: str) -> str:
    """Append a completion, in brackets or quotes if several words follow a minus or a field."""
    if " " in ending and re.search(r"(?<!\S)-$", before):
        return f"{before}({ending})"
    if field := re.search(r"(?<!\w)(label):$", before):
        return before[: field.start()] + quoted("label", ending)
    return before + ending


def _folded(text: str) -> str:
    return analysis.fold(text).lower()
