"""Handing bodies to worker processes, without letting them pile up in memory or fill the disk."""

import asyncio
import shutil
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, cast

from saltic.crawler.harvest.body_worker import Body, Input, Output, ParsedDocument, Start, Thumbnail
from saltic.errors import CollectionError
from saltic.jobs.intake_worker import StoredPicture
from saltic.jobs.workers import Workers, settled

MAX_BACKLOG_BYTES = 32_000_000  # a few camera photos: enough that no worker ever waits
_BATCH_BYTES = 500_000  # about 15 ms of decoding
_RESERVE_BYTES = 1_000_000_000
_RESERVE_SHARE = 0.05  # of a disk too small to spare that much

Readers: TypeAlias = Workers[Input, Output]


class DiskFullError(CollectionError):
    """The crawl paused so as not to fill the disk."""


@dataclass(frozen=True, slots=True)
class _Waiting:
    item: Input
    size: int
    outcome: asyncio.Future[Future[Output]]


class Pool:
    """The crawl's worker processes, as seen from its event loop."""

    def __init__(self, workers: Readers, folder: Path, min_free_mb: int | None) -> None:
        self._workers = workers
        self._folder = folder
        usual = min(_RESERVE_BYTES, _RESERVE_SHARE * shutil.disk_usage(folder).total)
        self._reserve_bytes = usual if min_free_mb is None else min_free_mb * 1_000_000
        self._backlog_bytes = 0
        self._relieved = asyncio.Event()
        self._queue: deque[_Waiting] = deque()
        self._feeders: set[asyncio.Task[None]] = set()

    async def room(self) -> None:
        """Wait until another download would not merely queue."""
        while self._backlog_bytes > MAX_BACKLOG_BYTES:
            self._relieved.clear()
            await self._relieved.wait()

    async def store(self, data: bytes) -> StoredPicture:
        """Check a picture and write its files. Raises `PictureError` if it is not usable."""
        stored = await self._run(data, len(data))
        assert isinstance(stored, StoredPicture)
        return stored

    async def parse(self, body: Body) -> ParsedDocument:
        parsed = await self._run(body, len(body.data))
        assert isinstance(parsed, ParsedDocument)
        return parsed

    async def side_px(self, start: bytes) -> int:
        side_px = await self._run(Start(start), len(start))
        assert isinstance(side_px, int)
        return side_px

    async def is_textured(self, image_id: str) -> bool:
        return bool(await self._run(Thumbnail(image_id), 0))

    async def _run(self, item: Input, size: int) -> Output:
        waiting = _Waiting(item, size, asyncio.get_running_loop().create_future())
        self._queue.append(waiting)
        self._backlog_bytes += size
        # Handing a batch over costs as much as a small picture, so those wait to go together.
        room_bytes = len(self._feeders) * _BATCH_BYTES // 2
        can_wait = isinstance(item, bytes) and self._backlog_bytes < room_bytes
        # One batch more than there are workers, so that the next is ready when one finishes.
        if len(self._feeders) <= self._workers.count and not can_wait:
            self._feeders.add(asyncio.create_task(self._feed()))
        try:
            return (await waiting.outcome).result()
        finally:
            self._backlog_bytes -= size
            self._relieved.set()

    async def _feed(self) -> None:
        while self._queue:
            batch, size = [], 0
            while self._queue and size < _BATCH_BYTES:
                batch.append(self._queue.popleft())
                size += batch[-1].size
            try:
                self._check_disk()
                items = [waiting.item for waiting in batch]
                outcomes = await asyncio.wrap_future(self._workers.submit_all(items))
            except Exception as error:
                outcomes = [settled(cast("Output", 0), error)] * len(batch)  # which ends the crawl
            for waiting, outcome in zip(batch, outcomes, strict=True):
                if not waiting.outcome.done():
                    waiting.outcome.set_result(outcome)
        self._feeders.remove(cast("asyncio.Task[None]", asyncio.current_task()))

    def _check_disk(self) -> None:
        free = shutil.disk_usage(self._folder).free
        if free - self._backlog_bytes < self._reserve_bytes:
            raise DiskFullError(
                f"paused, with {free / 1e6:,.0f} MB free on the disk of {self._folder}; "
                "make room or lower --min-free-mb, then run the same command"
            )
