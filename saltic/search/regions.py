"""Outlining where in one picture some words match."""

import numpy as np

from saltic.annotator.embedding import Concepts, blob_codes
from saltic.index.catalog import corrections, vectors
from saltic.index.catalog.schema import Transaction
from saltic.lazy_imports import import_lock
from saltic.records import Region
from saltic.search import blob_scores, layout
from saltic.search.query import Description, Filter, Query, sought
from saltic.search.scope import Scope

MAX_OUTLINED_TERMS = 6
"""More outlines than these terms give would hide the picture."""


def where(scope: Scope, tx: Transaction, row: int, words: str) -> list[Region]:
    """The regions that fit the words best, the best first, even if they are below the cut-off.

    A taught annotator's regions for the words take precedence. Until a picture's blobs are
    computed, it has only the regions of labels that the words name.
    """
    if not words.strip() or row in scope.label_names.rejecting(words):
        return []
    names, deciding = scope.label_names.matching(words), scope.ranked_as("decisive")
    labelled = [each for each in corrections.standing_regions(tx, [row])[row] if each.name in names]
    taught = [each for each in labelled if scope.snapshot.names.code(each.annotator) in deciding]
    found = taught or _from_blobs(scope, tx, row, words) or labelled
    return sorted(found, key=lambda region: -region.confidence)


def matching(scope: Scope, tx: Transaction, row: int, query: Query) -> list[Region]:
    """The regions that confidently show what a query looks for."""
    things = []
    for term in sought(query):
        match term:
            case Description(words) | Filter("label", words):
                things.append(words)
            case Filter("layout", value):
                things += layout.things(value)
    outlined = [*dict.fromkeys(things)][:MAX_OUTLINED_TERMS]
    found = (region for words in outlined for region in where(scope, tx, row, words))
    return [region for region in found if region.confidence >= 0.5]


def _from_blobs(scope: Scope, tx: Transaction, row: int, words: str) -> list[Region]:
    space, blobs, embedder = scope.space, scope.blobs, scope.embedder
    if not (space and blobs and blobs.present[row]):
        return []
    stored = vectors.load_with_blobs(tx, embedder.blob_model, [row]).get(row)
    probe = embedder.describe(words).with_blobs
    # A kind of picture, such as "photo", is judged on the whole and has no place.
    if not (stored and probe and probe.blob_vector.any()):
        return []
    with import_lock:
        from saltic.annotator.embedding import places

    log_odds = blob_scores.of_blobs(space, blobs, probe, np.array([row]))
    found = places.find(blob_codes.expand_map(stored.blob_map)[None], log_odds)
    confidences = (1 + np.tanh((log_odds.max() + np.log(found.weight)) / 2)) / 2
    return [
        Region(words, round(float(confidence), 3), Concepts.name, found.outline(index))
        for index, confidence in enumerate(confidences)
    ]
