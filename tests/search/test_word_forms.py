"""A word finds its other forms in the language of the text."""

import pytest

from saltic.index import word_forms
from saltic.index.search_index import text, writer

FORMS = {
    "Alte Häuser am Markt": ["Haus", "hauses"],
    "Eine Brücke über den Rhein": ["Brücken", "brucke"],
    "Площадь в Москве зимой": ["Москва", "площади"],
    "Zamek w Warszawie": ["Warszawa"],
    "Tori Helsingissä": ["Helsinki"],
    "Les vitraux de la cathédrale": ["vitrail"],
    "Karlův most v Praze": ["Praha"],
    "Las luces del puerto": ["puertos"],
    "Вулиці у Львові": ["Львів", "вулиця"],  # noqa: RUF001 (Ukrainian)
    "서울에서 본 야경": ["서울"],
    "منظر المدينة": ["مدينة"],
    "Old boats": ["boat"],
}


def test_each_form_finds_its_text_and_no_other(shelf):
    ids = {caption: shelf.add(caption=caption) for caption in FORMS}
    found = {query: shelf.found(query) for queries in FORMS.values() for query in queries}
    assert found == {query: [ids[caption]] for caption in FORMS for query in FORMS[caption]}
    assert shelf.found("text:Warszawa") == shelf.found("zamek Warszawa") == found["Warszawa"]


def test_own_text_still_outranks_the_page_and_a_short_text_takes_its_language(shelf):
    page = "Die Geschichte der alten Kirchen und Schulen unserer Stadt"
    around, own = shelf.add(nearby=page), shelf.add(alt="Schulhoefe Kirchen", nearby=page)
    assert shelf.found("Kirche") == [own, around]


def test_english_text_gets_no_foreign_endings_and_loads_no_detector(shelf, monkeypatch):
    monkeypatch.setattr(word_forms, "_detector", None)
    shelf.add(alt="Jan Kowalski", nearby="The care of old planes and their engines")
    assert shelf.found("car") == shelf.found("plan") == []


def test_forms_are_never_offered_as_words(shelf):
    shelf.add(caption="Alte Häuser am Markt")
    assert shelf.collection.searcher.complete("0d") == []


def test_printed_words_get_other_forms_only_if_their_language_is_plain():
    forms = word_forms.Indexer("")
    assert forms.of_printed("Boxster Cayman 911 Panamera Cayenne") == []
    assert forms.of_printed("Koncert muzyki dawnej w Krakowie")
    assert forms.languages == {"pl"}


@pytest.mark.parametrize("finish", ["ids", "annotate", "reindex", "check"])
def test_a_search_builds_a_missing_index_in_a_hurry_and_later_work_completes_it(
    shelf, monkeypatch, finish
):
    monkeypatch.setattr(text, "HURRIED_FOREIGN_SIGHTINGS", 0)
    monkeypatch.setattr(writer, "_BATCH_ROWS", 1)
    first, later = (shelf.add(caption=f"Alte Häuser am {each}") for each in ("Markt", "Hafen"))
    (shelf.collection.store.folder / "index/manifest.json").unlink(missing_ok=True)
    assert {*shelf.found("Häuser")} == {first, later}
    results = shelf.collection.search("Haus")
    assert ([hit.id for hit in results], len(results.notices)) == ([first], 1)
    getattr(shelf.collection, finish)(*["none"] * (finish == "annotate"))
    results = shelf.collection.search("Haus")
    assert ({hit.id for hit in results}, results.notices) == ({first, later}, [])
