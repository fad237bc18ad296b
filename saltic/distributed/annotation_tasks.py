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
from itertools import islice, starmap
from pathlib import Path
from typing import Any, TypeAlias

import ray

from saltic.distributed.tasks import (
    FILES_VARIABLES,
    LOOK_EVERY_S,
    RETRIES,
    adopt,
    credentials,
    result_of,
)
from saltic.errors import PictureError
from saltic.index.files import Files
from saltic.index.files.local import LocalFiles
from saltic.jobs.annotation_worker import AnnotationWorker, Finding, Task
from saltic.jobs.workers import Workers, settled
from saltic.lazy_imports import import_lock
from saltic.records import silent
from saltic.settings import Settings

log = logging.getLogger(__name__)

BATCH = 8
"""Pictures in a task: enough to make Ray's overhead small, and few enough to share out evenly."""
_BATCHES_PER_CORE = 3  # so that no worker waits while results are being saved
_GPU_SHARE = 0.25  # one core decodes too slowly to keep a GPU busy

_Outcome: TypeAlias = tuple[Finding, None] | tuple[None, PictureError]


class RayPool:
    """A `Pool` that keeps every core of the cluster supplied, however many come and go."""

    def __init__(self, worker: AnnotationWorker, settings: Settings, stop: threading.Event) -> None:
        self._files, self._stop = worker.files, stop
        self._pickled_worker = ray.put(pickled_for_any_node(worker))
        self._variables = credentials(*FILES_VARIABLES) if settings.files_url else {}
        self._running: dict[ray.ObjectRef[Any], list[Task]] = {}

    def map(self, items: Iterable[Task]) -> Iterator[tuple[Task, Future[Finding]]]:
        self.close()  # whatever an abandoned call left running
        remaining = iter(items)
        while not self._stop.is_set():
            room = _BATCHES_PER_CORE * max(1, int(_total("CPU")))
            while len(self._running) < room and (batch := list(islice(remaining, BATCH))):
                self._running[self._submit(batch)] = batch
            if not self._running:
                return
            for done in ray.wait(list(self._running), timeout=LOOK_EVERY_S)[0]:
                outcomes = starmap(settled, result_of(done))
                yield from zip(self._running.pop(done), outcomes, strict=True)

    def close(self) -> None:
        while self._running:
            ray.cancel(self._running.popitem()[0])

    def _submit(self, batch: list[Task]) -> ray.ObjectRef[Any]:
        if isinstance(self._files, LocalFiles):  # which other machines cannot read
            batch = [_with_original(self._files, task) for task in batch]
        on_gpu = batch[0].annotator is None and self._can_use_gpus
        return (ON_GPU if on_gpu else ON_CPU).remote(self._pickled_worker, batch, self._variables)

    @cached_property
    def _can_use_gpus(self) -> bool:
        if not _total("GPU"):
            return False
        with import_lock:
            from saltic.annotator.models.runtime import has_gpu

        usable = bool(result_of(ray.remote(num_cpus=0, num_gpus=_GPU_SHARE)(has_gpu).remote()))
        if not usable:
            log.warning(
                "The cluster's GPUs stay idle, since its nodes lack onnxruntime-gpu or CUDA."
            )
        return usable


def _total(resource: str) -> float:
    return float(ray.cluster_resources().get(resource, 0))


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


def examine(pickled: bytes, batch: Sequence[Task], variables: Mapping[str, str]) -> list[_Outcome]:
    """Annotate a batch on a node. Later originals are fetched while the first are annotated."""
    adopt(variables)
    worker, process = _process(pickled)
    worker.prepare(batch[0], silent)  # or a long download would pass for a picture that hangs
    outcomes: list[_Outcome] = []
    with ThreadPoolExecutor(len(batch)) as threads:
        fetched = threads.map(partial(_with_original, worker.files), batch)
        futures = [process.submit(task) for task in fetched]
    for future in futures:
        try:
            outcomes.append((future.result(), None))
        except PictureError as error:
            outcomes.append((None, error))
    return outcomes


ON_CPU = ray.remote(num_cpus=1, max_retries=RETRIES)(examine)
# Ray would end a worker after each task that used a GPU, and the model with it.
ON_GPU = ray.remote(num_cpus=1, num_gpus=_GPU_SHARE, max_calls=0, max_retries=RETRIES)(examine)


@lru_cache(1)
def _process(pickled: bytes) -> tuple[AnnotationWorker, Workers[Task, Finding]]:
    """Return this Ray worker's child process, which keeps the models loaded.

    If a picture crashes a decoder, only the child dies.
    """
    worker: AnnotationWorker = pickle.loads(pickled)
    return worker, Workers(worker, 1)


def _with_original(files: Files, task: Task) -> Task:
    with suppress(FileNotFoundError):  # the worker says what that means
        return replace(task, data=task.data or files.read("originals", task.id))
    return task
