import json


def test_the_format_follows_the_suffix_and_a_dash_is_stdout(saltic, shelf, tmp_path):
    cat, folder = shelf.add(alt="cat"), shelf.collection.store.folder
    shelf.add(alt="cat and dog")
    query = "text:cat -text:dog"
    result = saltic("export", query, "-o", tmp_path / "new/cats.JSONL", "-c", folder)
    assert "Pictures exported: 1." in result.stderr
    assert "Awaiting annotation" in result.stderr
    written = (tmp_path / "new/cats.JSONL").read_text()
    assert (json.loads(written)["id"], json.loads(written)["query"]) == (cat, query)
    assert saltic("export", query, "--format", "jsonl", "-o", "-", "-c", folder).stdout == written


def test_mistakes_get_one_line(saltic, collection, tmp_path):
    for words in (
        ["-o", tmp_path / "out"],
        ["width:wide", "-o", tmp_path / "out.csv"],
        ["--format", "csv", "-o", tmp_path],
        ["-o", collection.store.folder / "catalog.sqlite/out.csv"],
    ):
        result = saltic("export", *words, "-c", collection.store.folder)
        assert result.exit_code and len(result.stderr.splitlines()) == 1
