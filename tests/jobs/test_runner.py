"""Each `Runner` here stands for a process: runners share nothing but the catalog and its locks."""

import queue
from datetime import UTC, datetime

import pytest

from saltic.errors import CollectionError, InputError
from saltic.index.catalog import jobs
from saltic.jobs import liveness, ownership, runner
from saltic.jobs.job import Kind
from saltic.jobs.runner import Runner
from saltic.records import Step
from tests.processes import wait_until


@pytest.fixture
def events():
    return queue.Queue()


@pytest.fixture
def new_runner(store, events, monkeypatch):
    def work(attempt):
        events.put(("began", attempt.choices))
        attempt.progress(Step("Counting", 1, 2))
        attempt.stop.wait()
        events.put(("ended", attempt.choices))

    def make():
        made.append(Runner(store, {"count": Kind("Counting", work)}))
        return made[-1]

    monkeypatch.setattr(runner, "_TAKE_UP_EVERY_S", 0.02)
    for name in ("POLL_S", "_STEP_EVERY_S"):
        monkeypatch.setattr(ownership, name, 0.02)
    made = []
    yield make
    for each in made:
        each.interrupt()


def states(watcher):
    return [job.state for job in watcher.jobs().values()]


def test_another_process_watches_changes_and_stops_a_job(new_runner, events):
    owner, other = new_runner(), new_runner()
    owner.submit("count", "key", lambda _: {"to": 1})
    assert wait_until(lambda: other.jobs()["key"].step) == Step("Counting", 1, 2)
    other.submit("count", "key", lambda choices: {"to": choices["to"] + 1})
    assert [events.get() for _ in range(3)] == [
        ("began", {"to": 1}),
        ("ended", {"to": 1}),
        ("began", {"to": 2}),
    ]
    other.request_stop("key")
    wait_until(lambda: not other.jobs())
    assert list(events.queue) == [("ended", {"to": 2})]


def test_an_interrupted_job_is_taken_up_by_exactly_one(new_runner, events, store):
    first, *others = (new_runner() for _ in range(4))
    first.submit("count", "key", lambda _: {"to": 1}, lambda attempt: attempt.stop.wait())
    first.interrupt()
    assert states(first) == ["waiting"]
    for each in others:
        each.take_up()
    assert events.get() == ("began", {"to": 1})
    first.request_stop("key")
    wait_until(lambda: not first.jobs())
    for each in others:
        each.interrupt()
    assert list(events.queue) == [("ended", {"to": 1})]
    assert not list(store.folder.glob(".locks/runner-*"))


def test_a_job_that_is_stopped_while_it_waits_never_runs(new_runner):
    first, second = new_runner(), new_runner()
    first.submit("count", "key", dict)
    first.interrupt()
    second.request_stop("key")
    assert not second.jobs()


def test_a_machine_that_falls_silent_loses_its_job(new_runner, events, store):
    here = new_runner()
    with store.catalog.writing() as tx:
        jobs.add(tx, "key", "count", {})
        jobs.update(tx, "key", owner="runner-1", machine="another")
    here.take_up()
    assert (states(here), events.empty()) == (["running"], True)
    with store.catalog.writing() as tx:
        jobs.update(tx, "key", heartbeat=datetime.now(UTC) - liveness.HEARTBEAT_TIMEOUT)
    assert events.get() == ("began", {})

    with store.catalog.writing() as tx:
        jobs.update(tx, "key", owner="runner-1", machine="another")
    assert events.get() == ("ended", {})


def test_a_failure_is_listed_until_another_job_starts_and_is_not_run_again(new_runner, events):
    def fail(attempt):
        raise CollectionError("the disk is full")

    owner, other = new_runner(), new_runner()
    owner.submit("count", "key", dict, fail)
    wait_until(lambda: states(other) == ["failed"])
    owner.interrupt()
    other.take_up()
    assert (other.jobs()["key"].error, events.empty()) == ("the disk is full", True)
    other.submit("count", "next", dict)
    assert list(other.jobs()) == ["next"]


def test_too_many_jobs_are_refused(new_runner, monkeypatch):
    monkeypatch.setattr(runner, "MAX_JOBS", 1)
    owner = new_runner()
    owner.submit("count", "first", dict)
    with pytest.raises(InputError, match="wait for one to end"):
        owner.submit("count", "second", dict)
