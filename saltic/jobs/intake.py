"""The second half of intake: recording in the catalog the pictures whose files are stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from saltic.errors import PictureError
from saltic.index.catalog import blocks, images, later_pages, sightings, trash
from saltic.index.catalog.schema import Transaction
from saltic.index.files import Files
from saltic.jobs.intake_worker import StoredPicture
from saltic.jobs.returning_pictures import block_returning
from saltic.records import Failure, Sighting, page_url


@dataclass(frozen=True, slots=True)
class Admission:
    """What became of a batch."""

    rows: dict[str, int]
    """The row of each image that is now stored, by id."""
    new: frozenset[str]
    blocked: frozenset[str]


def admit(
    tx: Transaction,
    files: Files,
    batch: Sequence[tuple[StoredPicture, Sequence[Sighting]]],
    *,
    flushed: bool = False,
) -> Admission:
    """Record pictures with their sightings. The files of blocked ones are deleted again.

    A picture that is in the trash, but whose block was lifted, returns with all that it had.
    A caller that has `flushed` the files before `tx` began spares other writers that wait.
    """
    if batch and not flushed:
        files.flush()
    block_returning(tx, [(kept, each.url) for kept, seen in batch for each in seen])
    blocked = blocks.among(tx, (kept.image.id for kept, _ in batch))
    later = {page.image.id: (kept, n, page) for kept, _ in batch for n, page in _pages_of(kept)}
    unwanted = blocked | blocks.among(tx, later)
    unwanted |= {id_ for id_, (kept, _, _) in later.items() if kept.image.id in blocked}
    for id_ in unwanted - trash.among(tx, unwanted):
        files.delete("originals", id_)
        files.delete("thumbnails", id_)
    batch = [(kept, seen) for kept, seen in batch if kept.image.id not in blocked]
    new, rows = _add(tx, [kept for kept, _ in batch])
    if wanted := [each for id_, each in later.items() if id_ not in unwanted]:
        _, page_rows = _add(tx, [page for _, _, page in wanted])
        later_pages.add(
            tx, ((page_rows[p.image.id], rows[kept.image.id], n) for kept, n, p in wanted)
        )
    placed = [(rows[kept.image.id], sighting) for kept, seen in batch for sighting in seen]
    sightings.record(tx, placed)
    return Admission(rows, frozenset(new), frozenset(blocked))


def page_failures(kept: StoredPicture, url: str) -> list[Failure]:
    """The pages of the file at `url` that could not be stored."""
    return [
        Failure(page_url(url, number), page.reason, page.detail, url)
        for number, page in kept.pages
        if isinstance(page, PictureError)
    ]


def _pages_of(kept: StoredPicture) -> list[tuple[int, StoredPicture]]:
    return [(number, page) for number, page in kept.pages if isinstance(page, StoredPicture)]


def _add(tx: Transaction, stored: Sequence[StoredPicture]) -> tuple[dict[str, int], dict[str, int]]:
    """Record images. Returns the rows of those that are new, and the rows of all, by id."""
    new = trash.restore(tx, (kept.image.id for kept in stored))
    new |= images.add(tx, {kept.image: kept.fingerprint for kept in stored})
    return new, new | images.rows_of(tx, {kept.image.id for kept in stored} - new.keys())
