"""Restoring, uploading, schedules, backups and exports, after a kill or on a full disk."""

import shutil
import signal
import zipfile

import pytest

from saltic import Collection
from tests.curated import curated, rows_by_table
from tests.faults import running
from tests.faults.running import error_of
from tests.faults.test_jobs import seeds
from tests.loopback import photo

TAKE_UP = """
import sys, saltic
with saltic.Collection(sys.argv[1]) as collection:
    collection.jobs.take_up()
    collection.jobs.wait()
"""


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    with curated(tmp_path_factory.mktemp("curated")) as collection:
        collection.index.catch_up()
    return collection.store.folder


@pytest.fixture
def folder(start, tmp_path):
    return shutil.copytree(start, tmp_path / "collection")


def killed(*words, at, **options):
    result = running.run(*words, FAULT_KILL_AT=at, **options)
    assert result.returncode == -signal.SIGKILL, result.stderr


@seeds
def test_a_killed_restore_brings_a_picture_back_whole_or_not_at_all(folder, seed):
    with Collection(folder) as collection:
        before = rows_by_table(collection)
        killed("trash", "--restore", "all", "-c", folder, at=6 + seed % 12)
        assert rows_by_table(collection) == before
        (file,) = collection.trash.restore("all")
        assert file.id in collection.ids("set:Quays text:Łódź")


@seeds
def test_a_killed_import_of_an_upload_is_finished_by_the_next_server(collection, seed, monkeypatch):
    uploads = collection.imports
    id_ = uploads.create().id
    for number in range(3):
        uploads.add_file(id_, f"scans/{number}.jpg", photo(number))
    monkeypatch.setattr(uploads, "_work", lambda attempt: attempt.stop.wait())
    uploads.start(id_, annotators="none")
    collection.jobs.interrupt()
    monkeypatch.undo()
    killed(collection.store.folder, at=12 + seed, program=("-c", TAKE_UP))
    collection.jobs.take_up()
    collection.jobs.wait()
    assert (uploads.get(id_).state, len(collection.ids())) == ("finished", 3)
    assert list(collection.store.incoming.iterdir()) == []


def test_a_schedule_that_fills_the_disk_says_so_and_runs_again(collection, tmp_path):
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans" / "a.bmp").write_bytes(photo("a", (600, 400), "BMP"))
    schedule = collection.schedules.add_import(tmp_path / "scans", "7d", annotators="none")
    collection.schedules.make_due(schedule.id)
    collection.close()
    folder = collection.store.folder
    full = running.run("schedule", "--run", "-c", folder, **running.nearly_full(folder, 300))
    assert full.returncode == 1 and "Traceback" not in full.stderr
    assert collection.schedules.get(schedule.id).error
    collection.schedules.make_due(schedule.id)
    assert [each.error for each in collection.schedules.run_due()] == [""]
    assert len(collection.ids()) == 1


def test_a_backup_outlasts_a_kill_and_a_full_disk(folder, tmp_path):
    (safe := tmp_path / "safe").mkdir()
    words = "backup", safe, "-c", folder
    assert error_of(running.run(*words, **running.nearly_full(safe, 200)))
    killed(*words, at=140)
    with Collection(folder) as collection:
        assert collection.back_up(safe).lost == []
        with Collection(safe) as backup:
            assert rows_by_table(backup) == rows_by_table(collection)


def test_a_data_set_that_fills_the_disk_leaves_the_last_one(folder, tmp_path):
    (out := tmp_path / "out").mkdir()
    path = out / "all.zip"
    with Collection(folder) as collection:
        collection.export("set:Quays", "imagefolder", path)
    names = zipfile.ZipFile(path).namelist()
    words = "export", "", "--format", "imagefolder", "-o", path, "-c", folder
    result = running.run(*words, **running.nearly_full(out, 8))
    assert f"cannot write {path}" in result.stderr and result.returncode == 1
    assert (list(out.iterdir()), zipfile.ZipFile(path).namelist()) == ([path], names)
