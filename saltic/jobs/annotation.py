"""Annotating what is pending: every image that lacks a result from an annotator's version."""

import threading
from collections.abc import Sequence
from contextlib import closing

from saltic.annotator import registry
from saltic.annotator.base import Annotator, PixelAnnotator
from saltic.index.catalog import annotations
from saltic.index.store import Store
from saltic.jobs.annotation_run import AnnotationSummary, Run
from saltic.jobs.annotation_stage import Stage
from saltic.jobs.annotation_worker import (
    AnnotationWorker,
    PoolMaker,
)
from saltic.jobs.local_pool import LocalPool
from saltic.records import Progress, silent

__all__ = ["AnnotationSummary", "annotate", "forget_failures"]

_IDLE_S = 0.2


def annotate(
    store: Store,
    annotators: Sequence[Annotator],
    progress: Progress = silent,
    *,
    stop: threading.Event | None = None,
    all_stored: threading.Event | None = None,
    make_pool: PoolMaker | None = None,
) -> AnnotationSummary:
    """Run the annotators until nothing is pending and, if given, `all_stored` is set."""
    stop = stop or threading.Event()
    by_pixels = {each.name: each for each in annotators if isinstance(each, PixelAnnotator)}
    worker = AnnotationWorker(store.files, by_pixels, registry.embedder(store.settings))
    pool = make_pool(worker) if make_pool else LocalPool(worker, store.settings.workers)
    run = Run(store, pool, progress, stop, gives_way=not make_pool)
    stages = [Stage(run, each) for each in sorted(annotators, key=lambda each: each.cost_ms)]
    with closing(pool):
        while not stop.is_set():
            complete = not all_stored or all_stored.is_set()
            run.is_waiting = False
            if any(stage.take_turn(complete, stages[n + 1 :]) for n, stage in enumerate(stages)):
                continue
            if complete and not run.is_waiting:
                break
            (all_stored if all_stored and not complete else stop).wait(_IDLE_S)
    run.summary.stopped = stop.is_set()
    return run.summary


def forget_failures(store: Store) -> None:
    """Make pending again every picture that an annotator failed on."""
    with store.catalog.writing() as tx:
        annotations.forget_failures(tx)
