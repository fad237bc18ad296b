from datetime import UTC, date, datetime

import pytest

from saltic.errors import QueryError
from saltic.search.fields import FIELDS
from tests.shelf import seen

SKY, WATER = (0.9, 0.6, 0.5, 0.3), (0.8, 0.3, 0.5, 0.85)


@pytest.fixture
def named(shelf):
    return {
        "coast": shelf.add(
            seen(
                "https://www.example.org/blog/2024/coast",
                "https://cdn.example.net/uploads/Caf%C3%A9-boat.jpg",
                alt="Fishing boats in the harbour",
                license="CC-BY-4.0",
                license_scope="picture",
                embedded_bytes=40_000,
            ),
            size=(1600, 900),
            bytes=2_500_000,
            taken=date(2019, 6, 15),
            blobs={"sky": SKY, "water": WATER},
            colors=["blue"],
        ),
        "field": shelf.add(
            seen(
                "http://blog.example.org:8080/",
                when=datetime(2024, 7, 2, tzinfo=UTC),
                page_title="東京タワーの夜景",
                license="CC-BY-NC-4.0",
                license_scope="picture",
            ),
            size=(600, 800),
            format="png",
            blobs={"lawn": (0.7, 0.5, 0.2, 0.5), "tree": (0.7, 0.3, 0.8, 0.45)},
            colors=["green", "gray"],
        ),
        "lost": shelf.add(seen("https://other.org/", gone=True), size=(500, 500)),
    }


CASES = {
    "label:Sky": "coast",
    "label:trees": "field",
    "label:grass": "field",
    "label:nothing": "",
    "-label:sky": "field",
    "NOT NOT label:sky": "coast",
    "-label:unheard-of": "coast field lost",
    "-label:automobile": "",
    'layout:"sky above water"': "coast",
    'layout:"sky below water"': "",
    'layout:"sky left of water"': "",
    'layout:"grass left of trees"': "field",
    'layout:"tree to the right of lawn"': "field",
    'layout:"water at the bottom"': "coast",
    'layout:"water at top"': "",
    'layout:"sky > 50%"': "coast",
    'layout:"sky>60%"': "",
    'layout:"water < 50%"': "coast",
    '-layout:"sky above water"': "field",
    "color:grey": "field",
    "-color:green": "coast",
    '"FISHING BOAT"': "coast",
    '"boats fishing"': "",
    "text:harb*": "coast",
    "text:cafe": "coast",
    "東京": "field",
    "タワー": "field",
    "京東": "",
    "site:example.org": "coast",
    "site:https://WWW.example.org/": "coast",
    "site:example.org/blog/": "coast",
    "site:example.org/shop": "",
    "site:example.org/2024": "",
    "site:*.example.org/blog": "coast",
    "site:example.org:443/bl*": "coast",
    "site:*.example.org": "coast field",
    "site:blog.example.org:8080": "field",
    "site:blog.example.org:80": "",
    "site:cdn.example.net": "",
    "page:blog/2024": "coast",
    "page:https://www.example.org/blog/2024/coast": "coast",
    "https://www.example.org/blog/2024/coast": "coast",
    "url:uploads/café": "coast",
    "alt:missing": "field",
    "alt:present": "coast",
    "license:cc-by": "coast",
    'license:"CC BY 4.0"': "coast",
    "license:cc": "coast field",
    "license:none": "lost",
    "is:gone": "lost",
    "format:JPG": "coast lost",
    "shape:portrait": "field",
    "shape:square": "lost",
    "width:>600": "coast",
    "width:>=600px": "coast field",
    "width:500..600": "field lost",
    "width:1,600": "coast",
    "height:[600 TO 850]": "field",
    "bytes:>1MB": "coast",
    "bytes:>2.4MiB": "",
    "embedded-bytes:<1mb": "coast",
    "taken:2019": "coast",
    "taken:<2030": "coast",
    "taken:2019-06-16..": "",
    "taken:2019/6/15": "coast",
    "first-seen:>2024-06": "field",
    "last-seen:<=2024-06": "coast lost",
    "first-seen:today": "",
    "first-seen:<9999": "coast field lost",
    "taken:2010s": "coast",
    'taken:"June 2019"': "coast",
    "taken:2020-2021": "",
    "year:2024": "field lost",
    "year:>2010s": "field lost",
    "year:2018-19": "coast",
}


def test_each_field(shelf, named):
    names = {id_: name for name, id_ in named.items()}
    found = {query: " ".join(sorted(map(names.get, shelf.found(query)))) for query in CASES}
    assert found == CASES
    assert shelf.found(f"id:{named['field'][:8].upper()}") == [named["field"]]
    assert shelf.found(f"id:{named['field']}") == [named["field"]]


