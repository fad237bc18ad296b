"""Handing bodies to worker processes, without letting them pile up in memory or fill the disk."""

import asyncio
import shutil
from pathlib import Path

from saltic.crawler.harvest.reading import Body
from saltic.errors import CollectionError
from saltic.jobs.keeping import Kept
from saltic.jobs.workers import Workers

MAX_BACKLOG_BYTES = 32_000_000  # a few camera photos: enough that no worker ever waits
_RESERVE_BYTES = 1_000_000_000
_RESERVE_SHARE = 0.05  # of a disk too small to spare that much


class DiskFullError(CollectionError):
    """The crawl paused so as not to fill the disk."""


class Pool:
    """The crawl's worker processes, as seen from its event loop."""

    def __init__(
        self, workers: Workers[bytes | Body, Kept | bytes], folder: Path, min_free_mb: int | None
    ) -> None:
        self._workers = workers
        self._folder = folder
        usual = min(_RESERVE_BYTES, _RESERVE_SHARE * shutil.disk_usage(folder).total)
        self._reserve_bytes = usual if min_free_mb is None else min_free_mb * 1_000_000
        self._backlog_bytes = 0
        self._relieved = asyncio.Event()

    async def room(self) -> None:
        """Wait until another download would not merely queue."""
        while self._backlog_bytes > MAX_BACKLOG_BYTES:
            self._relieved.clear()
            await self._relieved.wait()

    async def keep(self, data: bytes) -> Kept:
        kept = await self._run(data, len(data))
        assert isinstance(kept, Kept)
        return kept

    async def read(self, body: Body) -> bytes:
        findings = await self._run(body, len(body.data))
        assert isinstance(findings, bytes)
        return findings

    async def _run(self, item: bytes | Body, size: int) -> Kept | bytes:
        self._backlog_bytes += size
        try:
            free = shutil.disk_usage(self._folder).free
            if free - self._backlog_bytes < self._reserve_bytes:
                raise DiskFullError(
                    f"paused, with {free / 1e6:,.0f} MB free on the disk of {self._folder}; "
                    "make room or lower --min-free-mb, then run the same command"
                )
            return await asyncio.wrap_future(self._workers.submit(item))
        finally:
            self._backlog_bytes -= size
            self._relieved.set()
