"""`is:blurry` and the other flaws, as filters and as facts about a hit."""

import numpy as np

from saltic.index.search_index.shards import Array
from saltic.records import FLAW_CUT_OFF, FLAWS, Flaw, Quality
from saltic.search.scope import Match, Scope, log_odds


def matching(scope: Scope, flaw: Flaw, *, include_pending: bool, copies: bool) -> Match:
    """The images that have a flaw, ranked by how sure that is.

    A picture is as good as its best image, unless `copies` makes a result of each copy.
    """
    probabilities = scope.snapshot.probabilities(flaw)
    if not copies:
        probabilities = probabilities.copy()
        members, best = _best_copies(scope)
        probabilities[members] = probabilities[best]
    images = probabilities > FLAW_CUT_OFF
    evidence = np.full(len(images), -np.inf, np.float32)
    evidence[images] = log_odds(probabilities[images])
    return Match(images | np.isnan(probabilities) if include_pending else images, evidence=evidence)


def of_image(scope: Scope, row: int) -> Quality:
    found = (float(scope.snapshot.probabilities(flaw)[row]) for flaw in FLAWS)
    return Quality(*(None if np.isnan(each) else each > FLAW_CUT_OFF for each in found))


def _best_copies(scope: Scope) -> tuple[Array, Array]:
    """The visible images that have copies, and the best visible image in the group of each."""
    pictures = scope.snapshot.pictures
    visible = scope.images.take(pictures.copies)
    members, groups = pictures.copies[visible], pictures.copy_groups[visible]
    is_first = np.diff(groups, prepend=-1) != 0
    return members, members[is_first][is_first.cumsum() - 1]
