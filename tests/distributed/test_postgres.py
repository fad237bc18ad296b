import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from saltic import Collection
from saltic.errors import CollectionError
from saltic.index import outages
from saltic.index.catalog import changes, images, receipts, sightings
from saltic.index.catalog import postgres as postgres_catalog
from saltic.index.locations import Location
from saltic.index.outages import OutageError, retry_on_outage
from saltic.records import Image
from tests.clock import Clock
from tests.distributed.servers import PASSWORD, free_ports
from tests.processes import wait_until
from tests.shelf import seen

pytestmark = pytest.mark.cluster


@pytest.fixture
def catalog(open_with, postgres):
    return open_with({"catalog_url": postgres.new_url()}).store.catalog


def add(tx, number):
    id_ = f"{number:064x}"
    row = images.add(tx, {Image(id_, "jpeg", 80, 60, 1000): b""})[id_]
    sightings.record(tx, [(row, seen(alt=f"picture {number}"))])
    return id_


def count(catalog):
    with catalog.reading() as tx:
        return images.count(tx)


def someone_waits_for_a_turn(postgres):
    with postgres.connect() as connection:
        return connection.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0]


def test_a_follower_misses_nothing_when_the_first_writer_is_the_slower(open_with, urls, postgres):
    """With positions from a sequence, the follower would pass the open transaction's for good."""
    slow, quick, follower = (open_with(urls) for _ in range(3))

    def write_quickly():
        with quick.store.catalog.writing() as tx:
            return add(tx, 2)

    with ThreadPoolExecutor(1) as thread:
        with slow.store.catalog.writing() as tx:
            first = add(tx, 1)
            second = thread.submit(write_quickly)
            wait_until(lambda: second.done() or someone_waits_for_a_turn(postgres))
            assert follower.ids() == []
        expected = {first, second.result()}
    assert set(follower.ids()) == expected


@pytest.mark.parametrize("isolation", ["read committed", "serializable"])
def test_followers_keep_up_with_many_interleaved_writers(open_with, urls, postgres, isolation):
    with postgres.connect() as connection:
        name = urls["catalog_url"].rpartition("/")[2]
        connection.execute(
            f"ALTER DATABASE {name} SET default_transaction_isolation = '{isolation}'"
        )
    catalog, follower = open_with(urls).store.catalog, open_with(urls)
    committed = set()

    def write(number):
        chance = random.Random(number)
        with catalog.writing() as tx:
            id_ = add(tx, number)
            time.sleep(chance.random() / 50)
            if chance.random() < 0.2:
                raise ZeroDivisionError
        committed.add(id_)

    position, logged = 0, set()
    with ThreadPoolExecutor(6) as threads:
        writes = [threads.submit(write, number) for number in range(60)]
        finished = False
        while not finished:
            finished, before = all(each.done() for each in writes), set(committed)
            assert before <= set(follower.ids())
            with catalog.reading() as tx:
                logged.update(changes.since(tx, position)[changes.Part.PICTURE])
                position = changes.head(tx)
    assert {type(each.exception()) for each in writes} == {type(None), ZeroDivisionError}
    assert set(follower.ids()) == committed
    assert len(logged) == len(committed)


def test_a_transaction_waits_for_a_server_that_is_down(catalog, postgres):
    postgres.crash()
    starting = threading.Timer(0.5, postgres.start)
    starting.start()
    with catalog.writing() as tx:
        add(tx, 1)
    starting.join()
    assert count(catalog) == 1


def test_a_transaction_that_is_cut_short_changes_nothing(catalog, postgres):
    with pytest.raises(OutageError), catalog.writing() as tx:
        add(tx, 1)
        postgres.restart(0)
        add(tx, 2)
    assert count(catalog) == 0


@pytest.mark.parametrize(("arrives", "runs"), [(True, 1), (False, 2)])
def test_a_commit_in_doubt_takes_effect_once(catalog, postgres, monkeypatch, arrives, runs):
    def commit_unheard(connection):
        monkeypatch.undo()
        if arrives:
            connection.commit()
        postgres.restart(0)
        with catalog.writing() as tx:  # which may be given the lost transaction's id
            add(tx, 2)
        connection.execute("COMMIT")

    @retry_on_outage
    def write():
        with catalog.writing() as tx:
            tried.append(add(tx, 1))

    tried = []
    monkeypatch.setattr(catalog.engine.dialect, "do_commit", commit_unheard)
    write()
    assert (len(tried), count(catalog)) == (runs, 2)


def test_old_receipts_are_deleted(catalog):
    with catalog.writing() as tx:
        tx.execute(receipts.table.update().values(issued=sa.text("now() - interval '1 day'")))
    with catalog.reading() as tx:
        assert len(tx.execute(receipts.table.select()).all()) == 1


def test_patience_ends(catalog, postgres, monkeypatch, caplog):
    monkeypatch.setattr(outages, "time", Clock())
    postgres.crash()
    try:
        with pytest.raises(CollectionError, match="cannot be reached") as caught:
            retry_on_outage(count)(catalog)
    finally:
        postgres.start()
    assert not isinstance(caught.value, OutageError)
    assert len(caplog.records) == 1
    assert PASSWORD not in caplog.text


