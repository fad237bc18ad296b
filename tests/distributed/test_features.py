"""What people do with a collection, done on PostgreSQL and S3 and from more than one machine."""

import threading
from datetime import UTC, datetime, timedelta

import pytest
from sickle import Sickle

from saltic import Collection
from saltic.errors import InputError
from saltic.maintenance.upload import upload
from saltic.webui import Access, Server
from tests.curated import curated, rows_by_table
from tests.loopback import Site, photo
from tests.processes import wait_until
from tests.stocking import stocked

pytestmark = pytest.mark.cluster


def test_every_table_goes_to_the_servers_and_back(urls, folder_with, open_with, tmp_path):
    with curated(tmp_path / "local") as local:
        rows = rows_by_table(local)
    upload(folder_with(urls, tmp_path / "local"))
    remote = open_with(urls)
    assert rows_by_table(remote) == rows
    remote.back_up(tmp_path / "safe")
    with Collection(tmp_path / "safe") as backup:
        assert rows_by_table(backup) == rows
    (file,) = remote.trash.restore("all")
    assert file.id in remote.ids("set:Quays text:Łódź")
    assert remote.check().ok


def test_what_one_machine_curates_another_publishes_and_exports(remote, open_with, urls, tmp_path):
    kept, removed = stocked(remote, photo(0), photo(1))
    other = open_with(urls)
    search = other.saved_searches.add("label:barge")
    remote.correct([kept, removed], "barge")
    remote.correct_text(kept, "Harbour office")
    remote.fields.edit([kept, removed], title="Łódź")
    remote.sets.add("Quays", [kept, removed])
    assert other.ids("label:barge ocr:office text:Łódź set:Quays") == [kept]
    assert len(other.saved_searches.new_matches(search.id)) == 2

    with Server(0, Access(public=True, only="set:Quays")) as server, server.serving(other):

        def harvested():
            records = Sickle(f"{server.url}oai").ListRecords(metadataPrefix="oai_dc")
            return {each.header.identifier[-64:]: each.deleted for each in records}

        assert harvested() == {kept: False, removed: False}
        remote.remove(removed)
        assert harvested() == {kept: False, removed: True}
        other.trash.restore("all")
        assert harvested() == {kept: False, removed: False}

    remote.remove(removed, for_good=True)
    assert list(other.store.files.ids("originals")) == [kept]
    other.export("set:Quays", "imagefolder", tmp_path / "data")
    assert [path.read_bytes() for path in (tmp_path / "data").rglob("*.jpg")] == [photo(0)]


def test_an_upload_is_left_to_the_machine_that_has_its_files(remote, open_with, urls, monkeypatch):
    other, uploads = open_with(urls), remote.imports
    id_ = uploads.create().id
    uploads.add_file(id_, "a.jpg", photo("a"))
    with pytest.raises(InputError, match="not on this server"):
        other.imports.add_file(id_, "b.jpg", photo("b"))
    with monkeypatch.context() as patch:
        patch.setattr(uploads, "_work", lambda attempt: attempt.stop.wait())
        uploads.start(id_, annotators="none")
        remote.jobs.interrupt()
    other.jobs.take_up()
    assert [job.state for job in other.jobs.list()] == ["waiting"]
    remote.jobs.take_up()
    wait_until(lambda: other.imports.get(id_).state == "finished")
    assert other.original(*other.ids()) == photo("a")


def test_machines_take_turns_at_a_lock_that_an_outage_frees(remote, open_with, urls, postgres):
    ours, theirs = remote.store.catalog, open_with(urls).store.catalog
    with ours.try_lock("work") as is_ours:
        with theirs.try_lock("work") as is_theirs, theirs.try_lock("play") as is_free:
            assert (is_ours, is_theirs, is_free) == (True, False, True)
        postgres.restart(0)
    with theirs.try_lock("work") as is_theirs:
        assert is_theirs


def test_a_scheduled_crawl_outlasts_a_read_only_spell(remote, open_with, urls, postgres):
    def set_read_only(value):
        with postgres.connect() as connection:
            connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
            connection.execute("SELECT pg_reload_conf()")

    def in_a_failover(_):
        set_read_only("on")
        recovery.start()
        return photo("a")

    recovery = threading.Timer(5, set_read_only, ["off"])
    with Site({"/": "<img src=a.jpg>", "/a.jpg": in_a_failover}) as site:
        remote.schedules.add_crawl(site.url, "7d", annotators="blobs", only_host="127.0.0.1")
        (schedule,) = open_with(urls).schedules.run_due(datetime.now(UTC) + timedelta(8))
        recovery.join()
    assert (schedule.error, remote.crawls.get(1).state) == ("", "finished")
    assert remote.status().annotators["blobs"].done == 1
