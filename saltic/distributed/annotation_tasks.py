"""Annotating pictures in Ray tasks.

The results come back here, so workers never need the catalog.
"""

from __future__ import annotations

import copyreg
import io
import logging
import pickle
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple, replace
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import ray

from saltic.distributed.gpu_embedders import GpuEmbedders
from saltic.distributed.tasks import (
    FILES_VARIABLES,
    LOOK_EVERY_S,
    RETRIES,
    adopt,
    credentials,
    result_of,
    total,
)
from saltic.errors import PictureError
from saltic.index.files import Files
from saltic.index.files.local import LocalFiles
from saltic.jobs.annotation_worker import AnnotationWorker, Findings, Task
from saltic.jobs.workers import Workers, settled
from saltic.lazy_imports import import_lock
from saltic.records import silent
from saltic.settings import Settings

log = logging.getLogger(__name__)

BATCH = 8
"""Pictures in a task: enough to make Ray's overhead small, and few enough to share out evenly."""
_BATCHES_PER_CORE = 3  # so that no worker waits while results are being saved
_PROBE_GPUS = 0.01  # any share of a GPU makes it visible to a task


class RayPool:
    """A `Pool` that keeps every core of the cluster supplied, however many come and go."""

    def __init__(self, worker: AnnotationWorker, settings: Settings, stop: threading.Event) -> None:
        self._files, self._stop = worker.files, stop
        self._pickled_worker = ray.put(pickled_for_any_node(worker))
        self._variables = credentials(*FILES_VARIABLES) if settings.files_url else {}
        self._running: dict[ray.ObjectRef[Any], list[Task]] = {}
        self._embedders = GpuEmbedders(self._pickled_worker)

    def map(self, items: Iterable[Task]) -> Iterator[tuple[Task, Future[Findings]]]:
        self._cancel()  # whatever an abandoned call left running
        remaining = iter(items)
        put_back: list[list[Task]] = []
        while not self._stop.is_set():
            room = _BATCHES_PER_CORE * max(1, int(total("CPU")))
            while len(self._running) < room and (
                batch := put_back.pop() if put_back else list(islice(remaining, BATCH))
            ):
                if not self._submit(batch):
                    put_back.append(batch)
                    break
            if not (self._running or put_back):
                return
            for done in ray.wait(list(self._running), timeout=LOOK_EVERY_S)[0]:
                batch = self._running.pop(done)
                if self._embedders.has_lost(done):
                    put_back.append(batch)
                else:
                    yield from zip(batch, map(_as_future, result_of(done)), strict=True)

    def close(self) -> None:
        self._cancel()
        self._embedders.close()

    def _cancel(self) -> None:
        while self._running:
            ray.cancel(self._running.popitem()[0])

    def _submit(self, batch: list[Task]) -> bool:
        """Start a batch, unless it must wait for a GPU, and return whether it started."""
        on_gpu = batch[0].model is None and self._can_use_gpus
        if on_gpu and not self._embedders.has_one_ready():
            return False
        # Cheap labels must not wait for a node to fetch the embedding's model.
        sent = [replace(each, others=()) if on_gpu else each.without_embedding() for each in batch]
        if isinstance(self._files, LocalFiles):  # which other machines cannot read
            sent = [_with_original(self._files, task) for task in sent]
        call = EXAMINE.remote(self._pickled_worker, sent, self._variables, on_gpu)
        self._running[self._embedders.submit(call) if on_gpu else call] = batch
        return True

    @cached_property
    def _can_use_gpus(self) -> bool:
        if not total("GPU"):
            return False
        with import_lock:
            from saltic.annotator.models.runtime import has_gpu

        usable = bool(result_of(ray.remote(num_cpus=0, num_gpus=_PROBE_GPUS)(has_gpu).remote()))
        if not usable:
            log.warning(
                "The cluster's GPUs stay idle, since its nodes lack onnxruntime-gpu or CUDA."
            )
        return usable


def _as_future(outcome: Any) -> Future[Findings]:
    return settled({}, outcome) if isinstance(outcome, PictureError) else settled(outcome, None)


def pickled_for_any_node(worker: AnnotationWorker) -> bytes:
    """Pickle a worker, with `_for_any_node` applied wherever an annotator holds the settings."""
    pickler = pickle.Pickler(file := io.BytesIO())
    pickler.dispatch_table = copyreg.dispatch_table | {
        Settings: lambda settings: (Settings, astuple(_for_any_node(settings)))
    }
    pickler.dump(worker)
    return file.getvalue()


def _for_any_node(settings: Settings) -> Settings:
    """Return the settings without secrets, and with the cache relative to each node's home."""
    cache = Path(settings.cache_dir)
    if cache.is_relative_to(Path.home()):
        cache = "~" / cache.relative_to(Path.home())
    return replace(settings.without_secrets(), cache_dir=str(cache))


def examine(
    pickled: bytes, batch: Sequence[Task], variables: Mapping[str, str], only_decode: bool
) -> list[object]:
    """Annotate a batch on a node, or decode it for a GPU. A picture that fails gives its error.

    Later originals are fetched while the first are annotated.
    """
    adopt(variables)
    worker, process = _process(pickled, only_decode)
    if not only_decode:
        for task in {task.others: task for task in batch}.values():
            worker.prepare(task, silent)  # or a long download would pass for a picture that hangs
    with ThreadPoolExecutor(len(batch)) as threads:
        fetched = threads.map(partial(_with_original, worker.files), batch)
        futures = [process.submit(task) for task in fetched]
    errors = [future.exception() for future in futures]
    return [
        error if isinstance(error, PictureError) else future.result()
        for future, error in zip(futures, errors, strict=True)
    ]


EXAMINE = ray.remote(num_cpus=1, max_retries=RETRIES)(examine)


@lru_cache(2)
def _process(pickled: bytes, only_decode: bool) -> tuple[AnnotationWorker, Workers[Task, object]]:
    """Return this Ray worker's child process, which keeps the models loaded.

    If a picture crashes a decoder, only the child dies.
    """
    worker: AnnotationWorker = pickle.loads(pickled)
    return worker, Workers(worker.decode if only_decode else worker, 1)


def _with_original(files: Files, task: Task) -> Task:
    with suppress(FileNotFoundError):  # the worker says what that means
        return replace(task, data=task.data or files.read("originals", task.id))
    return task
