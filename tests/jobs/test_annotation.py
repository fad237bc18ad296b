import json
import os
import signal
import threading

import numpy as np
import pytest

from saltic import Collection
from saltic.annotator import PixelAnnotator, VectorAnnotator
from saltic.annotator.embedding import Siglip
from saltic.errors import InputError, ModelUnavailableError
from saltic.index.catalog import annotations, vectors
from saltic.jobs import annotation
from saltic.jobs.workers import settled
from saltic.records import Annotation, Label, Region
from tests import photos


@pytest.fixture
def files(tmp_path):
    return photos.copied(tmp_path / "photos", "china.jpg", "chelsea.png", "rocket.jpg")


def test_pending_is_whatever_lacks_the_current_version(collection, files):
    collection.import_(files, annotators="none")
    assert collection.search().pending == 3
    assert collection.annotate("Blobs, blobs-1996").annotated == {"blobs": 3, "blobs-1996": 3}
    assert not collection.annotate("blobs").annotated
    with collection.store.catalog.writing() as tx:
        annotations.save(tx, "blobs", "an older version", {1: "it failed then"})
    assert collection.status().annotators["blobs"].pending == 1
    assert collection.annotate("blobs").annotated == {"blobs": 1}


def test_a_failure_is_stored_until_it_is_retried(collection, files):
    collection.import_(files, annotators="none")
    id_ = collection.ids()[0]
    original = collection.original(id_)
    collection.store.files.write("originals", id_, b"rotten")
    summary = collection.annotate("blobs")
    assert (summary.annotated["blobs"], summary.failed["blobs"]) == (2, 1)
    assert "not a picture" in collection.details(id_).errors["blobs"]
    assert not collection.annotate("blobs").failed
    collection.store.files.write("originals", id_, original)
    assert collection.annotate("blobs", retry=True).annotated == {"blobs": 1}


class Dogs(PixelAnnotator):
    name, version, classes, side_px = "dogs", "1", ("dog",), 32

    def annotate(self, pixels):
        """With NumPy's own types, as a model would give them."""
        places, box = np.float32([0.75, 0.25]), np.float64([[[0, 0], [1, 0], [1, 1]]])
        labels = tuple(Label("dog", x, self.name, 0.1, x, 0.5) for x in places)
        return Annotation(labels, (Region("dog", box.max(), self.name, box),))


class CheapDogs(Dogs):
    name, cost_ms = "cheap", 1


class OfflineDogs(Dogs):
    name = "offline"

    def prepare(self, progress):
        raise ModelUnavailableError("no network")


def test_annotators_run_by_cost_and_may_give_one_name_several_places(collection, files):
    collection.import_(files, annotators="none")
    summary = annotation.annotate(collection.store, [OfflineDogs(), Dogs(), CheapDogs()])
    assert list(summary.annotated.items()) == [("cheap", 3), ("dogs", 3)]
    assert summary.unavailable == {"offline": "no network"}
    assert len(collection.ids("label:dog")) == 3
    found = collection.search("label:dog")
    assert [each.x for each in found.hits[0].labels if each.annotator == "dogs"] == [0.75, 0.25]


class Priced(PixelAnnotator):
    name, version, side_px = "", "1", 32

    def __init__(self, name, cost_ms):
        self.name, self.cost_ms = name, cost_ms

    def annotate(self, pixels):
        if self.name == "crashing":
            os.kill(os.getpid(), signal.SIGSEGV)
        return Annotation()


def test_quick_annotators_share_a_decoding_and_a_costly_one_waits(collection, files):
    collection.import_(files, annotators="none")
    annotators = [Priced("costly", 10**6), Priced("first", 1), Priced("second", 2)]
    annotation.annotate(collection.store, annotators[2:])
    with collection.store.catalog.writing() as tx:
        annotations.make_pending(tx, "second", [1, 2])
    visits = []

    class Here:
        def __init__(self, worker):
            self.worker = worker

        def map(self, tasks):
            for task in tasks:
                visits.append([*(found := self.worker(task))])
                yield task, settled(found, None)

        def close(self):
            pass

    summary = annotation.annotate(collection.store, annotators, make_pool=Here)
    assert visits == [["first", "second"]] * 2 + [["first"]] + [["costly"]] * 3
    assert summary.annotated == {"first": 3, "second": 2, "costly": 3}


def test_a_crash_counts_only_against_the_annotator_that_caused_it(collection, files):
    collection.import_(files[0], annotators="none")
    summary = annotation.annotate(collection.store, [Priced("sound", 1), Priced("crashing", 2)])
    assert (summary.annotated, summary.failed) == ({"sound": 1}, {"crashing": 1})


def test_an_unknown_annotator_is_refused_before_any_work(collection, files):
    with pytest.raises(InputError, match=r"'blob'.*blobs-1996"):
        collection.import_(files, annotators="blob")
    assert collection.status().images == 0


def test_without_the_model_the_rest_is_done(tmp_path, files, monkeypatch, caplog, saltic):
    (tmp_path / "no-model").mkdir()
    monkeypatch.setenv("SALTIC_MODEL", str(tmp_path / "no-model"))
    monkeypatch.setenv("SALTIC_CACHE_DIR", str(tmp_path / "cache"))
    with Collection(tmp_path / "collection") as collection:
        collection.import_(files)
        standing = collection.status().annotators
        assert (standing["blobs"].done, standing["embedding"].pending) == (3, 3)
        assert collection.search("rocket").total == 1
    assert caplog.text.count("left pending") == 1
    assert saltic("annotate", "-c", tmp_path / "collection").exit_code == 1


@pytest.mark.model
def test_stored_labels_are_those_of_the_label_command(collection, files, saltic):
    collection.import_(files[1])
    (hit,) = collection.search("a cat")
    printed = json.loads(saltic("label", files[1], "--json").stdout)
    stored = collection.details(hit.id).to_json()
    assert "cat" in [label["name"] for label in printed["labels"]]
    for key in ("labels", "regions"):
        assert sorted(map(json.dumps, printed[key])) == sorted(map(json.dumps, stored[key]))


@pytest.mark.model
def test_an_added_word_needs_no_new_embedding(collection, files):
    collection.import_(files, annotators="embedding")
    for id_ in collection.ids():
        collection.store.files.delete("originals", id_)
    assert collection.words(add="Space  Launch") == ["space launch"]
    assert collection.ids('label:"space launch"') == collection.ids("url:rocket")
    assert collection.search(image=files[2]).hits[0].id == collection.ids("url:rocket")[0]


def test_it_ends_if_the_work_goes_while_the_model_is_fetched(collection, files, monkeypatch):
    collection.import_(files, annotators="none")
    monkeypatch.setattr(Siglip, "prepare", lambda *_: collection.remove(collection.ids()))
    stop = threading.Event()
    watchdog = threading.Timer(120, stop.set)
    watchdog.start()
    collection.annotate("embedding", stop=stop)
    watchdog.cancel()
    assert not stop.is_set()


@pytest.mark.model
def test_labels_of_a_vector_that_is_replaced_become_pending(collection, files):
    class Other(VectorAnnotator):
        name, version, classes = "other", "1", ()

        def annotate_vectors(self, stored):
            return [Annotation()] * len(stored)

    collection.import_(files, annotators="embedding")
    with collection.store.catalog.writing() as tx:
        tx.execute(vectors.table.update().values(model="an earlier one"))
    annotation.annotate(collection.store, [Other()])
    assert collection.status().annotators["embedding"].pending == 3
