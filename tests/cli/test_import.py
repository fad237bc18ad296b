import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for name in ("red", "blue"):
        Image.new("RGB", (80, 60), name).save(folder / f"{name}.png")
    return folder


@pytest.fixture
def run(saltic, tmp_path):
    return lambda *words: saltic(*words, "-c", tmp_path / "collection")


@pytest.fixture
def site(photos):
    handler = partial(SimpleHTTPRequestHandler, directory=photos)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_folder_becomes_searchable_despite_a_broken_file(run, photos):
    (photos / "torn.jpg").write_bytes(b"no picture")

    result = run("import", photos, "--annotators", "none")

    assert result.exit_code == 0
    assert result.stdout.splitlines() == ["New pictures: 2", "Failed, not a picture: 1"]
    assert "torn.jpg: not a picture" in result.stderr
    found = json.loads(run("search", "", "--json").stdout)
    urls = {each["sightings"][0]["url"] for each in found["results"]}
    assert urls == {(photos / name).as_uri() for name in ("red.png", "blue.png")}


def test_an_import_of_nothing_but_failures_fails(run, tmp_path):
    (torn := tmp_path / "torn.jpg").write_bytes(b"no picture")
    result = run("import", torn, "--annotators", "none", "--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["failed"] == {"not a picture": 1}


def test_a_missing_path_starts_no_collection(run, tmp_path):
    result = run("import", tmp_path / "typo")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert not (tmp_path / "collection").exists()


def test_an_unclear_list_is_named_and_the_rest_goes_on(run, photos, tmp_path):
    (listing := tmp_path / "urls.csv").write_text("http://127.0.0.1/a.jpg,A heron")
    result = run("import", listing, photos, "--annotators", "none")
    assert "New pictures: 2" in result.stdout
    assert "urls.csv: unreadable list: line 1: more than a URL" in result.stderr


def test_a_url_list_is_fetched_with_its_captions(run, site, tmp_path):
    rows = f"URL;Caption\r\n{site}/red.png;A poppy\r\n{site}/gone.png;\r\nto do;\r\n"
    (listing := tmp_path / "urls.csv").write_text(rows, encoding="utf-16")

    summary = json.loads(run("import", listing, "--annotators", "none", "--json").stdout)

    assert (summary["new"], summary["failed"]) == (1, {"HTTP 404": 1, "not a web address": 1})
    assert len(summary["first_failures"]) == 2
    [found] = json.loads(run("search", "text:poppy", "--json").stdout)["results"]
    assert found["sightings"][0]["url"] == f"{site}/red.png"
