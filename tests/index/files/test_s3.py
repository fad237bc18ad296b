"""Answers that S3 may give, played by a site on loopback."""

import threading
import time

import pytest

from saltic.errors import CollectionError
from saltic.index.files import s3
from tests.loopback import Answer, Site

ID = "ab" * 32


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def files(site):
    return s3.S3Files(f"s3://key:secret@bucket?endpoint={site.url}")


def test_a_download_may_take_long_while_bytes_keep_coming(site, files, monkeypatch):
    monkeypatch.setattr(s3, "_SILENCE", "1s")

    def trickle():
        for _ in range(15):
            time.sleep(0.1)
            yield b"x"

    site.routes["*"] = lambda _: Answer(trickle(), headers={"Content-Length": 15})

    assert files.read("originals", ID) == b"x" * 15


def test_a_store_that_falls_silent_is_asked_again(site, files, monkeypatch):
    monkeypatch.setattr(s3, "_SILENCE", "1s")
    over = threading.Event()

    def late_at_first(asked):
        if asked is not site.asked[0]:
            return b"whole"
        over.wait(30)
        return b"late"

    site.routes["*"] = late_at_first

    assert files.read("originals", ID) == b"whole"
    over.set()


def test_of_the_bad_requests_only_a_timeout_is_tried_again(site, files):
    codes = ["InvalidArgument", "RequestTimeout"]
    site.routes["*"] = lambda _: Answer(f"<Error><Code>{codes.pop()}</Code></Error>".encode(), 400)

    with pytest.raises(CollectionError, match="cannot be used: InvalidArgument"):
        files.read("originals", ID)


def test_a_file_is_deleted_by_the_request_that_every_store_knows(site, files):
    site.routes["*"] = Answer(status=204)
    files.delete("originals", ID)

    assert site.paths("DELETE") == [f"/bucket/originals/ab/{ID}"]


def error(code, status):
    return Answer(f"<Error><Code>{code}</Code></Error>".encode(), status)


def test_a_file_that_is_gone_already_counts_as_deleted(site, files):
    site.routes["*"] = error("NoSuchKey", 404)
    files.delete("originals", ID)

    assert len(site.asked) == 1


def test_so_does_one_that_a_store_denies_without_a_code(site, files):
    site.routes = {"*": Answer(status=404), "/bucket/collection.json": b"mark"}
    files.delete("originals", ID)

    assert len(site.paths("DELETE")) == 1


def test_a_busy_store_is_asked_again_at_start_up(site, files):
    answers = [b"mark", error("SlowDown", 503), error("SlowDown", 503)]
    site.routes["*"] = lambda _: answers.pop()

    assert files.read_mark() == b"mark"


def test_a_listing_ends_although_a_folder_marker_sorts_last(site, files):
    def listing(_):
        assert len(site.asked) == 1
        entries = "".join(
            f"<Contents><Key>{key}</Key><Size>0</Size>"
            "<LastModified>2026-12-01T10:00:00Z</LastModified></Contents>"
            for key in (f"originals/ab/{ID}", "originals/ff/")
        )
        return Answer(f"<ListBucketResult>{entries}</ListBucketResult>".encode())

    site.routes["*"] = listing

    assert list(files.ids("originals")) == [ID]
