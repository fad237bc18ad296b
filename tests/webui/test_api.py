import json
import queue
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from saltic.annotator.embedding import Siglip
from saltic.collection import annotation
from saltic.errors import ModelUnavailableError
from saltic.jobs.annotation import AnnotationSummary
from saltic.webui.quotas import EXPORTING
from tests.loopback import photo

SKY = {"sky": (0.9, 0.5, 0.5, 0.2)}


def test_search_is_what_the_command_prints(client, shelf, saltic):
    for _ in range(3):
        shelf.add(blobs=SKY)
    printed = saltic("search", "label:sky", "--json", "-c", shelf.collection.store.folder).stdout
    assert client.get("/api/search?q=label:sky&limit=&offset=&sort=").json == json.loads(printed)
    assert len(client.get("/api/search?limit=2&offset=2&weak=1&copies=all").json["results"]) == 1


@pytest.mark.parametrize(
    ("request_line", "status", "cause"),
    [
        ("GET /api/search?q=width:wide", 400, "width:>800"),
        ("GET /api/search?limit=1001", 400, "limit"),
        ("GET /api/search?sort=best", 400, "sort"),
        ("GET /api/search?example=old", 404, "no longer held"),
        ("GET /api/images/abc", 404, "no picture"),
        ("GET /api/crawls/7", 404, "no crawl"),
        ("GET /api/crawls/99999999999999999999999", 404, "nothing at this address"),
        ("GET /api/export?format=coco&per=sighting", 400, "one entry a picture"),
        ("DELETE /api/corrections/7", 404, "no correction"),
        ("DELETE /api/search", 405, "not allowed"),
        ("POST /api/examples", 400, "not a picture"),
        ("POST /api/crawls", 400, "urls"),
    ],
)
def test_errors_have_one_shape(client, request_line, status, cause):
    method, path = request_line.split()
    answer = client.open(path, method=method, json={})
    assert answer.json.keys() == {"error", "status"}
    assert answer.status_code == answer.json["status"] == status
    assert cause in answer.json["error"]


def test_a_correction_shows_at_once_outlasts_rebuilding_and_can_be_undone(client, shelf):
    def skies():
        return client.get("/api/search?q=label:sky").json["total"]

    ids = [shelf.add(blobs=SKY) for _ in range(3)]
    made = client.post("/api/corrections", json={"ids": ids[:2], "label": "Sky", "accepted": False})
    assert skies() == 1
    shelf.annotate(ids[0], blobs=SKY)
    shelf.collection.reindex()
    assert skies() == 1
    (listed,) = client.get("/api/corrections").json["corrections"]
    assert (listed["number"], listed["label"], listed["images"]) == (made.json["number"], "sky", 2)
    client.delete(f"/api/corrections/{listed['number']}")
    assert (skies(), client.get("/api/corrections").json["corrections"]) == (3, [])


def test_an_example_is_not_stored(client, collection):
    token = client.post("/api/examples", data=photo("mine")).json["example"]
    assert client.get(f"/api/examples/{token}").json["colors"]
    assert collection.status().images == 0
    assert not list(collection.store.files.ids("originals"))


def test_exports_stream_and_take_turns(client, shelf):
    shelf.add(alt="cat")
    url = '/api/export?format=jsonl&q=text:"cat"%0D%0A'
    running = [client.get(url) for _ in range(EXPORTING.total)]
    assert client.get(url).status_code == 429
    for each in running:
        assert each.is_streamed and each.headers["X-Pictures"] == "1"
        assert each.headers["Content-Disposition"] == "attachment; filename=saltic-text-cat.jsonl"
        each.close()
    with client.get(url) as again:
        assert json.loads(again.text)["rank"] == 1


def test_a_crawl_that_cannot_start_says_why(client):
    for body, cause in (
        ({"urls": ["ht!tp://"]}, "ht!tp"),
        ({"urls": ["127.0.0.1"], "annotators": "blbos"}, "no annotator"),
        ({"urls": ["127.0.0.1"], "options": {"depth": -1}}, "depth"),
    ):
        assert cause in client.post("/api/crawls", json=body).json["error"]
    assert client.get("/api/crawls").json == {"crawls": []}


def test_time_left_follows_from_the_pace(client, shelf, monkeypatch):
    def blobs_at(seconds):
        monkeypatch.setattr(annotation, "monotonic", lambda: seconds)
        return client.get("/api/annotation").json["annotators"]["blobs"]

    ids = [shelf.add() for _ in range(5)]
    assert blobs_at(0) == {"done": 0, "failed": 0, "pending": 5, "seconds_left": None}
    shelf.annotate(ids[0], blobs={})
    assert blobs_at(10)["seconds_left"] == 40


def test_a_missing_model_is_reported_in_its_own_words(client, shelf, monkeypatch):
    def refuse(*_):
        raise ModelUnavailableError("cannot download the model")

    monkeypatch.setattr(Siglip, "prepare", refuse)
    shelf.add(blobs=SKY)
    client.post("/api/annotation", json={"annotators": "embedding"})
    shelf.collection.jobs.wait()
    jobs = client.get("/api/annotation").json["jobs"]
    assert [each["error"] for each in jobs] == ["cannot download the model"]


def test_annotators_are_added_to_a_running_job_and_no_others_start(client, monkeypatch):
    @contextmanager
    def following(store, index, annotators, progress, stop, is_job):
        begun.put({each.name for each in annotators})
        stop.wait()
        yield SimpleNamespace(result=AnnotationSummary)

    begun = queue.Queue()
    monkeypatch.setattr("saltic.jobs.pipeline.following", following)
    both = {"blobs", "blobs-1996"}
    for asked, running in (("blobs", {"blobs"}), ("none", {"blobs"}), ("blobs-1996", both)):
        client.post("/api/annotation", json={"annotators": asked})
        assert begun.get(timeout=120) == running
    assert client.delete("/api/taught?name=absent").status_code == 404
    assert begun.get(timeout=120) == both


def test_an_accent_is_one_label_however_it_is_spelt(client, shelf):
    client.post("/api/corrections", json={"ids": [shelf.add()], "label": "Cafe\u0301"})
    assert client.get("/api/corrections").json["corrections"][0]["label"] == "café"


def test_an_annotator_learns_at_once_from_a_rejection_and_from_its_undoing(
    client, add, annotators, collection
):
    cat, boat = add(shows={"cat": 3}), add(shows={"boat": 3})
    annotators.teach("pet", [cat, boat], apply=False)

    def version():
        return collection.roster.chosen("pet")[0].version

    before = version()
    made = client.post("/api/corrections", json={"ids": [boat], "label": "pet", "accepted": False})
    examples = client.get("/api/taught/examples?name=pet").json["examples"]
    assert {each["id"]: each["rejected"] for each in examples} == {cat: False, boat: True}
    learned = version()
    client.delete(f"/api/corrections/{made.json['number']}")
    assert before != learned != version()


def test_a_missing_field_is_named_plainly(client):
    refused = client.post("/api/corrections", json={"ids": []})
    assert refused.json["error"] == "bad request: label must be given"
