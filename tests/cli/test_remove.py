import hashlib
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from saltic.cli import main
from saltic.collection import Collection
from saltic.curation import removal
from saltic.errors import NotFoundError
from saltic.index.catalog import frontier, mentions, taught
from saltic.jobs.copies import join_copies
from saltic.jobs.intake import admit
from saltic.jobs.intake_worker import IntakeWorker
from saltic.records import Context, Sighting, Taught
from tests.imaging.pictures import saved, scene
from tests.loopback import Site

FILES = {
    "preview.webp": saved(scene(1).resize((200, 150)), "WEBP"),
    "harbour.jpg": saved(scene(1)),
    "meadow.jpg": saved(scene(2)),
}


@pytest.fixture
def collection(tmp_path):
    now = datetime.now(UTC)
    with Collection(tmp_path / "collection") as opened:
        files = opened.store.files
        batch = [
            (
                IntakeWorker(files, 1)(data),
                [Sighting(f"http://example.org/{name}", Context(), now, now)],
            )
            for name, data in FILES.items()
        ]
        with opened.store.catalog.writing() as tx:
            admit(tx, files, batch)
        join_copies(opened.store)
        opened.index.catch_up()
        yield opened


def remove(collection, *arguments, answer=None):
    folder = str(collection.store.folder)
    return CliRunner().invoke(main, ["remove", "-c", folder, *arguments], answer)


def id_of(name):
    return hashlib.sha256(FILES[name]).hexdigest()


def held(collection):
    """The names of the files held, on which the index and the file store have to agree."""
    hits = collection.search(copies="all")
    trashed = {each.id for each in collection.trash.files()}
    for kind in ("originals", "thumbnails"):
        assert set(collection.store.files.ids(kind)) == {hit.id for hit in hits} | trashed
    return {hit.sightings[0].url.rpartition("/")[2] for hit in hits}


def test_a_match_goes_with_its_copies(collection):
    result = remove(collection, f"id:{id_of('preview.webp')[:12]}", answer="y\n")
    assert result.exit_code == 0
    assert [line.split()[1:] for line in result.stdout.splitlines()[:2]] == [
        ["http://example.org/harbour.jpg"],
        ["copy", "http://example.org/preview.webp"],
    ]
    assert "Remove 1 picture in 2 files" in result.stderr
    assert held(collection) == {"meadow.jpg"}


def test_copies_can_be_spared(collection):
    assert remove(collection, "harbour", "--yes", "--keep-copies").exit_code == 0
    assert held(collection) == {"meadow.jpg", "preview.webp"}


@pytest.mark.parametrize(
    ("arguments", "answer", "status"),
    [
        (["url:harbour", "--dry-run", "--yes"], None, 0),
        (["url:absent", "--yes"], None, 0),
        (["url:harbour"], "n\n", 1),
        (["url:harbour"], "\n", 1),
        (["url:harbour"], "", 1),
        (["--yes"], None, 1),
        ([" \t", "--yes"], None, 1),
        (["*", "--yes"], None, 1),
        (["NOT site:", "--yes"], None, 1),
        (["harbour site:", "--yes"], None, 1),
        (["url:harbour (", "--yes"], None, 1),
        (['text:"f()"', "--yes"], None, 0),
        (["url:harbour NOT", "--yes"], None, 1),
        (["url:harbour AND ( )", "--yes"], None, 1),
        (["url:harbour", "--yes", "--list-blocks"], None, 2),
        (["--unblock", "abcdef"], None, 1),
    ],
)
def test_what_removes_nothing(collection, arguments, answer, status):
    result = remove(collection, *arguments, answer=answer)
    assert result.exit_code == status
    assert ("Error: " in result.stderr) == bool(status)
    assert held(collection) == set(FILES)
    assert not removal.blocked(collection.store)


def test_an_import_brings_nothing_back_until_the_block_is_lifted(collection, tmp_path):
    remove(collection, "harbour", "--yes")
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "renamed.jpg").write_bytes(FILES["harbour.jpg"])
    (tmp_path / "in" / "preview.webp").write_bytes(FILES["preview.webp"])
    collection.import_(tmp_path / "in", annotators="none")
    assert held(collection) == {"meadow.jpg"}

    listed = remove(collection, "--list-blocks").stdout.splitlines()
    assert len(listed) == 2
    assert remove(collection, "--unblock", listed[0].split()[0]).exit_code == 0
    collection.import_(tmp_path / "in", annotators="none")
    assert held(collection) == set(FILES)  # with the sightings that they had before


