"""Nothing that a collection stores is left out of `saltic check` or `saltic backup`.

When one of these fails for a new table, column, folder or setting, decide what both do with it.
"""

import re
from dataclasses import fields
from pathlib import Path

import pytest
import sqlalchemy as sa

from saltic import Collection
from saltic.errors import CollectionError
from saltic.index.catalog import damage, integrity, table_kinds, transfer
from saltic.index.catalog.schema import all_tables
from saltic.maintenance import backup
from saltic.maintenance.check import pictures
from saltic.settings import Settings
from tests.curated import curated, rows_by_table
from tests.maintenance.test_check import Threads, repairs

MANUAL = (Path(__file__).parents[2] / "docs" / "maintenance.md").read_text()
TABLES = all_tables().tables
COMPARED = {"images.fingerprint", "vectors.vector", "vectors.blobs", "vectors.blob_map"}
"""Packed values that are checked against the original, or against others of their model."""
UNVERIFIED = {
    *("examples.picture", "examples.vector", "capture_site_rules.body"),
    *("answers.named", "answers.words", "absences.places"),
    *("frontier.task", "mentions.mention", "crawl_cookies.header"),
}
"""Packed values that have no checksum."""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with curated(tmp_path_factory.mktemp("curated")) as collection:
        yield collection


@pytest.fixture
def restored(source, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "Workers", Threads)
    source.back_up(tmp_path / "backup")
    with Collection(tmp_path / "backup") as collection:
        yield collection


def spoil(collection, statement):
    """Change the catalog as rot might, with no regard for foreign keys."""
    connection = collection.store.catalog.engine.raw_connection()
    connection.execute("PRAGMA foreign_keys = OFF")
    assert connection.execute(statement).rowcount
    connection.invalidate()


def test_every_table_has_one_worth():
    named = [*table_kinds.IRREPLACEABLE, *table_kinds.DERIVED, *table_kinds.NEVER_COPIED]
    assert sorted(named) == sorted(TABLES)


def test_every_packed_value_is_verified_or_known_not_to_be():
    columns = (column for table in TABLES.values() for column in table.c)
    packed = {str(column) for column in columns if isinstance(column.type, sa.LargeBinary)}
    assert packed == {*map(str, damage.CHECKSUMMED), *COMPARED, *UNVERIFIED}


def test_every_reference_is_followed():
    named = [flaw for flaw in integrity.flaws("") if "yet named in" in flaw.description]
    assert len(named) == sum(len(table.foreign_keys) for table in TABLES.values())


def test_every_setting_is_copied_or_is_secret_or_the_machines():
    told = {each.name for each in fields(Settings) if each.repr}
    assert told - {"cache_dir", "workers"} == set(backup.SETTINGS_COPIED)


def test_the_manual_says_what_each_path_holds(source):
    table = MANUAL.partition("| Path |")[2].partition("\n\n")[0]
    described = set(re.findall(r"`([\w.]+)/?`", table))
    assert {path.name.partition("-")[0] for path in source.store.folder.iterdir()} <= described


def test_a_backup_holds_every_row(source, restored):
    rows = rows_by_table(source)
    assert {name for name in table_kinds.IRREPLACEABLE if not rows[name]} == set()
    assert rows.keys() == {table.name for table in transfer.tables()}
    assert rows_by_table(restored) == rows
    assert restored.check().ok
    assert len(restored.trash.restore("all")) == 1


@pytest.mark.parametrize(
    ("lost", "named_in"),
    [
        ("sets", {"set_members"}),
        ("edits", {"edited_images"}),
        ("taught", {"examples"}),
        ("images", {"corrected_text", "examples", "copy_pins", "set_members", "sightings"}),
    ],
)
def test_what_people_did_is_named_and_never_deleted(restored, lost, named_in):
    spoil(restored, f"DELETE FROM {lost}")
    before, report = rows_by_table(restored), restored.check()
    causes = " ".join(each.cause for each in report.damaged)
    assert set(re.findall(rf"{lost} missing, yet named in (\w+)", causes)) >= named_in
    assert all(rows_by_table(restored)[name] == before[name] for name in named_in)


def test_what_is_derived_and_unreadable_is_made_again(restored):
    restored.check()
    spoil(restored, "UPDATE printed_text SET lines = '[{'")
    spoil(restored, "UPDATE annotations SET regions = '[{' WHERE annotator = 'blobs'")
    spoil(restored, "UPDATE images SET metadata = '{', sidecar = '{'")
    spoil(restored, "UPDATE answers SET findings = substr(findings, 2) WHERE findings != x''")
    spoil(restored, "DELETE FROM saved_searches")
    causes = " ".join(cause for _, cause in repairs(restored))
    assert set(re.findall(r"in (\w+\.\w+|saved_matches)", causes)) == {
        *("printed_text.lines", "annotations.regions", "images.metadata", "images.sidecar"),
        *("answers.findings", "saved_matches"),
    }
    assert all({"ocr", "blobs"} <= {*restored.details(id_).pending} for id_ in restored.ids())


def test_what_is_irreplaceable_and_unreadable_is_named(restored):
    spoil(restored, "UPDATE trash SET contents = substr(contents, 1, 99)")
    spoil(restored, "UPDATE taught SET model = CAST(replace(model, 'NUMPY', 'LUMPY') AS BLOB)")
    spoil(restored, "UPDATE schedules SET targets = '{'")
    assert {each.cause for each in restored.check().damaged} == {
        f"unreadable values in {column}: 1"
        for column in ("trash.contents", "taught.model", "schedules.targets")
    }
    with pytest.raises(CollectionError, match="damaged; a backup may have it"):
        restored.trash.restore("all")
    assert len(restored.trash.empty()) == 1


def test_the_files_of_an_upload_go_once_it_has_ended(collection):
    waiting, ended = (collection.imports.create().id for _ in range(2))
    collection.imports.cancel(ended)
    for id_ in (waiting, ended):
        (collection.store.incoming / str(id_)).mkdir(parents=True)
    assert repairs(collection) == [("leftover", "the files of an ended upload were deleted")]
    assert [path.name for path in collection.store.incoming.iterdir()] == [str(waiting)]
