"""Completion while typing and "did you mean", both from the collection's own words."""

import difflib
import re
from string import ascii_lowercase

from saltic.index.derived import analysis
from saltic.index.derived.pictures import SHAPES
from saltic.index.derived.tables import ALT_STATES
from saltic.records import COLORS
from saltic.search import synonyms, syntax
from saltic.search.fields import FIELDS, SPELLINGS, quoted
from saltic.search.query import Description, Filter
from saltic.search.results import FacetValue
from saltic.search.scope import Scope

_FIXED_VALUES = {"color": COLORS, "shape": SHAPES, "alt": ALT_STATES[1:], "is": ("gone",)}
_BEING_TYPED = re.compile(r'(?P<field>[\w-]+):(?:"(?P<quoted>[^"]*)|(?P<bare>[^\s()"]*))$')
_SHORTEST_MISSPELLING = 4


def complete(
    scope: Scope, typed: str, facets: dict[str, list[FacetValue]], limit: int
) -> list[str]:
    """Whole queries that finish the last word, field or value. `facets` is of everything."""
    found = _BEING_TYPED.search(typed)
    if found and (field := SPELLINGS.get(found["field"].lower().lstrip("-"))):
        before = typed[: found.start() + found["field"].startswith("-")]
        begun = (found["quoted"] or found["bare"] or "").lower()
        values = _FIXED_VALUES.get(field) or [each.value for each in facets.get(field, ())]
        endings = [quoted(field, value) for value in values if value.lower().startswith(begun)]
    else:
        word = re.split(r"\W", typed)[-1]
        if len(begun := "".join(analysis.words(word))) < 2:
            return []
        before = typed.removesuffix(word)
        counted = scope.snapshot.text.words(begun, limit, public=scope.public)
        counted += [(e.value, e.count) for e in facets["label"] if e.value.startswith(begun)]
        endings = [word for word, count in sorted(counted, key=lambda pair: -pair[1]) if count]
        endings[limit - 1 : limit - 1] = [f"{name}:" for name in FIELDS if name.startswith(begun)]
    return [before + ending for ending in dict.fromkeys(endings)][:limit]


def respelt(scope: Scope, typed: str) -> str | None:
    """The query with each unknown word changed for a known one that is near, if there is any."""
    changed = typed
    for leaf in syntax.leaves(syntax.parse(typed)):
        match leaf:
            case Description(words) | Filter("text" | "label", words):
                for word in re.findall(rf"[^\W\d_]{{{_SHORTEST_MISSPELLING},}}", words):
                    if better := _nearest(scope, word):
                        changed = re.sub(rf"\b{word}\b(?!:)", lambda _, to=better: to, changed)  # type: ignore[misc]
    return changed if changed != typed else None


def _nearest(scope: Scope, typed: str) -> str | None:
    text, word = scope.snapshot.text, "".join(analysis.words(typed))
    if word in synonyms.STOP_WORDS or text.frequency(word) or scope.labels_named(word):
        return None
    labels = scope.snapshot.label_names
    candidates = [other for other in _one_slip_from(word) if text.frequency(other)]
    candidates += [other for other, _ in text.words(word[:3], 200, public=scope.public)]
    candidates += [name for name in labels if abs(len(name) - len(word)) <= 2]
    near = difflib.get_close_matches(word, set(candidates), n=1, cutoff=0.75)
    return near[0] if near else None


def _one_slip_from(word: str) -> set[str]:
    """With one letter added, dropped, changed, or swapped with the next."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    letters = ("", *ascii_lowercase)
    typed = {a + letter + b[skip:] for a, b in cuts for letter in letters for skip in (0, 1)}
    return typed | {a + b[1::-1] + b[2:] for a, b in cuts}
