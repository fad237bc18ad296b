"""A call that waits for its annotation, as a server on the same collection sees it."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from saltic import Collection
from saltic.jobs import annotation
from saltic.jobs.workers import settled
from saltic.records import Annotation
from tests.loopback import photo
from tests.processes import wait_until
from tests.stocking import stocked

IMPORTING = """
import sys, saltic
with saltic.Collection(sys.argv[1]).following("blobs-1996"):
    sys.stdin.read()
"""


class Gated:
    """Stands in for the worker processes. It labels nothing, and only once `gate` is set."""

    def __init__(self):
        self.gate, self.asked = threading.Event(), []

    def map(self, tasks):
        for task in tasks:
            self.asked.append(task.id)
            self.gate.wait()
            yield task, settled({task.model: Annotation()}, None)

    def close(self):
        pass


@pytest.fixture
def pool(monkeypatch):
    pool = Gated()
    monkeypatch.setattr(annotation, "LocalPool", lambda *_: pool)
    return pool


@pytest.fixture
def server(collection):
    with Collection(collection.store.folder) as other:
        yield other


@pytest.fixture
def threads(pool):
    with ThreadPoolExecutor() as executor:
        yield executor
        pool.gate.set()


def jobs_of(collection):
    return [(job.state, job.choices["annotators"]) for job in collection.jobs.list()]


def test_it_is_seen_and_can_be_paused_while_its_import_goes_on(collection, server, pool, caplog):
    stop = threading.Event()
    with collection.following("blobs", stop=stop) as annotated:
        assert wait_until(lambda: jobs_of(server)) == [("running", ["blobs"])]
        assert server.annotation.is_active()
        server.annotation.stop()
        stocked(collection)
    assert (stop.is_set(), annotated.result().annotated, pool.asked) == (False, {}, [])
    assert (jobs_of(server), collection.status().annotators["blobs"].pending) == ([], 3)
    assert "Annotation was paused" in caplog.text


def test_two_processes_never_annotate_the_same_picture(collection, server, pool, threads):
    ids, steps = stocked(collection), []
    server.annotation.start("blobs")
    wait_until(lambda: pool.asked)
    second = threads.submit(collection.annotate, "blobs", steps.append)
    wait_until(lambda: any(step.task.startswith("Waiting for another") for step in steps))
    pool.gate.set()
    second.result()
    assert collection.status().annotators["blobs"].pending == 0
    assert sorted(pool.asked) == sorted(ids)


def test_it_does_what_the_other_process_leaves(collection, server, pool, threads):
    stocked(collection)
    stop, steps = threading.Event(), []
    first = threads.submit(server.annotate, "blobs", stop=stop)
    wait_until(lambda: pool.asked)
    second = threads.submit(collection.annotate, "blobs", steps.append)
    wait_until(lambda: steps)
    stop.set()
    pool.gate.set()
    assert [each.result().annotated["blobs"] for each in (first, second)] == [1, 2]


def test_the_search_for_relatives_waits_its_turn_and_can_be_paused(collection, server, threads):
    with server.store.catalog.try_lock(f"{server.identity} finding relatives"):
        call = threads.submit(collection.annotate, "blobs")
        (job,) = wait_until(lambda: [job for job in server.jobs.list() if job.step])
        assert "near-duplicates" in job.step.task
        server.annotation.stop()
        call.result()
    assert jobs_of(server) == []


@pytest.mark.parametrize("heir", ["a server", "the same command", "nobody, after Ctrl-C"])
def test_after_a_kill_it_is_taken_up_with_its_own_annotators(collection, pool, heir):
    stocked(collection, photo(0))
    pool.gate.set()
    command = [sys.executable, "-c", IMPORTING, collection.store.folder]
    with (
        collection.store.catalog.try_lock(f"{collection.identity} annotating blobs-1996"),
        subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process,
    ):
        wait_until(lambda: [job for job in collection.jobs.list() if job.step])
        process.send_signal(signal.SIGINT if "Ctrl-C" in heir else signal.SIGKILL)
        process.wait()
    if "Ctrl-C" not in heir:
        assert jobs_of(collection) == [("waiting", ["blobs-1996"])]
    if heir == "the same command":
        collection.annotate("blobs-1996")
    else:
        collection.jobs.take_up()
        collection.jobs.wait()
    assert (jobs_of(collection), len(pool.asked)) == ([], "Ctrl-C" not in heir)
    assert collection.status().annotators["blobs"].pending == 1
