"""Catalogue fields: what they outrank, who finds them, and how they are undone."""

from datetime import date

import pytest

from saltic import CatalogueFields
from saltic.errors import InputError, NotFoundError


@pytest.fixture
def fields(collection):
    return collection.fields


def test_fields_outrank_what_was_harvested_and_leave_it(shelf, fields):
    poster, other = shelf.add(alt="Summer", taken=date(2019, 5, 1)), shelf.add()
    number = fields.edit(poster, title=" Regatta\tposter", date="1960s", creator="Kiln Press")
    hit = shelf.collection.details(poster).hit
    assert hit.fields == CatalogueFields("Regatta poster", "", "1960s", "Kiln Press")
    assert (hit.title, hit.date, hit.date_source) == ("Regatta poster", "1960", "person")
    assert (hit.sightings[0].context.alt, hit.image.metadata.taken.year) == ("Summer", 2019)
    for query in ("regatta", "kiln", "summer", "year:1960..1969", "taken:1965", "taken:<1961"):
        assert shelf.found(query) == [poster], query
    assert shelf.found("taken:2019") == shelf.found("taken:1970") == []
    assert shelf.found("", sort="date") == [other, poster]
    fields.undo(number)
    assert (shelf.found("regatta"), shelf.found("taken:2019")) == ([], [poster])
    with pytest.raises(NotFoundError):
        fields.undo(number)


def test_any_edit_can_be_undone_and_later_ones_stand(shelf, fields):
    id_ = shelf.add()
    first = fields.edit(id_, title="One", rights="CC0")
    second = fields.edit(id_, title="Two", creator="Kiln Press")
    third = fields.edit(id_, creator="")
    assert [(each.number, each.fields) for each in fields.history(id_)] == [
        (third, ("creator",)),
        (second, ("title", "creator")),
        (first, ("title", "rights")),
    ]
    fields.undo(first)
    assert shelf.collection.details(id_).hit.fields == CatalogueFields("Two")


def test_fields_reach_a_later_copy_and_outlive_the_first(shelf, fields):
    small = shelf.add(size=(100, 75))
    number = fields.edit(small, title="Regatta")
    large = shelf.add(size=(1600, 1200))
    assert shelf.found("regatta") == [small]
    shelf.join(small, large)
    assert shelf.found("regatta") == [large]
    shelf.collection.remove(small, keep_copies=True, for_good=True)
    assert shelf.found("regatta") == [large]
    shelf.collection.remove(large)
    shelf.collection.trash.restore("all")
    assert shelf.found("regatta") == [large]
    fields.undo(number)
    assert shelf.found("regatta") == shelf.collection.index.audit() == []


def test_only_the_owner_reads_or_finds_a_note(shelf, fields):
    id_ = shelf.add()
    fields.edit(id_, note="Donor unreachable")
    assert shelf.found("unreachable") == [id_]
    assert shelf.collection.details(id_).note == "Donor unreachable"
    view = shelf.collection.view(public=True)
    assert "Donor" not in str(view.details(id_).to_json())
    for query in ("unreachable", "text:unreachable", "text:unreach*", "unreachible"):
        results = view.search(query)
        assert (results.total, results.did_you_mean) == (0, None)
    assert view.complete("unreach") == []


@pytest.mark.parametrize(
    "wrong",
    [{}, {"titel": "a"}, {"date": 1962}, {"date": "soon"}, {"date": "2999"}, {"title": "a" * 3000}],
)
def test_bad_values_change_nothing(shelf, fields, wrong):
    with pytest.raises(InputError):
        fields.edit(shelf.add(), **wrong)
    assert fields.history() == []
