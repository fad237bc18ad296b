"""Progress on stderr: bars on a terminal, and a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from saltic.cli.common.terminal import note, printable
from saltic.records import Progress, Step

LOG_INTERVAL_S = 10


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A `Progress` that any thread may call."""
    if sys.stderr.isatty():
        with _bars() as progress:
            yield progress
    else:
        yield _log_lines()


class _Pace:
    """Words each task's count, rate and time left."""

    def __init__(self) -> None:
        self._starts: dict[str, tuple[float, int]] = {}

    def describe(self, step: Step) -> str:
        now = time.monotonic()
        started, first = self._starts.setdefault(step.task, (now, step.done))
        unit, size = ("MB", 1e6) if step.unit == "bytes" else (step.unit, 1)
        total = f"/{step.total / size:,.0f}" if step.total else ""
        text = f"{step.done / size:,.0f}{total} {unit}"
        if step.done <= first or now <= started:
            return text
        rate = (step.done - first) / (now - started)
        text += f", {rate / size:,.1f}/s"
        if step.total and step.done < step.total:
            minutes, seconds = divmod(round((step.total - step.done) / rate), 60)
            text += f", {minutes // 60}:{minutes % 60:02}:{seconds:02} left"
        return text


@contextmanager
def _bars() -> Iterator[Progress]:
    from rich import console, progress

    pace, lock = _Pace(), threading.Lock()
    tasks: dict[str, progress.TaskID] = {}
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TextColumn("{task.fields[pace]}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    def show(step: Step) -> None:
        with lock:
            if step.task not in tasks:
                tasks[step.task] = bars.add_task(printable(step.task), total=None, pace="")
            task = tasks[step.task]
            bars.update(task, completed=step.done, total=step.total, pace=pace.describe(step))

    with bars:
        yield show


def _log_lines() -> Progress:
    pace = _Pace()
    logged: dict[str, float] = {}
    latest: dict[str, Step] = {}

    def show(step: Step) -> None:
        if step.done == step.total and step == latest.get(step.task):
            return  # it ended before the others
        latest[step.task] = step
        text, now = pace.describe(step), time.monotonic()
        if now - logged.setdefault(step.task, now) >= LOG_INTERVAL_S:
            logged[step.task] = now
            note(f"{step.task}: {text}")

    return show
