"""Writes the sample collection of this release, which every later one must open whole.

python -m tests.migrations.sample

It needs the embedding model. Run it once for a release, and never change the files that it wrote.
"""

import hashlib
import io
import json
import shutil
import tempfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import msgspec
from PIL import Image, ImageDraw, ImageOps
from warcio import StatusAndHeaders, WARCWriter

from saltic import Collection, demo
from saltic.crawler import history
from saltic.curation import removal
from saltic.index.catalog import failures, images, taught, trash, vectors
from tests.imaging.pictures import quarters, saved
from tests.loopback import Site, photo

RELEASES = Path(__file__).parent / "releases"


def unpacked(folder, release=None):
    """The collection of a release, by default the latest, in a new folder."""
    release = release or max(RELEASES.glob("*.zip"), key=lambda path: _number(path.stem))
    shutil.unpack_archive(release, folder)
    return folder


def facts(collection):
    """All that a collection holds, as JSON values."""
    store, ids = collection.store, sorted(collection.ids(copies="all"))
    with store.catalog.reading() as tx:
        rows = images.rows_of(tx, ids)
        found = {
            "failures": list(failures.listing(tx)),
            "taught": {
                name: {each.id: each.name for each in taught.examples_of(tx, name)}
                for name in taught.versions(tx)
            },
            "vectors": {
                model: _hash(vectors.load(tx, model, rows.values())[1].tobytes())
                for model in vectors.models(tx, rows.values())
            },
        }
    found |= {
        "images": {id_: collection.details(id_).to_json() for id_ in ids},
        "originals": [_hash(collection.original(id_)) for id_ in ids],
        "blocks": removal.blocked(store),
        "words": collection.words(),
        "crawls": [(each.seeds, each.state) for each in history.crawls(store)],
        "sets": {each.name: collection.ids(each.query) for each in collection.sets.list()},
        "edits": collection.fields.history(),
        "saved_searches": collection.saved_searches.list(),
        "schedules": collection.schedules.list(),
        "trash": collection.trash.files("all"),
    }
    for image in found["images"].values():
        del image["pending"], image["score"]  # these depend on the release that is asked
    return msgspec.json.decode(msgspec.json.encode(found))


def _number(release):
    return tuple(map(int, release.split(".")))


def _hash(data):
    return hashlib.sha256(data).hexdigest()


def _small(name, width):
    """These photos of scikit-image's are in the public domain, or CC0."""
    picture = Image.open(demo.photo_path(name)).convert("RGB")
    picture.thumbnail((width, width))
    return saved(picture)


def _mirrored(data):
    return saved(ImageOps.mirror(Image.open(io.BytesIO(data))))


def _sign():
    sign = Image.new("RGB", (240, 80), "white")
    ImageDraw.Draw(sign).text((20, 20), "Ferry to Oslo", "navy", font_size=32)
    return saved(sign, "PNG")


def _crawl(collection):
    routes = {
        "/": '<title>Harbour museum</title><link rel=license href="https://creativecommons.org/'
        'publicdomain/zero/1.0/"><h1>Café</h1><img src=cup.jpg alt="A cup of coffee">'
        "<figure><img src=cat.jpg><figcaption>Chelsea, 猫</figcaption></figure>"
        "<img src=dead.jpg><img src=unwanted.jpg><a href=more>More</a>",
        "/more": '<title>Launch</title><img src=rocket.jpg alt=""><img src=cat-small.jpg>'
        "<img src=cup.jpg title=Elevenses><img src=sign.png><img src=puc.jpg>",
        "/cup.jpg": _small("coffee.png", 200),
        "/puc.jpg": _mirrored(_small("coffee.png", 200)),
        "/sign.png": _sign(),
        "/cat.jpg": _small("chelsea.png", 240),
        "/cat-small.jpg": _small("chelsea.png", 120),
        "/rocket.jpg": _small("rocket.jpg", 200),
        "/unwanted.jpg": photo("unwanted"),
    }
    with Site(routes) as site:
        collection.crawl(site.url, every="7d")
    collection.schedules.change(1, paused=True)
    collection.audit(site.url)


def _import(collection, folder):
    folder.mkdir()
    (folder / "quarters.png").write_bytes(saved(quarters(), "PNG"))
    records = {
        "": ("text/html", b"<title>Archived</title><img src=blur.jpg alt='A blur'>"),
        "blur.jpg": ("image/jpeg", photo("blur")),
    }
    with (folder / "old.warc.gz").open("wb") as file:
        writer = WARCWriter(file)
        for name, (kind, body) in records.items():
            headers = StatusAndHeaders("200 OK", [("Content-Type", kind)], "HTTP/1.1")
            url, payload = f"https://example.org/{name}", io.BytesIO(body)
            writer.write_record(
                writer.create_warc_record(url, "response", payload, http_headers=headers)
            )
    with mock.patch.object(Path, "as_uri", lambda path: f"file:///scans/{path.name}"):
        collection.import_(folder)


def _edit(collection):
    def named(name):
        (id_,) = collection.ids(f"url:{name}")
        return id_

    collection.fields.edit(named("unwanted.jpg"), title="Second thoughts")
    collection.remove(named("unwanted.jpg"))
    collection.correct(named("rocket.jpg"), "favourite")
    collection.correct(named("cat.jpg"), "cat", accepted=False)
    collection.words(add="saucer")
    classes = {named("cup.jpg"): "indoors", named("rocket.jpg"): "outdoors"}
    collection.annotators.teach("places", classes)
    collection.annotate()
    collection.correct_text(named("sign.png"), "Ferry to Åsgårdstrand")
    collection.fields.edit(named("cup.jpg"), title="Łódź, 1911", date="1911", note="Donated")
    collection.sets.add("Postcards", [named("rocket.jpg"), named("cup.jpg")])
    collection.saved_searches.add("label:cup")
    collection.view(public=True).records()
    with collection.store.catalog.writing() as tx:  # or the sample would change in thirty days
        tx.execute(trash.table.update().values(expires=datetime(2200, 1, 1, tzinfo=UTC)))


def write():
    name = version("saltic")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "collection")
        with Collection(folder) as collection:
            _crawl(collection)
            _import(collection, Path(scratch, "scans"))
            _edit(collection)
            expected = facts(collection)
        shutil.rmtree(folder / ".locks")
        (folder / ".reserve").unlink()  # megabytes of padding, which any writer puts back
        for path in filter(Path.is_file, folder.rglob("*")):
            for place in (scratch, Path.home(), Path.cwd()):
                assert f"{place}/".encode() not in path.read_bytes(), f"{path} names {place}"
        shutil.make_archive(RELEASES / name, "zip", folder)
    (RELEASES / f"{name}.json").write_text(json.dumps(expected, sort_keys=True) + "\n")


if __name__ == "__main__":
    write()