def test_a_bad_value_gets_an_example(shelf, named):
    bad = "width:wide", "bytes:>lots", "taken:01/02/2024", "taken:2024-13", "color:plaid", "is:x"
    for query in (*bad, "layout:sky", "id:xyz", "width:9..1", "width:9-1", 'label:""'):
        with pytest.raises(QueryError) as caught:
            shelf.found(query)
        assert FIELDS[query.partition(":")[0]].example in str(caught.value)
    with pytest.raises(QueryError, match="no picture has the id '000000'; take one from"):
        shelf.found("like:000000")


def test_a_file_is_found_by_its_whole_name(shelf):
    crawled = shelf.add(shows={}, url="https://example.org/IMG_2041.JPG")
    imported = shelf.add(shows={}, url="file:///scans/Old%20quay%20(2).tif")
    shelf.add(shows={}, alt="The old quay, 2 May")
    for query in ("IMG_2041.JPG", '"img_2041.jpg"', "filename:IMG_2041.JPG"):
        assert shelf.found(query) == [crawled]
    assert shelf.found('"Old quay (2).tif"') == [imported]
    assert not shelf.collection.view(public=True).search('"Old quay (2).tif"').total


def test_a_set_that_does_not_exist_is_named_and_removes_nothing(shelf):
    collection, hidden = shelf.collection, shelf.add(private=True)
    collection.sets.add("Keepers", hidden)
    assert collection.search("set:keepers").notices == []
    assert collection.search("-set:keeepers").notices == ["There is no set called “keeepers”"]
    assert collection.view(public=True).search("set:Keepers").notices
    with pytest.raises(QueryError, match="there is no set 'keeepers'"):
        collection.trash.preview("-set:keeepers")


def test_every_example_is_a_query_even_on_an_empty_collection(shelf):
    for field in FIELDS.values():
        if field.name != "like":
            assert shelf.found(field.example, weak=True) == []


def test_sighting_filters_hold_on_one_sighting(shelf):
    id_ = shelf.add(seen("https://a.org/", alt="A cat"), seen("https://b.org/"))
    assert shelf.found("site:a.org alt:missing") == []
    (hit,) = shelf.collection.search("site:b.org alt:missing")
    assert (hit.id, hit.matching_count, hit.sighting_count) == (id_, 1, 2)
    assert hit.sightings[0].context.page_url == "https://b.org/"


def test_a_star_stands_for_every_ending(shelf):
    ids = {shelf.add(url=f"https://a.org/img_{number}.jpg") for number in range(100, 160)}
    assert set(shelf.found("url:img_1*")) == ids


def test_alt_missing_is_about_img_elements(shelf):
    shelf.add(element="css")
    shelf.add(alt="")
    assert shelf.found("alt:missing") == []


def test_a_picture_that_moved_within_a_site_is_not_gone(shelf):
    shelf.add(seen("https://a.org/1", gone=True), seen("https://a.org/2"))
    assert shelf.found("is:gone") == []


def test_the_site_facet_of_an_ipv6_host_finds_it(shelf):
    id_ = shelf.add(seen("http://[::1]:8080/"))
    (site,) = shelf.collection.search().facets["site"]
    assert shelf.found(site.query) == shelf.found("site:[::1]:8080") == [id_]


def test_a_host_is_spelt_as_browsers_spell_it(shelf):
    sharp, _ = (shelf.add(seen(f"https://{host}.de/")) for host in ("xn--strae-oqa", "strasse"))
    assert shelf.found("site:Straße.de") == [sharp]


def test_a_licence_of_no_stated_version_is_found_by_its_terms(shelf):
    id_ = shelf.add(license="LicenseRef-CC-BY", license_scope="picture")
    for value in ("cc", "cc-by", "LicenseRef-CC-BY"):
        assert shelf.found(f"license:{value}") == [id_]


@pytest.mark.parametrize("query", ["-site:", "cat NOT label:", '-""', "-*", "NOT (site: a.org)"])
def test_negating_nothing_is_refused(shelf, query):
    with pytest.raises(QueryError, match=r"has no (value|word)"):
        shelf.found(query)


@pytest.mark.parametrize(
    "query", ["site:a.org/~", "site:*/blog", "site:m\ufffdnchen.de", "cat id:()"]
)
def test_a_filter_that_names_nothing_is_refused(shelf, query):
    with pytest.raises(QueryError, match="cannot take"):
        shelf.found(query)


@pytest.mark.parametrize("query", ["Home -> Gallery", "home -_- gallery", "S\u0130TE:home"])
def test_what_only_looks_like_syntax_is_text(shelf, query):
    id_ = shelf.add(alt="Site home gallery")
    assert shelf.found(query) == [id_]
