"""What a job is: to whoever watches it, to its own work, and to the runner."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from saltic.records import Step

_LOOK_EVERY_S = 0.05

Choices: TypeAlias = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Job:
    """A job that has not finished."""

    kind: str
    title: str
    state: Literal["waiting", "running", "failed"]
    """A job is waiting when no process has it, as after a restart."""
    choices: Choices
    step: Step | None = None
    error: str = ""


class Stop(threading.Event):
    """A request to stop one piece of work, which a request to stop `everything` includes."""

    def __init__(self, everything: threading.Event) -> None:
        super().__init__()
        self._everything = everything

    def is_set(self) -> bool:
        return super().is_set() or self._everything.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while not self.is_set() and (left_s := deadline - time.monotonic()) > 0:
            super().wait(min(left_s, _LOOK_EVERY_S))
        return self.is_set()


@dataclass(slots=True)
class Attempt:
    """One run of a job in this process, as the job's work sees it."""

    key: str
    choices: Choices
    revision: int
    stop: Stop
    """When this is set, the work should keep what it has done and return."""
    step: Step | None = None

    def progress(self, step: Step) -> None:
        self.step = step

    def checkpoint(self, step: Step) -> None:
        """The `Progress` for work that takes no `stop`, but keeps what it has done on Ctrl-C."""
        if self.stop.is_set():
            raise KeyboardInterrupt
        self.step = step


Work: TypeAlias = Callable[[Attempt], None]


@dataclass(frozen=True, slots=True)
class Kind:
    title: str
    work: Work
    enqueue: Callable[[], None] | None = None
    """Adds the jobs of this kind whose time has come. Runners that take up jobs call it."""
    has_files: Callable[[Choices], bool] = lambda choices: True
    """Whether this machine has the files that a job reads. If not, it leaves the job to others."""
    is_limited: bool = True
    """Whether there may be no more than `runner.MAX_JOBS` of them."""
