"""Descriptions that are a name, such as "The Ferry" or "photos of Daisy".

The model can only guess what a name looks like, so the pictures that a page calls by it come first.
"""

from dataclasses import replace

import numpy as np

from saltic.index.proper_names import names_in
from saltic.index.search_index.shards import Mask
from saltic.index.search_index.text_query import Field
from saltic.search import text_queries
from saltic.search.scope import Match, Scope

NAME_BONUS = 30.0
"""In log-odds: more than any likeness."""


def lifted(scope: Scope, words: str, found: Match) -> Match:
    """Return the match of a description with the pictures that bear it as a name on top."""
    for name in dict.fromkeys([text_queries.subject(words), words.strip()]):
        found = _lifted_by(scope, name, found)
    return found


def _lifted_by(scope: Scope, name: str, found: Match) -> Match:
    # A poster may be all in capitals, so there it is the typed capitals that tell a name.
    fields = [Field.NAME, Field.PRINTED] if names_in(name) == [name] else [Field.NAME]
    named = scope.with_text(text_queries.phrase(name, fields)).images
    if not named.any() or _is_common_word(scope, name):
        return found
    named[scope.label_names.rejecting(name)] = False
    return raised(found, named, NAME_BONUS, f"it bears the name “{name}”")


def raised(found: Match, images: Mask, bonus: float, reason: str) -> Match:
    """Return `found` with these images among its matches, and ranked higher by `bonus`."""
    assert found.evidence is not None
    evidence = np.where(images, np.maximum(found.evidence, -1) + np.float32(bonus), found.evidence)

    def explain(row: int) -> list[str]:
        others = found.explain(row) if found.explain and found.images[row] else []
        return [reason, *others] if images[row] else others

    return replace(found, images=found.images | images, evidence=evidence, explain=explain)


def _is_common_word(scope: Scope, name: str) -> bool:
    """Whether a single lower-case word is a label, as "daisy" is, and so not taken for a name."""
    is_plain = name.islower() and len(name.removeprefix("a ").split()) == 1
    return is_plain and bool(
        scope.label_names.matching(name) or scope.label_names.able_to_give(name)
    )
