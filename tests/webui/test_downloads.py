"""What a visitor's download holds, and how one that breaks ends."""

import http.client
import io
import json
import os
import socket
import tarfile
import zipfile
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest

from saltic.errors import ExportError
from saltic.webui import Access, Server
from tests.imaging.test_gps import FILES, TRACES
from tests.nginx import Nginx

TICKET = "0123456789abcdef"


def has_position(data):
    return any(trace in data for trace in TRACES)


@pytest.mark.parametrize(
    ("access", "located"),
    [
        ({}, True),
        ({"public": True, "allow_downloads": True}, False),
        ({"public": True, "allow_downloads": True, "keep_gps": True}, True),
    ],
)
def test_a_visitor_gets_no_position_by_any_route(client_for, add, access, located):
    ids = [add(original=FILES[name], format=name.lower()) for name in ("JPEG", "PNG", "TIFF")]
    client = client_for(**access)
    for id_ in ids:
        assert has_position(client.get(f"/images/{id_}/original").data) == located
        assert not has_position(client.get(f"/images/{id_}/preview").data)
    for format in ("webdataset", "coco", "zip"):
        with client.get(f"/api/export?format={format}") as export:
            assert has_position(export.data) == located
    manifest = zipfile.ZipFile(io.BytesIO(export.data)).read("manifest.jsonl").splitlines()
    assert [json.loads(line)["file_is_original"] for line in manifest] == [located] * 3


@pytest.fixture
def lost(collection, add):
    """The id of the last picture of a large export, whose original is missing."""
    id_ = add(bytes=1)
    for _ in range(2):
        add(original=FILES["JPEG"] + os.urandom(300_000), bytes=2)
    collection.store.files.delete("originals", id_)
    return id_


def test_what_a_broken_export_leaves_does_not_read_as_a_smaller_one(collection, lost):
    chunks = []
    with pytest.raises(ExportError):
        chunks.extend(collection.view().export("", "webdataset", sort="bytes").chunks())
    with (
        pytest.raises(tarfile.ReadError),
        tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as tar,
    ):
        tar.getmembers()


def test_an_export_that_fails_at_once_is_refused_and_its_ticket_says_why(client, lost):
    refused = client.get(f"/api/export?format=zip&q=id:{lost}&ticket={TICKET}")
    assert refused.status_code == 503 and lost[:12] in refused.json["error"]
    outcome = client.get(f"/api/exports/{TICKET}").json
    assert outcome == {"state": "failed", "error": refused.json["error"]}


@pytest.fixture(params=["direct", "nginx as documented", "nginx over HTTP/1.0"])
def get(request, collection, tmp_path):
    """Fetches a path from a public server, which may be behind the manual's nginx block."""
    access = Access(public=True, allow_downloads=True, url="https://example.org/pictures")
    with ExitStack() as stack:
        server = stack.enter_context(Server(0, access))
        stack.enter_context(server.serving(collection))
        port = urlsplit(server.url).port
        if request.param != "direct":
            proxy = stack.enter_context(Nginx(tmp_path))
            proxy.start(server.url, http_version="1.0" if "1.0" in request.param else "1.1")
            port = proxy.port

        def get(path):
            with closing(http.client.HTTPConnection("example.org")) as connection:
                connection.sock = socket.create_connection(("127.0.0.1", port))
                connection.request("GET", f"/pictures{path}")
                return connection.getresponse().read()

        yield get


def test_a_download_that_breaks_part_way_fails(get, lost):
    whole = get(f"/api/export?format=zip&sort=bytes&limit=2&ticket={TICKET}")
    assert zipfile.ZipFile(io.BytesIO(whole)).testzip() is None
    assert json.loads(get(f"/api/exports/{TICKET}"))["state"] == "sent"
    for format in ("zip", "webdataset"):
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            get(f"/api/export?format={format}&sort=bytes&ticket={TICKET}")
        assert json.loads(get(f"/api/exports/{TICKET}")) == {
            "state": "failed",
            "error": f"the original of {lost[:12]} is missing; `saltic check` says more",
        }
