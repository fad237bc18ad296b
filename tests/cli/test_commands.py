import json

import click
import pytest

from saltic import imaging
from saltic.cli import main
from saltic.errors import InputError
from tests import photos


@pytest.fixture
def run(saltic, collection):
    return lambda *words: saltic(*words, "-c", collection.store.folder)


def test_search_prints_text_as_text(shelf, run):
    id_ = shelf.add(url="https://a.org/\x1b[2Jx.jpg", alt="Harbour", blobs={"sky": (0.9,)})
    shelf.add(alt="A cat in the harbour")
    printed = run("search", "harbour", "-cat")
    assert printed.stdout.split()[0] == id_[:12]
    assert "\x1b" not in printed.stdout
    assert "1 confident match." in printed.stderr
    assert "Awaiting annotation: 2" in printed.stderr
    assert json.loads(run("search", "-cat", "--json").stdout)["total"] == 1


def test_status_and_reindex(shelf, run):
    shelf.join(shelf.add(blobs={}), shelf.add())
    assert run("reindex").stdout == "Images indexed: 2\n"
    status = json.loads(run("status", "--json").stdout)
    assert (status["images"], status["pictures"], status["sites"]) == (2, 1, 1)
    assert status["annotators"]["blobs"] == {"done": 1, "failed": 0, "pending": 1}
    assert "Sightings" in run("status").stdout


@pytest.mark.parametrize(
    "words",
    [
        ("search", "width:wide"),
        ("search", "--limit", "5000"),
        ("search", "--image", "absent.jpg"),
        ("annotate", "--annotators", "blob"),
        ("failures", "--crawl", "7"),
        ("words", "--drop", "never added"),
        ("label", "absent.jpg", "--annotators", "blobs"),
    ],
)
def test_a_failure_is_one_line(run, words):
    printed = run(*words)
    assert printed.exit_code
    assert (printed.stdout, printed.stderr.count("\n")) == ("", 1)


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (("serach", "cat"), "did you mean search?"),
        (("example.org",), "saltic --help"),
        (("-c", "photos", "status"), "put -c after a command"),
    ],
)
def test_a_slip_before_the_command_gets_a_hint(saltic, words, hint):
    printed = saltic(*words)
    (line,) = printed.stderr.splitlines()
    assert (printed.exit_code, hint in line) == (2, True)


def test_an_example_that_cannot_be_read_is_an_input_error(collection, tmp_path):
    with pytest.raises(InputError, match=r"absent\.jpg"):
        collection.search(image=tmp_path / "absent.jpg")


def test_label_goes_on_past_a_bad_file_and_stores_nothing(saltic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (photo,) = photos.copied(tmp_path, "china.jpg")
    (tmp_path / "bad.jpg").write_text("<html>")
    printed = saltic(
        "label", "bad.jpg", "china.jpg", "--annotators", "blobs", "--json", "--overlay", "out"
    )
    assert (printed.exit_code, printed.stderr.count("\n")) == (1, 1)
    found = json.loads(printed.stdout)
    assert found["file"] == "china.jpg"
    assert "sky" in [region["name"] for region in found["regions"]]
    drawn = imaging.decode((tmp_path / "out/china-regions.png").read_bytes())
    assert (drawn != imaging.decode(photo.read_bytes())).any()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.jpg", "china.jpg", "out"]


def test_an_overlay_never_replaces_its_picture(saltic, tmp_path):
    (photo,) = photos.copied(tmp_path, "china.jpg")
    before = photo.read_bytes()
    assert saltic("label", photo, "--overlay", photo).exit_code
    assert photo.read_bytes() == before


def test_an_option_that_lacks_a_dash_is_not_taken_for_a_negation(shelf, run):
    shelf.add(alt="Harbour")
    printed = run("remove", "text:harbour", "-dry-run", "--yes")
    assert "write --dry-run" in printed.stderr
    assert len(shelf.collection.ids()) == 1


def test_a_path_may_be_joined_to_its_option(shelf, saltic):
    shelf.add(alt="Harbour")
    printed = saltic("search", "-cat", f"-c{shelf.collection.store.folder}")
    assert "1 confident match." in printed.stderr


def test_the_help_lists_each_command_once_with_a_summary_of_one_line(saltic):
    listed = saltic("--help").stdout.partition("Collect pictures:")[2]
    rows = [line.split()[0] for line in listed.splitlines() if line.startswith(" ")]
    assert sorted(rows) == main.list_commands(click.Context(main))
    assert "...\n" not in listed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("failures --csv --json", "give --json or --csv, not both"),
        ("trash --empty --restore all", "give --restore or --empty, not both"),
        ("schedule --pause 0 --run", "give --run or --pause, not both"),
        ("set Boats --to 1", "--to needs --move"),
        ("unread --cookie a=b", "--cookie needs --read"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(saltic, words, message):
    printed = saltic(*words.split())
    assert (printed.exit_code, printed.stderr) == (2, f"Error: {message}\n")
