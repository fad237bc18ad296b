"""Respelling a query from the collection's own words, for "did you mean"."""

import difflib
import re
from string import ascii_lowercase

from saltic.index import analysis, lexicon
from saltic.search import filters, synonyms, syntax
from saltic.search.query import Description, Filter
from saltic.search.scope import Scope

_LENGTHS = range(3, 31)  # the work grows with the square of a word's length
_TWO_SLIPS_FROM_LETTERS = 7  # in a shorter word, two changes make another word
_MOST_RESPELT = 20  # more words than that were pasted, not typed


def respelt(scope: Scope, typed: str) -> str | None:
    """Return the query with misspelt words replaced by similar known ones, if there are any."""
    if len(filters.with_id(scope, typed.strip())):  # copied from a list of results
        return f"id:{typed.strip()}"
    words: list[str] = []
    for leaf in syntax.leaves(syntax.parse(typed)):
        match leaf:
            case Description(text) | Filter("text" | "label" | "ocr", text):
                words += re.findall(r"[^\W\d_]+", text)
    better = {word: _nearest(scope, word) for word in list(dict.fromkeys(words))[:_MOST_RESPELT]}
    changed = re.sub(r"\b[^\W\d_]+\b(?![:*])", lambda word: better.get(word[0]) or word[0], typed)
    return changed if changed != typed else None


def one_edit_from(word: str, extra: str = "") -> set[str]:
    """Return every word that is one letter added, dropped, changed or swapped away from `word`."""
    letters = ("", *ascii_lowercase, *extra)
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    typed = {a + letter + b[skip:] for a, b in cuts for letter in letters for skip in (0, 1)}
    return typed | {a + b[1::-1] + b[2:] for a, b in cuts}


def _nearest(scope: Scope, typed: str) -> str | None:
    """Return the known word that `typed` is most likely a misspelling of, if it is one.

    Only words that this audience can see are offered, or a near miss would reveal a hidden one.
    """
    snapshot, word = scope.snapshot, "".join(analysis.words(typed))

    def in_text(other: str) -> bool:
        return snapshot.text.has_word(other, scope.visible_text)

    def labelled(other: str) -> int:
        """How many visible pictures have a label with this word in it."""
        codes = map(snapshot.names.code, scope.label_names.by_word.get(other, ()))
        return sum(int(scope.images.take(snapshot.labels.rows(code)).sum()) for code in codes)

    if len(word) not in _LENGTHS or word in synonyms.STOP_WORDS or in_text(word) or labelled(word):
        return None
    near = [other for other in sorted(one_edit_from(word)) if labelled(other) or in_text(other)]
    # Swapped letters are the likeliest slip, and a word that names a label the likeliest meaning.
    near.sort(
        key=lambda other: (sorted(other) != sorted(word), -labelled(other), other[0] != word[0])
    )
    if not near and (len(word) >= _TWO_SLIPS_FROM_LETTERS or not word.isascii()):
        begun = {other for other, _ in snapshot.text.words(word[:2], 500, scope.visible_text)}
        close = difflib.get_close_matches(word, begun | scope.label_names.by_word.keys(), 10, 0.75)
        near = [other for other in close if other in begun or labelled(other)]
    # "lion" is a word, even in a collection that has only icons.
    return near[0] if near and not lexicon.is_english(typed) else None
