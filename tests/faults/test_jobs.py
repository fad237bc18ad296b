"""Whatever befalls a job, nothing stored is lost, and the same command then finishes it.

FAULT_SEEDS=20 tries that many moments for each job, rather than one.
"""

import os
import random
import shutil
import signal
import uuid

import pytest

from tests.faults import running
from tests.faults.running import error_of, succeeded

seeds = pytest.mark.parametrize("seed", range(int(os.environ.get("FAULT_SEEDS", 1))))


def disturbed(job, folder, amount, fault):
    """Run the job under `fault(amount)` or, if it outruns that, under an earlier one."""
    while (result := job.run(job.fresh(folder), **fault(amount))).returncode == 0:
        assert amount > 1, "the fault had no effect"
        amount //= 2
    return result


def assert_recovers(job, folder):
    """The copy shows what the fault left, without mending any of it for the second run."""
    left = job.contents(shutil.copytree(folder, job.start_from.with_name(uuid.uuid4().hex)))
    assert set(job.before["originals"]) <= set(left["originals"]) <= set(job.outcome["originals"])
    assert all(left[kept] == job.before[kept] for kept in ("blocks", "words", "vectors"))

    succeeded(job.run(folder))
    assert job.contents(folder) == job.outcome
    with job.opened(folder) as collection:
        report = collection.check()
    assert report.ok
    assert [each for each in report.repaired if each.part in ("catalog", "index")] == []


@seeds
def test_killed(job, seed, tmp_path):
    moment = random.Random(f"{job.name} {seed}").randint(2, job.writes)
    result = disturbed(job, tmp_path, moment, lambda moment: {"FAULT_KILL_AT": moment})
    assert result.returncode == -signal.SIGKILL, result.stderr
    assert_recovers(job, tmp_path)


@seeds
def test_a_full_disk(job, seed, tmp_path):
    room_kb = random.Random(f"{job.name} {seed}").randint(1, job.room_kb)
    result = disturbed(job, tmp_path, room_kb, lambda kb: running.nearly_full(tmp_path, kb))
    error = error_of(result).lower()
    assert any(cause in error for cause in ("disk", "no space", "too large")), error
    assert_recovers(job, tmp_path)


def test_a_read_only_folder(job, tmp_path):
    folder = job.fresh(tmp_path / "collection")
    with running.read_only(folder) as options:
        result = job.run(folder, **options, SALTIC_CACHE_DIR=tmp_path / "cache")
    if job.name == "reindex":  # its index is in the cache
        assert succeeded(result).startswith("Images indexed")
    else:
        assert error_of(result).endswith(f"cannot write in {folder}: it is read-only")


def test_twice_at_once(job, tmp_path):
    """One of the two may be told that the other is at work."""
    job.fresh(tmp_path)
    results = map(running.finish, [job.start(tmp_path), job.start(tmp_path)])
    first, second = sorted(results, key=lambda result: result.returncode)
    succeeded(first)
    if second.returncode:
        assert {"crawl": "running already", "train": "meanwhile"}[job.name] in error_of(second)
    assert (first.stderr + second.stderr).count("was migrated") == (job.name == "migration")
    assert job.contents(tmp_path) == job.outcome


def test_different_jobs_and_a_check_at_once(jobs, tmp_path):
    jobs["crawl"].fresh(tmp_path)
    started = [jobs[name].start(tmp_path) for name in ("crawl", "import", "reindex")]
    while any(process.poll() is None for process in started):
        assert succeeded(running.run("check", "-c", tmp_path)).endswith("Nothing is wrong.\n")
    for process in started:
        succeeded(running.finish(process))
    assert jobs["crawl"].contents(tmp_path)["originals"] == jobs["import"].outcome["originals"]
