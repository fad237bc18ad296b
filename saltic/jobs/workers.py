"""Worker processes for decoding and inference, which a bad picture may crash or hang.

The standard pools lose every task when one process dies, need a `__main__` guard, and outlive a
killed parent. Here each process holds one task, so a death has one suspect, and it ends when its
pipe closes.
"""

import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Generic, Self, TypeVar

from saltic.errors import PictureError, SalticError
from saltic.jobs import children

Item = TypeVar("Item")
Result = TypeVar("Result")

TASK_TIMEOUT_S = 300
_ATTEMPTS = 2  # a process may have been killed from outside, through no fault of its task
_PROGRAM = (
    f"import gc; gc.set_threshold({children.ALLOCATIONS_PER_COLLECTION});"
    f"from {__name__} import serve; serve()"
)
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Workers(Generic[Item, Result]):
    """Calls `job` on items in up to `count` processes (0: one per core), started as needed.

    Each process gets one pickled copy of `job`, which can keep a model loaded between items.
    An item that kills its process fails with a `PictureError`.
    """

    def __init__(self, job: Callable[[Item], Result], count: int = 0) -> None:
        self.count = count or core_count()
        self._job = pickle.dumps(job)
        self._threads = ThreadPoolExecutor(self.count, "saltic-worker")
        self._processes: dict[int, _Process] = {}
        self._closed = False

    def submit(self, item: Item) -> Future[Result]:
        return self._threads.submit(self._run, item)

    def map(self, items: Iterable[Item], ahead: int = 8) -> Iterator[tuple[Item, Future[Result]]]:
        """Each item in order, with its future, reading only `ahead` items per process ahead."""
        waiting: deque[tuple[Item, Future[Result]]] = deque()
        for item in items:
            waiting.append((item, self.submit(item)))
            if len(waiting) > ahead * self.count:
                yield waiting.popleft()
        yield from waiting

    def close(self) -> None:
        """Abandon what has not finished."""
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in list(self._processes.values()):
            process.kill()
        self._threads.shutdown()
        for process in self._processes.values():
            process.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, item: Item) -> Result:
        thread = threading.get_ident()
        for _ in range(_ATTEMPTS):
            if self._closed:
                raise SalticError("the work was stopped")
            if thread not in self._processes:
                self._processes[thread] = _Process(self._job)
            try:
                result: Result = self._processes[thread].call(item)
            except _Died:
                status = self._processes.pop(thread).close()
            else:
                return result
        if status == -signal.SIGALRM:
            raise PictureError("too slow to decode", f"over {TASK_TIMEOUT_S} s")
        if status >= 0:
            raise SalticError(f"a worker process ended with status {status}")
        raise PictureError("crashed the decoder", signal.strsignal(-status) or "")


class _Died(Exception):
    pass


class _Process:
    def __init__(self, job: bytes) -> None:
        self._popen = children.launch(_PROGRAM, _ONE_THREAD)
        self._unsent = job

    def call(self, item: object) -> Any:
        assert self._popen.stdin and self._popen.stdout
        try:
            self._popen.stdin.write(self._unsent)
            self._unsent = b""
            pickle.dump(item, self._popen.stdin, pickle.HIGHEST_PROTOCOL)
            self._popen.stdin.flush()
            result, error = pickle.load(self._popen.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise _Died from None
        if error:
            raise error
        return result

    def kill(self) -> None:
        self._popen.kill()

    def close(self) -> int:
        """Wait for the process to end, and return its status."""
        with suppress(BrokenPipeError), self._popen:
            pass
        return self._popen.wait()


def serve() -> None:
    """The life of a worker process: read the job, then answer items until the pipe closes."""
    answers = children.pipe_to_parent()
    try:
        job = pickle.load(sys.stdin.buffer)
        while True:
            item = pickle.load(sys.stdin.buffer)
            signal.alarm(TASK_TIMEOUT_S)
            answer = children.attempt(job, item, where="a worker process")
            signal.alarm(0)
            pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        os._exit(0)  # the parent has gone
