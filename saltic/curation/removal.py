"""Removing images: to the trash and back, and from the trash for good.

Deleting for good always takes two steps. An entry of the trash first expires, by age or on request,
and `delete_expired` then deletes it. So whatever command comes next can finish an interrupted one.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from datetime import UTC, datetime, timedelta
from typing import get_args

from saltic.index import reserve
from saltic.index.catalog import (
    blocks,
    captures,
    copies,
    frontier,
    http_cache,
    images,
    later_pages,
    mentions,
    page_versions,
    sightings,
    trash,
)
from saltic.index.catalog.blocks import Block
from saltic.index.catalog.database import DiskFullError
from saltic.index.catalog.schema import Transaction, batches
from saltic.index.catalog.trash import TrashedFile
from saltic.index.files import Kind
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store
from saltic.jobs.returning_pictures import marks_of
from saltic.records import Image, Progress, Step, silent

log = logging.getLogger(__name__)

KEPT_FOR = timedelta(days=30)

# Few enough that a batch's writes fit in the disk's reserve, and never hold up other writers.
_BATCH_SIZE = 100


def plan(store: Store, ids: Iterable[str]) -> list[Block]:
    """The blocks that removing these files would make, each before those of its lesser copies.

    The later pages of a file count as part of its picture, so that they are restored with it.
    """
    now, planned = datetime.now(UTC), []
    with store.catalog.reading() as tx:
        found = _by_picture(tx, set(images.rows_of(tx, ids).values()))
        pictures = {group: image.id for _, image, group in reversed(found)}
        spared = _spared_addresses(tx, {row for row, _, _ in found})
        for batch in batches(found, _BATCH_SIZE):
            rows = [row for row, _, _ in batch]
            places = sightings.of_images(tx, rows)
            fingerprints = {entry.row: entry.fingerprint for entry in copies.entries(tx, rows)}
            for row, image, group in batch:
                seen = places.get(row, {}).values()
                urls = {each.url for each in seen}
                # A crawl falls back on the size that a page embeds, once the larger one is gone.
                watched = urls | {each.context.embedded_url for each in seen}
                watched = {url for url in watched if captures.address(url) not in spared[group]}
                marks = marks_of(fingerprints[row], watched)
                planned.append(Block(image.id, pictures[group], min(urls, default=""), now, marks))
    return planned


def carry_out(
    store: Store, planned: Sequence[Block], progress: Progress = silent, *, for_good: bool = False
) -> int:
    """Block exactly these files and move them to the trash, or delete them. Returns how many."""
    store.catalog.require_writable()
    reserve.draw(store.folder)
    delete_expired(store)  # one of these images may have been here before
    expires, by_id = datetime.now(UTC) + KEPT_FOR, {block.id: block for block in planned}

    @retry_on_outage
    def put(ids: Sequence[str]) -> set[str]:
        with store.catalog.writing_durably() as tx:
            moved = trash.put(tx, [by_id[id_] for id_ in ids], expires)
            return trash.expire(tx, ids) if for_good else moved

    removed = done = 0
    for batch in batches(by_id, _BATCH_SIZE):
        removed += len(_expire_and_unlink(store, batch, put) if for_good else put(batch))
        done += len(batch)
        progress(Step("Removing", done, len(planned)))
    if for_good:
        delete_expired(store, progress)
    return removed


def restore(
    store: Store, files: Sequence[TrashedFile], progress: Progress = silent
) -> list[TrashedFile]:
    """Put files back with all that belonged to them, and lift their blocks.

    Returns those that were still in the trash.
    """

    @retry_on_outage
    def put_back(batch: Sequence[TrashedFile]) -> list[TrashedFile]:
        with store.catalog.writing_durably() as tx:
            rows = trash.restore(tx, (each.id for each in batch))
            # Other encodings that arrived meanwhile were blocked for these pictures' sake.
            blocked = blocks.of_pictures(tx, {each.picture for each in batch if each.id in rows})
            blocks.delete(tx, blocked - trash.among(tx, blocked))
        return [each for each in batch if each.id in rows]

    restored: list[TrashedFile] = []
    for batch in batches(files, _BATCH_SIZE):
        restored += put_back(batch)
        progress(Step("Restoring", len(restored), len(files)))
    return restored


def delete_for_good(
    store: Store, files: Sequence[TrashedFile], progress: Progress = silent
) -> list[TrashedFile]:
    """Delete files that are in the trash, and return those that still were. Their blocks stay."""
    store.catalog.require_writable()
    reserve.draw(store.folder)

    @retry_on_outage
    def expire(ids: Sequence[str]) -> set[str]:
        with store.catalog.writing_durably() as tx:
            return trash.expire(tx, ids)

    deleted = set[str]()
    for batch in batches((each.id for each in files), _BATCH_SIZE):
        deleted |= _expire_and_unlink(store, batch, expire)
    delete_expired(store, progress)
    return [each for each in files if each.id in deleted]


@retry_on_outage
def delete_expired(store: Store, progress: Progress = silent) -> list[str]:
    """Delete all that is left of the files whose time in the trash is over. Returns their ids."""
    with store.catalog.reading() as tx:
        ids = trash.expired(tx)
        urls = trash.urls_of(tx, ids)
        # An image whose block was lifted may have been stored anew since it expired.
        unused = set(ids) - images.rows_of(tx, ids).keys()
    if not ids or store.catalog.read_only:
        return []
    reserve.draw(store.folder)
    _delete_files(store, unused)
    for place in store.catalog.delete_backups(unused):
        log.warning("Deleted %s, an old catalog that held pictures deleted for good", place)
    forget_crawled(store, urls)
    done = 0
    for batch in batches(ids, 20 * _BATCH_SIZE):  # each batch scans the keys of all copies
        with store.catalog.writing() as tx:
            trash.delete(tx, batch)
        done += len(batch)
        progress(Step("Deleting", done, len(ids)))
    store.catalog.erase_log()
    return ids


def blocked(store: Store) -> list[Block]:
    with store.catalog.reading() as tx:
        return blocks.load(tx)


def forget_crawled(store: Store, urls: Set[str]) -> None:
    """Drop what crawls remember of the pictures at these URLs: their text, and inline bytes."""
    if not urls:
        return
    with store.catalog.reading() as tx:  # the search is long, and need not hold up writers
        documents = http_cache.naming(tx, urls)
        earlier = page_versions.naming(tx, urls)
        waiting = mentions.naming(tx, urls)
        tasks = frontier.holding(tx, urls)
    for batch in batches(documents):
        with store.catalog.writing() as tx:
            for key in batch:
                http_cache.forget_pictures(tx, key, urls)
    with store.catalog.writing() as tx:
        for task in tasks:
            frontier.forget(tx, *task)
        mentions.forget(tx, waiting)
        page_versions.delete(tx, earlier)


def _by_picture(tx: Transaction, rows: Set[int]) -> list[tuple[int, Image, int]]:
    """The row, image and group of these files, best first, each before its later pages."""
    later = later_pages.of_files(tx, rows)
    files = images.load_with_groups(tx, rows - {row for each in later.values() for row in each})
    files.sort(key=lambda each: (each[2], -each[1].width * each[1].height, -each[1].bytes))
    found = []
    for row, image, group in files:
        numbers = later.get(row, {})
        loaded = images.load(tx, numbers)
        found.append((row, image, group))
        found += [(page, loaded[page], group) for page in sorted(numbers, key=numbers.__getitem__)]
    return found


def _spared_addresses(tx: Transaction, rows: Set[int]) -> dict[int, set[int]]:
    """For each group, where its copies that stay are found. New encodings there are welcome."""
    groups = copies.groups_of(tx, rows)
    addresses: dict[int, set[int]] = defaultdict(set)
    for row, seen in sightings.of_images(tx, groups.keys() - rows).items():
        addresses[groups[row]] |= {captures.address(each.url) for each in seen.values()}
    return addresses


def _expire_and_unlink(
    store: Store, ids: Sequence[str], expire: Callable[[Sequence[str]], set[str]]
) -> set[str]:
    """Call `expire`, which commits files to deletion, and delete those to make room for more."""
    try:
        expired = expire(ids)
    except DiskFullError:  # even the reserve is spent, so the files have to go first
        _delete_files(store, ids)
        return expire(ids)
    _delete_files(store, expired)
    return expired


def _delete_files(store: Store, ids: Iterable[str]) -> None:
    for id_ in ids:
        for kind in get_args(Kind):
            store.files.delete(kind, id_)
        (store.strays / id_).unlink(missing_ok=True)