def test_many_processes_may_start_one_catalog(folder_with, urls):
    def identity(folder):
        with Collection(folder) as collection:
            return collection.store.identity

    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(identity, [folder_with(urls) for _ in range(4)]))) == 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda url: url.replace("pg/", "pg//"), "password authentication failed"),
        (lambda url: f"{url}x", "does not exist"),
        (lambda url: url.rpartition(":")[0] + f":{free_ports(1)[0]}/x", "Connection refused"),
        (lambda url: f"{url}?sslmod=require", "sslmod"),
    ],
)
def test_a_mistake_gets_one_line_without_the_password(
    folder_with, postgres, saltic, mistake, message
):
    result = saltic("status", "-c", folder_with({"catalog_url": mistake(postgres.new_url())}))
    assert result.exit_code == 1
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert "pa55" not in result.output and "w0rd" not in result.output


def test_a_user_who_may_not_create_tables_is_told_so(folder_with, postgres, saltic):
    with postgres.connect() as connection:
        connection.execute("CREATE USER guest PASSWORD 'guest'")
    url = postgres.new_url().replace(f"saltic:{PASSWORD}", "guest:guest")
    result = saltic("status", "-c", folder_with({"catalog_url": url}))
    assert "permission denied for schema public" in result.stderr


def test_a_folder_of_other_things_is_not_written_in(folder_with, postgres):
    folder = folder_with({"catalog_url": postgres.new_url()})
    (folder / "index").mkdir()
    with pytest.raises(CollectionError, match="holds other files"):
        Collection(folder)


def test_a_writer_waits_out_a_read_only_spell(open_with, postgres, monkeypatch):
    def set_read_only(value):
        with postgres.connect() as connection:
            name = url.rpartition("/")[2]
            connection.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = {value}")

    url = postgres.new_url()
    catalog = open_with({"catalog_url": url}).store.catalog
    set_read_only("on")
    catalog.engine.dispose()
    assert count(catalog) == 0
    monkeypatch.setattr(outages, "time", clock := Clock())
    monkeypatch.setattr(clock, "sleep", lambda _: set_read_only("off"))
    with catalog.writing() as tx:
        add(tx, 1)
    assert count(catalog) == 1


def test_a_url_may_name_several_hosts(open_with, postgres):
    login, _, address = postgres.new_url().rpartition("@")
    url = f"{login}@127.0.0.1:{free_ports(1)[0]},{address}"
    assert count(open_with({"catalog_url": url}).store.catalog) == 0


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://",
        "postgres://me:a+b%2Bc@db/pictures",
        "postgresql://me@one:5433,two:5434/pictures?target_session_attrs=any",
        "postgresql://[2001:db8::1]:5433/pictures?password=a+b&options=-c%20search_path%3Dours",
        "postgresql://%2Frun%2Fpostgresql/pictures",
        "postgresql:///pictures?host=/run/postgresql&port=5433",
        "postgresql://me@db:/a%20b?ssl=true",
        "postgresql://:5433/pictures",
        "postgresql://db?dbname=pictures",
        "postgresql://me:@db/pictures?",
    ],
)
def test_a_url_is_read_as_libpq_reads_it(url):
    from psycopg.conninfo import conninfo_to_dict

    ours = postgres_catalog._parameters(Location.parse(url, ("postgresql", "postgres"), "refused"))
    assert ours == postgres_catalog._CONNECTION_DEFAULTS | conninfo_to_dict(url)


@pytest.mark.parametrize("table", ["images", "alembic_version"])
def test_another_programs_database_is_refused(folder_with, postgres, table):
    url = postgres.new_url()
    with postgres.connect(url.rpartition("/")[2]) as connection:
        connection.execute(f"CREATE TABLE {table} (name text)")
    with pytest.raises(CollectionError, match=f"table '{table}' that is not Saltic's"):
        Collection(folder_with({"catalog_url": url}))


def test_a_database_that_cannot_hold_every_script_is_refused(folder_with, postgres):
    with postgres.connect() as connection:
        connection.execute(
            "CREATE DATABASE latin ENCODING 'LATIN1' LOCALE_PROVIDER libc TEMPLATE template0"
        )
    url = postgres.new_url().rpartition("/")[0] + "/latin"
    with pytest.raises(CollectionError, match=r"is in LATIN1.*UTF8"):
        Collection(folder_with({"catalog_url": url}))


def test_the_catalog_from_before_an_upgrade_is_deleted_if_it_holds_an_image(catalog):
    with catalog.writing() as tx:
        catalog.back_up(tx, "catalog_0001")
        id_ = add(tx, 1)
        catalog.back_up(tx, "catalog_0002")
        catalog.back_up(tx, "catalog_0003")
        tx.exec_driver_sql("UPDATE catalog_0003.identity SET uuid = 'of another collection'")
    assert catalog.delete_backups({id_}) == ["the schema catalog_0002"]
    with catalog.reading() as tx:
        assert set(sa.inspect(tx).get_schema_names()) >= {"catalog_0001", "catalog_0003"}
    assert catalog.delete_backups({id_}) == []
