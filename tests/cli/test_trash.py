"""`saltic trash` and `saltic copies`."""

import json

import pytest

from tests.stocking import stocked


@pytest.fixture
def run(saltic, collection):
    return lambda *words: saltic(*words, "-c", collection.store.folder)


def test_the_trash_is_listed_restored_and_emptied(run, collection):
    first, second, copy = stocked(collection)
    assert "Leaving 1 other file" in run("remove", "width:200", "--dry-run").stderr
    run("remove", "label:cat", "--yes")
    listed = run("trash")
    assert {line[:12] for line in listed.stdout.splitlines()} == {
        id_[:12] for id_ in (first, second, copy)
    }
    assert listed.stderr == "In the trash: 2 pictures in 3 files.\n"

    assert run("trash", "--restore", copy[:12]).stdout == "Restored 1 picture in 2 files.\n"
    assert [each["id"] for each in json.loads(run("trash", "--json").stdout)["files"]] == [second]
    assert run("trash", "--empty").stdout.startswith("Deleted 1 picture for good")
    assert set(collection.store.files.ids("originals")) == {first, copy}
    assert "no picture in the trash has the id" in run("trash", "--restore", second).stderr
    assert run("trash", "--restore", "all").stdout == "Restored 0 pictures.\n"
    assert run("trash", "--restore", "all", "--empty").exit_code == 2


def test_copies_are_listed_split_and_joined(run, collection):
    def listed(*words):
        return [line.split()[0] for line in run("copies", *words).stdout.splitlines()]

    first, second, copy = (id_[:12] for id_ in stocked(collection))
    assert listed(copy) == [first, copy]
    assert listed("--split", copy) == [copy]
    assert listed("--join", copy, second) == [second, copy]
    assert run("copies", first, second).exit_code == 2
