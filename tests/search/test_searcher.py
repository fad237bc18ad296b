from datetime import date

import pytest

from saltic.errors import NotFoundError, QueryError
from saltic.search.searcher import Searcher
from tests.shelf import seen


def test_copies_collapse_into_the_best_that_matches(shelf):
    large = shelf.add(seen("https://a.org/"), size=(2000, 1500))
    small = shelf.add(seen("https://b.org/", alt="Lighthouse"), size=(200, 150), format="webp")
    shelf.join(large, small)
    (hit,) = shelf.collection.search()
    assert (hit.id, hit.copy_count, hit.sighting_count) == (large, 1, 2)
    assert shelf.found("format:webp") == [small]
    assert set(shelf.found("", copies="all")) == {large, small}
    assert [copy.id for copy in shelf.collection.details(small).copies] == [large]


def test_a_result_lists_its_own_file_before_those_of_its_copies(shelf):
    small = shelf.add(url="https://a.org/small.jpg", alt="Lighthouse", size=(200, 150))
    shelf.join(small, shelf.add(url="https://a.org/large.jpg"))
    (hit,) = shelf.collection.search()
    assert [each.url[14:] for each in hit.sightings] == ["large.jpg", "small.jpg"]


def test_results_are_a_sequence_of_hits(shelf):
    only = shelf.add()
    results = shelf.collection.search("")
    assert (len(results), results[0].id, results[-1].id) == (1, only, only)


def test_sorting(shelf):
    old = shelf.add(size=(900, 900), bytes=1, taken=date(1950, 1, 1))
    new = shelf.add(size=(100, 100), bytes=2, taken=date(2025, 1, 1))
    undated = shelf.add(size=(500, 500), bytes=3)
    assert shelf.found("", sort="date") == [new, undated, old]
    assert shelf.found("", sort="size") == [old, undated, new]
    assert shelf.found("", sort="bytes") == [undated, new, old]
    assert shelf.found("") == sorted([old, new, undated])


@pytest.mark.parametrize("options", [{"limit": 1001}, {"offset": -1}, {"sort": "x"}, {"copies": 1}])
def test_bad_options(collection, options):
    with pytest.raises(QueryError):
        collection.search("", **options)


def test_json_has_the_fixed_shape(shelf):
    id_ = shelf.add(alt="Sea", blobs={"sky": (0.97,)})
    body = shelf.collection.search("sky").to_json()
    (result,) = body["results"]
    assert body["total"] == 1
    assert result.items() >= {"id": id_, "weak": False, "width": 800, "height": 600}.items()
    assert result["labels"][0].items() >= {"name": "sky", "annotator": "blobs"}.items()
    assert (
        result["sightings"][0].items() >= {"page_url": "https://example.org/", "alt": "Sea"}.items()
    )


def test_completion_and_respelling_use_the_collections_words(shelf):
    shelf.add(alt="Lighthouse at dusk", blobs={"lawn": (0.9,)})
    removed = shelf.add(alt="Lightning")
    shelf.found("")
    shelf.delete(removed)
    searcher = shelf.collection.searcher
    assert searcher.complete("old Ligh") == ["old lighthouse"]
    assert searcher.complete("a -label:l") == ["a -label:lawn"]
    assert searcher.complete("site:") == ["site:example.org"]
    assert "shape:" in searcher.complete("sha")
    assert searcher.search("ligthouse at dusk").did_you_mean == "lighthouse at dusk"
    assert searcher.search("label:lwan").did_you_mean == "label:lawn"
    assert searcher.search("lightnin").did_you_mean is None


def test_the_public_sees_nothing_private_gone_or_local(shelf):
    hidden = [shelf.add(alt="secret", private=True), shelf.add(alt="secret", gone=True)]
    local = shelf.add(seen("", "file:///home/secret/cat.jpg"))
    mixed = shelf.add(seen("https://intranet/", alt="secret", private=True), seen())
    shelf.join(hidden[0], mixed)
    collection = shelf.collection
    public = Searcher(collection.store, collection.index, collection.roster, public=True)
    results = public.search(weak=True, copies="all")
    assert {hit.id for hit in results} == {local, mixed}
    shown = str([results.to_json(), public.details(mixed).to_json()])
    assert not [word for word in ("secret", "intranet", *hidden) if word in shown]
    for query in (
        "secret",
        "cat",
        "text:ca*",
        "url:secret",
        "site:intranet",
        "is:gone",
        f"id:{hidden[1]}",
    ):
        assert public.search(query, weak=True).available == 0
    assert shelf.found("cat") == [local]
    assert public.complete("secr") == []
    assert not public.shows(hidden[0])
    with pytest.raises(NotFoundError):
        public.details(hidden[0])


def test_respelling_gives_away_no_hidden_word_or_label(shelf):
    shelf.add(alt="harbour")
    hidden = shelf.add(alt="merger with Zorblax", private=True)
    collection = shelf.collection
    collection.correct(hidden, "whistleblower")
    public = Searcher(collection.store, collection.index, collection.roster, public=True)
    typed = "harbuor -zorblex -wistleblower"
    assert collection.search(typed).did_you_mean == "harbour -zorblax -whistleblower"
    assert public.search(typed).did_you_mean == "harbour -zorblex -wistleblower"
