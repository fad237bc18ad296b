import hashlib
import socket
from urllib.request import urlopen

import pytest

from saltic import demo
from saltic.cli import serve
from saltic.cli.demo import SEARCHES
from saltic.index.catalog import images, sightings
from saltic.records import Image, Metadata
from tests import photos
from tests.processes import wait_until
from tests.shelf import seen


def have_crawled(collection, site):
    id_ = hashlib.sha256(demo.photo_path("coffee.png").read_bytes()).hexdigest()
    with collection.store.catalog.writing() as tx:
        row = images.add(tx, {Image(id_, "png", 600, 400, 1, Metadata()): b""})[id_]
        sightings.record(tx, [(row, seen(f"{site.url}indoors.html", f"{site.url}coffee.png"))])


def test_a_second_demo_takes_over_the_address_of_the_first(collection):
    with demo.SampleSite(collection) as first:
        have_crawled(collection, first)
        second = demo.SampleSite(collection).__enter__()
        assert (second.url, second.is_up, second.revised) == (first.url, False, True)
    try:
        wait_until(lambda: second.is_up)
        with urlopen(f"{first.url}indoors.html") as page:
            assert b"coffee.png" in page.read()
    finally:
        second.__exit__()


def test_a_demo_needs_no_port_in_particular(collection, saltic, monkeypatch):
    monkeypatch.setattr(serve, "_wait", lambda url: None)
    monkeypatch.setattr(serve.signal, "signal", lambda *_: None)
    with socket.create_server(("127.0.0.1", 0)) as busy, demo.SampleSite(collection) as first:
        have_crawled(collection, first)
        monkeypatch.setattr(serve, "DEFAULT_PORT", busy.getsockname()[1])
        result = saltic("demo", "-c", collection.store.folder)
    assert result.exit_code == 0
    assert "Serving" in result.stderr and f"{first.url} is in use" in result.stderr


@pytest.mark.model
def test_each_search_that_it_suggests_finds_its_picture(collection, tmp_path):
    photos.copied(tmp_path / "photos", "motorcycle_left.png", "camera.png")
    with demo.SampleSite(collection) as site:
        site.revised = True
        with urlopen(f"{site.url}poster.png") as poster:
            (tmp_path / "photos/poster.png").write_bytes(poster.read())
    collection.import_(tmp_path / "photos", annotators="embedding,ocr")
    for query, name in zip(SEARCHES, ("motorcycle_left", "camera", "poster"), strict=True):
        assert collection.ids(query) == collection.ids(f"url:{name}.png")
