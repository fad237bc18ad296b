"""Sharing annotation out over this machine's cores, and its GPU if it has one."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice

from saltic.annotator.models import runtime
from saltic.jobs.annotation_worker import AnnotationWorker, Findings, Task
from saltic.jobs.workers import Workers


class LocalPool:
    """A `Pool` of worker processes, each with its own copy of the models.

    Embedding on a GPU is the exception, since a copy for each core would exhaust its memory.
    The workers then only decode, and threads of this process share one session on the GPU.
    """

    def __init__(self, worker: AnnotationWorker, count: int) -> None:
        self._worker = worker
        # None of these starts a process or a thread before it is given work.
        self._workers = Workers(worker, count)
        self._decoders = Workers(worker.decode, count)
        self._threads = ThreadPoolExecutor(self._workers.count, "saltic-gpu")

    def map(self, items: Iterable[Task]) -> Iterator[tuple[Task, Future[Findings]]]:
        """Each task with its future. The tasks of one call are all for the same annotator."""
        tasks = iter(items)
        first = list(islice(tasks, 1))
        if first and first[0].model is None and runtime.has_gpu():
            return self._on_gpu(chain(first, tasks))
        return self._workers.map(map(_for_worker, chain(first, tasks)))

    def close(self) -> None:
        self._workers.close()
        self._decoders.close()
        self._threads.shutdown(cancel_futures=True)

    def _on_gpu(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Future[Findings]]]:
        running: deque[tuple[Task, Future[Findings]]] = deque()
        for task in tasks:
            running.append((task, self._threads.submit(self._embed, task)))
            if len(running) > 2 * self._workers.count:  # enough that no thread waits for a task
                yield running.popleft()
        yield from running

    def _embed(self, task: Task) -> Findings:
        alone = replace(task, others=())
        return self._worker.examine(self._decoders.submit(alone).result())


def _for_worker(task: Task) -> Task:
    return task.without_embedding() if None in task.others and runtime.has_gpu() else task