def test_a_crawl_brings_nothing_back_until_the_block_is_lifted(tmp_path):
    routes = {"/": '<img src="a.jpg" alt="harbour">', "/a.jpg": FILES["harbour.jpg"]}
    with Site(routes) as site, Collection(tmp_path / "collection") as collection:
        collection.crawl(site.url, annotators="none")
        assert "Removed and blocked 1 picture" in remove(collection, "url:a.jpg", "-y").output
        collection.crawl(site.url, annotators="none")
        assert held(collection) == set()
        site.routes["/a.jpg"] = FILES["preview.webp"]
        [crawled] = collection.crawl(site.url, annotators="none").sites
        assert crawled.skipped == {"removed earlier": 1}
        assert held(collection) == set()

        remove(collection, "--unblock", f"{site.url}/a.jpg")
        collection.crawl(site.url, annotators="none")
        assert held(collection) == {"a.jpg"}


def test_a_picture_stays_out_when_it_is_encoded_anew_in_its_place(tmp_path):
    def imported(data):
        path.write_bytes(data)
        collection.import_(path, annotators="none")
        return held(collection)

    path, resized = tmp_path / "latest.jpg", saved(scene(1).resize((300, 225)), quality=60)
    with Collection(tmp_path / "collection") as collection:
        imported(FILES["harbour.jpg"])
        remove(collection, "url:latest", "--yes", "--for-good")
        assert imported(resized) == set()
        first, _ = remove(collection, "--list-blocks").stdout.splitlines()
        assert imported(FILES["meadow.jpg"]) == {"latest.jpg"}

        remove(collection, "--unblock", first.split()[0])
        imported(resized)
        assert len(set(collection.store.files.ids("originals"))) == 2


def test_a_spared_copy_stays_when_it_takes_the_place_of_the_removed_one(collection):
    remove(collection, "url:harbour", "--yes", "--keep-copies")
    now, files = datetime.now(UTC), collection.store.files
    moved = Sighting("http://example.org/harbour.jpg", Context(), now, now)
    with collection.store.catalog.writing() as tx:
        assert not admit(
            tx, files, [(IntakeWorker(files, 1)(FILES["preview.webp"]), [moved])]
        ).blocked


def test_an_unfinished_crawl_forgets_a_removed_picture(collection):
    def left():
        with collection.store.catalog.reading() as tx:
            rows = [*tx.execute(mentions.table.select()), *tx.execute(frontier.table.select())]
        return [str(rows).count(name) for name in ("harbour.jpg", "meadow.jpg")]

    urls = [f"http://example.org/{name}" for name in ("harbour.jpg", "meadow.jpg")]
    with Site({"/": "Nothing"}) as site:
        crawl_id = collection.crawl(site.url, annotators="none").id
    with collection.store.catalog.writing() as tx:
        for url in urls:
            task = frontier.Task(url, "picture", "example.org", "example.org")
            frontier.put(tx, crawl_id, [(task, frontier.PENDING)])
            mentions.add(tx, crawl_id, [(task.key, mentions.Mention((url,), Context(), task.site))])
    assert left() == [2, 2]
    remove(collection, "url:harbour", "--yes", "--for-good")
    assert left() == [0, 2]


def test_an_example_goes_even_if_it_was_taught_before_it_was_stored(collection):
    [id_] = collection.ids("url:meadow")
    with collection.store.catalog.writing() as tx:
        example = taught.Example(id_, "green", FILES["meadow.jpg"])
        taught.save(tx, Taught("views", "blobs", "1", ("green",), b""), [example])
        tx.execute(taught.examples.update().values(image_row=None))
    remove(collection, "url:meadow", "--yes")
    with collection.store.catalog.reading() as tx:
        assert not taught.examples_of(tx, "views")


def test_an_interrupted_removal_is_finished_by_the_same_command(collection, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(removal.copies, "delete_images", interrupt)
        assert remove(collection, "harbour", "--yes").exit_code == 130
    assert remove(collection, "harbour", "--yes").exit_code == 0
    assert held(collection) == {"meadow.jpg"}


def test_the_library_call(collection):
    assert collection.remove([*collection.ids("url:preview"), "0" * 64]) == 2
    assert held(collection) == {"meadow.jpg"}


def test_the_library_takes_an_id_as_search_prints_it(collection):
    with pytest.raises(NotFoundError):
        collection.remove("000000000000")
    assert collection.remove(collection.ids("url:meadow")[0][:12]) == 1
    assert "meadow.jpg" not in held(collection)


def test_it_says_that_pictures_await_annotation(collection):
    assert "Awaiting annotation: 3" in remove(collection, "-harbour", "--dry-run").stderr
