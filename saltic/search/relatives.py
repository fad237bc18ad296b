"""Families as one audience sees them: with only the pictures that it may see."""

import numpy as np

from saltic.index.catalog import images
from saltic.index.catalog.schema import Transaction
from saltic.index.search_index.shards import Mask
from saltic.records import Image
from saltic.search.result_order import collapsed, with_copies
from saltic.search.scope import Match, Scope


def duplicates(scope: Scope, *, include_pending: bool) -> Match:
    """`is:duplicate`. As for descriptions, nothing is pending if nothing has an embedding."""
    found = scope.snapshot.families.accompanied(scope.images)
    return Match(found | pending(scope) if include_pending and scope.space else found)


def pending(scope: Scope) -> Mask:
    """The images whose relatives have yet to be looked for."""
    snapshot = scope.snapshot
    return with_copies(snapshot.pictures, snapshot.families.pending(scope.embedder.model))


def family_of(scope: Scope, tx: Transaction, row: int) -> tuple[str, list[Image]]:
    """The id of an image's family, and the best copy of each other picture in it, best first."""
    pictures, families = scope.snapshot.pictures, scope.snapshot.families
    members = families.members(row, scope.images)
    others = scope.snapshot.mask(np.setdiff1d(members, pictures.copies_of(row)))
    rows = families.ranked(collapsed(pictures, others, None, copies=False).rows).tolist()
    stored = images.load(tx, rows)
    return pictures.id(members[0]), [stored[each] for each in rows if each in stored]
