"""Keeping a collection's index up with its catalog, from any number of processes."""

import hashlib
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from saltic.index.catalog import changes
from saltic.index.catalog.schema import Transaction
from saltic.index.search_index import manifest as manifests
from saltic.index.search_index import verification, writer
from saltic.index.search_index.manifest import DamagedIndex, Manifest
from saltic.index.search_index.snapshot import Snapshot
from saltic.index.search_index.vectors import BLOBS, VECTORS
from saltic.index.store import Store
from saltic.records import Progress, silent

_CHANGED_IN_PLACE = ("", VECTORS.suffix, BLOBS.suffix)


class SearchIndex:
    """A collection's search index.

    One process at a time, the holder of a file lock, applies the catalog's changes to it. The
    others go on reading the last snapshot that was published.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._root = _root(store)
        self._snapshot: Snapshot | None = None
        self._loading = threading.Lock()

    def snapshot(self, progress: Progress = silent) -> Snapshot:
        """Return an up-to-date snapshot or, while another process is indexing, the last one.

        Someone is waiting for it. So a missing index is built in a hurry, and left to `complete`.
        """
        with self._store.catalog.reading() as tx:
            latest = changes.latest(tx)
        held = self._snapshot
        if held and held.manifest.point == latest and not held.manifest.lacks_word_forms:
            return held
        manifest = self._usable()
        if not manifest or manifest.point != latest:
            with suppress(Timeout), self._locked("writing", wait=not manifest):
                manifest = self._catch_up(progress, hurried=True)
        assert manifest
        with suppress(DamagedIndex):  # perhaps it was only replaced while it was being read
            return self._load(manifest)
        with self._locked("writing"):
            try:
                return self._load(self._catch_up(progress))
            except DamagedIndex:
                return self._load(self._publish(self._build(progress)))

    def catch_up(self, progress: Progress = silent) -> None:
        """Index all the catalog's changes, first waiting for any process that is doing so."""
        with self._locked("writing"):
            self._catch_up(progress)

    def complete(self, progress: Progress = silent) -> None:
        """Like `catch_up`, and index the word forms that a hurried build left out."""
        self.catch_up(progress)
        if self._lacks_word_forms():
            with self._locked("rebuilding"):
                if self._lacks_word_forms():  # or another process was quicker
                    self._rebuild(progress)

    @contextmanager
    def editing(self) -> Iterator[Transaction]:
        """A transaction for a person's change, which is indexed when the block ends.

        The lock is taken first. Otherwise a search that came just after the commit would find the
        index behind, and do all the indexing before it returned.
        """
        self._store.catalog.require_writable()
        with self._locked("writing"):
            with self._store.catalog.writing_durably() as tx:
                yield tx
            self._catch_up(silent)

    def rebuild(self, progress: Progress = silent) -> None:
        """Index everything anew beside the index in use, and swap the two."""
        with self._locked("rebuilding"):
            self._rebuild(progress)

    def audit(self, progress: Progress = silent) -> list[str]:
        """Rebuild the index, and return the ways in which the old one differed from the new."""
        with self._locked("rebuilding"):
            fresh = self._build(progress)
            with self._locked("writing"):
                held: Snapshot | str
                with self._store.catalog.reading() as tx:
                    writer.advance(tx, self._root, fresh, progress)
                    try:
                        held = verification.caught_up(tx, self._root, self._published())
                    except DamagedIndex as error:
                        held = str(error)
                sound = self._load(self._publish(fresh))
                self._delete_other_generations(fresh)
        if isinstance(held, str):
            return [held] if fresh.position else []  # an empty collection needs no index
        return [] if held.manifest.lacks_word_forms else list(verification.differences(held, sound))

    def _rebuild(self, progress: Progress) -> None:
        manifest = self._build(progress)
        with self._locked("writing"):
            self._publish(self._advance(manifest, progress))
            self._delete_other_generations(manifest)

    def _lacks_word_forms(self) -> bool:
        return bool((manifest := self._published()) and manifest.lacks_word_forms)

    def _usable(self) -> Manifest | None:
        """The published manifest, unless it followed a history that a restored catalog lacks.

        Such an index is not merely behind: its row numbers stand for other pictures.
        """
        manifest = self._published()  # first, so that the catalog is read at least as late
        with self._store.catalog.reading() as tx:
            return manifest if manifest and changes.has_passed(tx, manifest.point) else None

    def _catch_up(self, progress: Progress, *, hurried: bool = False) -> Manifest:
        manifest = self._published()
        with self._store.catalog.reading() as tx:
            latest = changes.latest(tx)
        if manifest and manifest.point == latest:
            return manifest
        if manifest:
            with suppress(DamagedIndex):
                return self._publish(self._advance(manifest, progress))
        return self._publish(self._build(progress, hurried=hurried))

    def _build(self, progress: Progress, *, hurried: bool = False) -> Manifest:
        return self._advance(
            writer.start(self._root, self._store.identity), progress, hurried=hurried
        )

    def _advance(
        self, manifest: Manifest, progress: Progress, *, hurried: bool = False
    ) -> Manifest:
        with self._store.catalog.reading() as tx:
            writer.advance(tx, self._root, manifest, progress, hurried=hurried)
        return manifest

    def _published(self) -> Manifest | None:
        return manifests.read(self._root, self._store.identity)

    def _publish(self, manifest: Manifest) -> Manifest:
        """Make `manifest` the current one, and delete the files that it no longer names.

        Readers keep any that they have open.
        """
        manifests.publish(self._root, manifest)
        used = {file.partition(".")[0] for file in manifest.files}
        for path in (self._root / manifest.generation).iterdir():
            if path.suffix not in _CHANGED_IN_PLACE and path.name.partition(".")[0] not in used:
                with suppress(PermissionError):  # on Windows, until the last reader has closed it
                    path.unlink()
        with suppress(Timeout), self._locked("rebuilding", wait=False):
            self._delete_other_generations(manifest)
        return manifest

    def _delete_other_generations(self, manifest: Manifest) -> None:
        for path in self._root.iterdir():
            if path.is_dir() and path.name != manifest.generation:
                shutil.rmtree(path, ignore_errors=True)

    def _load(self, manifest: Manifest) -> Snapshot:
        with self._loading:
            if not self._snapshot or self._snapshot.manifest != manifest:
                self._snapshot = Snapshot(self._root, manifest, self._snapshot)
            return self._snapshot

    @contextmanager
    def _locked(self, purpose: str, *, wait: bool = True) -> Iterator[None]:
        with FileLock(self._root / f"{purpose}.lock", blocking=wait):
            yield


def _root(store: Store) -> Path:
    """Return the index's folder: in the collection or, if that is read-only, in the cache.

    Even readers need to write lock files there.
    """
    if not store.catalog.read_only:
        return store.folder / "index"
    name = hashlib.sha256(bytes(store.folder.resolve())).hexdigest()[:32]
    root = Path(store.settings.cache_dir).expanduser() / "indexes" / name
    root.mkdir(0o700, parents=True, exist_ok=True)  # it holds the text of private pages too
    return root
