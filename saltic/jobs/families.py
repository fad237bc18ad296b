"""Finding the relatives of pending pictures, and so their families.

Embeddings and fingerprints propose, and workers confirm by local features. Only the best copy of
each picture takes part, and only once it has an embedding.
"""

import logging
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from saltic.annotator import registry
from saltic.errors import ModelUnavailableError, PictureError
from saltic.imaging.fingerprints import LAYOUT_LENGTH, Fingerprints
from saltic.imaging.relatives.kinship import Kinship
from saltic.index.catalog import copies, families, images
from saltic.index.catalog.schema import batches
from saltic.index.neighbors import Rows, UnitVectors
from saltic.index.search_index.follower import SearchIndex
from saltic.index.store import Store
from saltic.jobs.relative_proposals import Proposer
from saltic.jobs.relative_verification import Proposal, RelativeVerifier
from saltic.jobs.workers import Workers
from saltic.records import Progress, Step, silent
from saltic.unit_vectors import unit

log = logging.getLogger(__name__)

_TITLE = "Finding near-duplicates"
_ROUND_ROWS = 16_384
_SAVED_TOGETHER = 256
_MAX_POOL_WHILE_WAITING = 20_000  # reading the pool takes 13 ms for each thousand


def find_relatives(
    store: Store,
    index: SearchIndex,
    progress: Progress = silent,
    stop: threading.Event | None = None,
    *,
    only: Sequence[str] | None = None,
) -> None:
    """Look for the relatives of each pending picture, or `only` of those with these ids.

    `only` is for a person who is waiting, so in a large collection it leaves them pending.
    The index must have caught up, and is caught up again. It can be stopped at any point, and
    several processes may run it at once.
    """
    snapshot, embedder = index.snapshot(), registry.embedder(store.settings)
    if not (space := snapshot.spaces and snapshot.spaces.get(embedder.model)):
        return
    pending = np.flatnonzero(snapshot.families.pending(embedder.model) & space.embedded)
    pool = np.flatnonzero(snapshot.pictures.best_copies & space.embedded)
    if only is not None:
        if len(pool) > _MAX_POOL_WHILE_WAITING:
            return
        with store.catalog.reading() as tx:
            named = images.with_copies(tx, images.rows_of(tx, only).values())
        pending = pending[np.isin(pending, named)]
    if not len(pending):
        return
    try:
        centre = embedder.centre
    except ModelUnavailableError as error:
        log.warning("Finding near-duplicates is left for `saltic annotate`: %s", error)
        return
    progress(Step(_TITLE, 0, len(pending)))
    proposer = Proposer(
        snapshot.pictures,
        lambda rows: unit(space.vectors[rows] - centre),
        _layouts(store, pool),
        pool,
        len(pending),
    )
    rounds = (proposer.proposals(np.array(rows)) for rows in batches(pending, _ROUND_ROWS))
    done = 0
    with Workers(RelativeVerifier(store.files), store.settings.workers) as workers:
        for batch in batches(chain.from_iterable(rounds), _SAVED_TOGETHER):
            if (found := _confirmed(workers, batch, stop)) is None:
                break
            with store.catalog.writing() as tx:
                families.record(tx, embedder.model, [each.row for each in batch], found)
            done += len(batch)
            progress(Step(_TITLE, done, len(pending)))
    index.catch_up(progress)


def _confirmed(
    workers: Workers[Proposal, dict[int, Kinship]],
    proposals: Iterable[Proposal],
    stop: threading.Event | None,
) -> dict[tuple[int, int], Kinship] | None:
    """The kinship of each pair of rows that are relatives. None if the work was stopped."""
    found: dict[tuple[int, int], Kinship] = {}
    for proposal, future in workers.map(each for each in proposals if each.runs):
        if stop and stop.is_set():
            break
        with suppress(PictureError):  # it crashed a decoder, as it would every time
            for row, kinship in future.result().items():
                if (row, proposal.row) not in found:
                    found[proposal.row, row] = kinship
    return None if stop and stop.is_set() else found


def _layouts(store: Store, pool: Rows) -> UnitVectors:
    layouts = np.zeros((pool[-1] + 1, LAYOUT_LENGTH), np.int8)
    for rows in batches(pool.tolist()):
        with store.catalog.reading() as tx:
            entries = copies.entries(tx, rows)
        fingerprints = Fingerprints([entry.fingerprint for entry in entries])
        layouts[[entry.row for entry in entries]] = fingerprints.layouts()
    return lambda rows: unit(layouts[rows].astype(np.float32))
