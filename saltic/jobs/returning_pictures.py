"""Recognising a removed picture when its site serves it again, resized or re-encoded."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from saltic.imaging.fingerprints import Fingerprints
from saltic.index.catalog import blocks, captures, images, sightings
from saltic.index.catalog.schema import Transaction
from saltic.jobs.intake_worker import StoredPicture


def block_returning(tx: Transaction, arrivals: Sequence[tuple[StoredPicture, str]]) -> None:
    """Block the new files that look like a removed picture, and are at one of its URLs."""
    if not arrivals or not blocks.any_marks(tx):
        return
    stored = images.rows_of(tx, {kept.image.id for kept, _ in arrivals})  # spared copies
    new = [(k.image.id, url, marks_of(k.fingerprint, [url])) for k, url in arrivals]
    found = blocks.marked(tx, {mark for _, _, marks in new for mark in marks})
    returning = {
        id_: replace(found[min(shared)], id=id_, url=url)
        for id_, url, marks in new
        if id_ not in stored and (shared := marks & found.keys())
    }
    blocks.add(tx, (returning[id_] for id_ in returning.keys() - blocks.among(tx, returning)))


def marks_of(fingerprint: bytes, urls: Iterable[str]) -> frozenset[int]:
    """Digests of which a copy at one of these URLs shares at least one. They hold no pixels.

    The look alone would shut out look-alikes everywhere, and the URL alone whatever comes next
    under a name such as `latest.jpg`.
    """
    keys = Fingerprints([fingerprint]).keys()[0].tolist()
    addresses = {captures.address(url) for url in urls if url}
    return frozenset(sightings.key(f"{address} {key}") for address in addresses for key in keys)
