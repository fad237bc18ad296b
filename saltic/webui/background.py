"""Long work that a request starts and later requests watch."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from saltic.errors import InputError, SalticError
from saltic.records import Progress, Step

Work: TypeAlias = Callable[[Progress, threading.Event], object]
"""It reports its progress, and ends early when the event is set."""

MAX_RUNNING = 16

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Activity:
    """Work that is running, or that ended in an error."""

    title: str
    step: Step | None = None
    error: str = ""


@dataclass(slots=True)
class _Task:
    activity: Activity
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    successor: Work | None = None


class Background:
    def __init__(self) -> None:
        self._tasks: dict[str, _Task] = {}
        self._lock = threading.Lock()

    def start(self, title: str, work: Work) -> None:
        """If work of this title is running, the new work follows it, as it may have missed news."""
        with self._lock:
            self._tasks = {name: t for name, t in self._tasks.items() if not t.ended.is_set()}
            if running := self._tasks.get(title):
                running.successor = work
                return
            if len(self._tasks) >= MAX_RUNNING:
                raise InputError(f"{MAX_RUNNING} jobs are running already; wait for one to end")
            task = self._tasks[title] = _Task(Activity(title))
        threading.Thread(target=self._run, args=(task, work), name="saltic-background").start()

    def activities(self) -> list[Activity]:
        """An error stays listed until other work is started."""
        with self._lock:
            tasks = self._tasks.values()
            return [t.activity for t in tasks if t.activity.error or not t.ended.is_set()]

    def close(self) -> None:
        """Stop everything, and wait until it has stopped."""
        with self._lock:
            tasks = list(self._tasks.values())
            for task in tasks:
                task.successor = None
                task.stop.set()
        for task in tasks:
            task.ended.wait()

    def _run(self, task: _Task, work: Work | None) -> None:
        title = task.activity.title

        def progress(step: Step) -> None:
            task.activity = Activity(title, step)

        while work:
            try:
                work(progress, task.stop)
            except SalticError as error:
                task.activity = Activity(title, error=str(error))
            except Exception:
                log.exception("%s failed", title)
                task.activity = Activity(title, error="it failed; the server's log says why")
            with self._lock:
                work, task.successor = task.successor, None
                if work:
                    task.activity, task.stop = Activity(title), threading.Event()
                else:
                    task.ended.set()
