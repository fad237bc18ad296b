import threading
from datetime import timedelta

import pytest

from saltic import Collection
from saltic.collection import imports
from saltic.importer import dispatch
from tests.loopback import photo


@pytest.fixture
def upload(client):
    return f"/api/imports/{client.post('/api/imports').json['id']}"


def send(client, upload, name, data=b"x", offset=0):
    return client.post(f"{upload}/files", query_string={"name": name, "offset": offset}, data=data)


def test_an_upload_in_parts_is_imported_after_a_restart(client, upload, collection, monkeypatch):
    picture, reached = photo("quay"), threading.Event()
    for offset in (0, 100, 100):  # one part is sent twice
        send(client, upload, "Regatta/a.jpg", picture[offset : None if offset else 100], offset)
    send(client, upload, "Regatta/captions.csv", b"file,caption\na.jpg,Sails\n")
    assert send(client, upload, "broken é.jpg").json["bytes"] == len(picture) + 26

    def until_stopped(*paths, progress, **options):
        while not reached.set():
            progress(None)
            threading.Event().wait(0.05)

    with monkeypatch.context() as patched:
        patched.setattr(dispatch, "import_paths", until_stopped)
        assert client.post(f"{upload}/start", json={"annotators": "none"}).status_code == 202
        assert reached.wait(60)
        collection.jobs.interrupt()
    assert "importing already" in send(client, upload, "late.jpg").json["error"]
    with Collection(collection.store.folder) as restarted:
        restarted.jobs.take_up()
        restarted.jobs.wait()

    done = client.get(upload).json
    assert (done["state"], done["new"], done["files"]) == ("finished", 1, 3)
    assert [each["url"] for each in done["first_failures"]] == ["broken é.jpg"]
    assert "Regatta/captions.csv</bdi> has captions" in client.get("/imports").text
    assert client.post("/api/edits/table", data="file,caption\na.jpg,Sails").json["pictures"] == 1
    assert len(collection.ids("text:regatta")) == 1
    assert not list((collection.store.folder / "incoming").iterdir())


@pytest.mark.parametrize(
    "name", ["../a.jpg", "/a.jpg", "b/../../a.jpg", "..\\a.jpg", "a\0", "a" * 300]
)
def test_a_name_must_stay_in_the_upload(client, upload, name):
    assert send(client, upload, name).status_code == 400
    assert "no files yet" in client.post(f"{upload}/start", json={}).json["error"]


def test_limits_gaps_and_cancelling(client, upload, collection, monkeypatch):
    monkeypatch.setattr(imports, "MAX_IMPORT_BYTES", 10)
    assert send(client, upload, "a.jpg", b"123456").status_code == 200
    assert "6 bytes" in send(client, upload, "a.jpg", offset=7).json["error"]
    assert "one upload may have" in send(client, upload, "b.jpg", b"123456").json["error"]
    client.delete(upload)
    assert client.get(upload).json["state"] == "cancelled"
    assert not list((collection.store.folder / "incoming").iterdir())


def test_only_an_upload_that_was_never_started_is_abandoned(collection, monkeypatch):
    uploads = collection.imports
    monkeypatch.setattr(uploads, "_work", lambda attempt: attempt.stop.wait())
    started, forgotten = uploads.create().id, uploads.create().id
    uploads.add_file(started, "a.jpg", b"x")
    uploads.start(started)
    monkeypatch.setattr(imports, "_ABANDONED_AFTER", timedelta(0))
    uploads.create()
    assert [uploads.get(each).state for each in (started, forgotten)] == ["importing", "cancelled"]


def test_a_public_server_takes_no_upload(client_for):
    public = client_for(public=True)
    assert (public.post("/api/imports").status_code, public.get("/imports").status_code) == (
        404,
        404,
    )
