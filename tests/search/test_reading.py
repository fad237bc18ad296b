"""Plain negation and mistyped filters, from what is typed to what is found."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saltic.errors import QueryError
from saltic.search import negation, quotations, syntax
from saltic.search.query import Description


@pytest.mark.parametrize(
    ("typed", "meaning"),
    [
        ("beach with no dogs", "beach -dogs"),
        ("Beach without dogs.", "Beach -dogs"),
        ("BEACH WITH NO DOGS", "BEACH -DOGS"),
        ("beach no people", "beach -people"),
        ("dog not on grass", "dog -grass"),
        ("a cat that isn't black", "a cat -black"),
        ("cats that do not sleep", "cats -sleep"),
        ("a man who is not wearing a red hat", "a man -(red hat)"),
        ("man with no shirt on", "man -shirt"),
        ("dog without a leash on the beach", "dog on the beach -leash"),
        ("man without a hat riding a bike", "man riding a bike -hat"),
        ("street without cars, people or bikes", "street -cars -people -bikes"),
        ("harbour with no boats and no birds in it", "harbour -boats -birds"),
        ("room with neither chairs nor tables", "room -chairs -tables"),
        ("beach, no people, sunset", "beach sunset -people"),
        ("park without dogs but with children", "park with children -dogs"),
        ("birds except for gulls", "birds -gulls"),
        ("churches not in Oslo", "churches -Oslo"),
        ("fairs not 1985", "fairs -(1985)"),
        ("no people", "-people"),
        ("photos without people", "-people"),
        ("anything but cats", "-cats"),
        ("no people on the beach", "beach -people"),
        ("street with no traffic signs", "street -(traffic signs)"),
        ("Beach With No Dogs", "Beach -Dogs"),
        ("show me dogs not on grass", "dogs -grass"),
        ("dog that isnt on grass", "dog -grass"),
        ("Kraków no cars", "Kraków -cars"),
        ("street with no parking meters", "street -(parking meters)"),
        ("room with no one in it", "room -people"),
        ("Strand, keine Hunde", "Strand -Hunde"),
        ("Strand ohne Hunde", "Strand -Hunde"),
        ("playa sin perros", "playa -perros"),
    ],
)
def test_plain_negation(typed, meaning):
    assert syntax.written(negation.split(typed).query) == meaning


@pytest.mark.parametrize(
    "typed",
    [
        "no parking sign",
        "street with a no dogs sign",
        "no dogs allowed",
        "No Country for Old Men",
        "do not enter",
        "street with no parking sign",
        "board that says no dogs",
        "two ladies wearing nothing except body paint",
        "field with no animals other than sheep",
        "beach with no one but a lifeguard",
        "no man is an island",
        "I am not a robot",
        "forget me not flowers",
        "platform no 5",
        "no-fly map",
        "piano notes",
        "barco no rio",
        "original sin painting",
        "sans serif font",
        "without",
    ],
)
def test_these_negate_nothing(typed):
    assert negation.split(typed) is None


WORDS = ["no", "not", "without", "with", "a", "on", "or", "but", ",", "dog", "it", "?", "sin"]


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join))
def test_no_description_is_split_into_an_empty_one(text):
    assert Description("") not in syntax.leaves(negation.applied(Description(text)))


def test_a_negation_is_shown_and_can_be_taken_literally(shelf):
    empty, _ = shelf.add(shows={"boat": 3}), shelf.add(shows={"boat": 4, "dog": 4})
    title = shelf.add(shows={"dog": 3}, caption="Poster for Boat with No Dog")
    results = shelf.collection.search("boat with no dog format:jpeg")
    assert [hit.id for hit in results] == [title, empty]
    assert results.reading.meaning == "boat -dog format:jpeg"
    assert results.reading.literal == '"boat with no dog" format:jpeg'
    assert shelf.found(results.reading.literal) == [title]
    assert shelf.collection.ids("boat with no dog") == [title, empty]
    assert shelf.collection.search("boat -dog").reading is None


@pytest.mark.parametrize(
    ("typed", "sentence"),
    [
        ('a sign that says "no dogs"', 'a sign that says "no dogs"'),
        ('a shirt reading, "Mambo" site:a.org', 'a shirt reading, "Mambo"'),
        ('a wall with "hello" painted on it', 'a wall with "hello" painted on it'),
        ('"Oslo" a poster of "Peer Gynt"', 'a poster of "Peer Gynt"'),
        ('boats at dusk "Oslo"', None),
        ('"Oslo" boats', None),
        ('a sign that says -"stop"', None),
    ],
)
def test_quoted_words_that_belong_to_a_sentence(typed, sentence):
    parsed = syntax.parse(typed)
    added = {*syntax.leaves(quotations.applied(parsed))} - {*syntax.leaves(parsed)}
    assert next((each.text for each in added if isinstance(each, Description)), None) == sentence


def test_only_a_weak_match_of_a_sentence_may_lack_its_quoted_words(shelf):
    named = shelf.add(shows={"boat": 2}, caption="Sea Star")
    unread, other = shelf.add(shows={"boat": 5}), shelf.add(shows={"boat": -3})
    only_said = shelf.add(shows={"boat": -5}, caption="Sea Star")
    sentence = 'a boat with "Sea Star" on its side.'
    assert shelf.found(sentence) == shelf.collection.ids(sentence) == [named]
    assert shelf.found(sentence, weak=True) == [named, only_said, unread, other]
    assert shelf.found('boat "Sea Star"', weak=True) == [named, only_said]


def test_a_removal_does_not_guess_at_a_bare_negation(shelf):
    empty, _ = shelf.add(shows={"boat": 3}), shelf.add(shows={"boat": 4, "dog": 4})
    with pytest.raises(QueryError, match="may mean -dog"):
        shelf.collection.trash.preview("no dog")
    assert [each.id for each in shelf.collection.trash.preview("boat with no dog").files] == [empty]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("dog widht:>800", "dog width:>800"),
        ("-lable:water", "-label:water"),
        ("color: green", "color:green"),
        ("Colour : Green dog", "color:Green dog"),
        ("(heigth: <600 OR fromat:png)", "(height:<600 OR format:png)"),
        ('labels:"polar bear"', 'label:"polar bear"'),
        ("label: dog", "label:dog"),
        ("width>800", "width:>800"),
        ("format=png", "format:png"),
        ("stie:example.org", "site:example.org"),
        ("size:>1MB tag:dog", "bytes:>1MB label:dog"),
        ("creator:Smith folder:scans", "text:Smith url:scans"),
        ("firstseen:2024", "first-seen:2024"),
        ("Note: widht:>800", "Note: width:>800"),
    ],
)
def test_a_mistyped_filter_is_mended_in_a_search_and_refused_elsewhere(
    shelf, tmp_path, typed, meant
):
    shelf.add(shows={"dog": 3}, size=(900, 500), blobs={"water": (0.9,)}, colors=["green"])
    shelf.add(shows={"dog": 3}, blobs={})
    collection = shelf.collection
    assert collection.search(typed).reading.corrected == meant
    assert shelf.found(typed) == shelf.found(meant)
    assert collection.search(collection.search(typed).reading.literal).reading is None
    with pytest.raises(QueryError, match="is not a filter; write"):
        collection.export(typed, "csv", tmp_path / "out.csv")
    with pytest.raises(QueryError, match="is not a filter; write"):
        collection.trash.preview(typed)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("widht:wide", "try width:>800"),
        ("pixels:>800", "use label"),
        ("-kind:cat", "use label"),
        ("dog after:2020-01-01", "taken"),
    ],
)
def test_a_filter_of_no_clear_field_is_refused(shelf, typed, advice):
    with pytest.raises(QueryError, match=f"there is no field .*{advice}"):
        shelf.found(typed)


@pytest.mark.parametrize(
    "typed",
    [
        "Note: this",
        "note:this",
        "File:Harbour.jpg Category:Boats",
        "https://example.org/a?widht:>800",
        "mailto:someone@example.org",
        '"widht:>800"',
        'layout:"sky > 50%"',
        "Label: Columbia Records",
        "Title: The Mill",
        "site: Pompeii",
        "color: of the sea",
        "near:paris",
        "size: 12",
        "bytes: > 1 MB",
        "e=mc2 at 12:30",
    ],
)
def test_ordinary_text_and_valid_syntax_are_left_alone(shelf, typed):
    assert shelf.collection.search(typed).reading is None
    assert shelf.collection.ids(typed) == []


def test_slips_and_negations_count_towards_the_limits(shelf):
    for query in ("widht:>1 " * 101, " OR ".join(["a without b or c or d"] * 6)):
        with pytest.raises(QueryError, match="the query has more than"):
            shelf.found(query)


def test_suggestions_mend_slips_and_leave_real_words(shelf):
    collection = shelf.collection
    shelf.add(shows={"dog": 3}, alt="An icon of a loin of pork, dug up near Wrocław")
    collection.correct(shelf.add(shows={}), "german shepherd")
    for typed, meant in (("dgo", "dog"), ("lion", None), ("label:dgo", "label:dog")):
        assert collection.search(typed).did_you_mean == meant
    assert collection.search("dgo*").did_you_mean is None
    short = collection.ids("dog")[0][:12]
    assert collection.search(short).did_you_mean == f"id:{short}"
    assert collection.search("german shephrd").did_you_mean == "german shepherd"
    assert collection.search("wroclwa").did_you_mean == "wroclaw"


def test_completion_reads_every_word_of_a_label(shelf):
    shelf.collection.correct(shelf.add(alt="ship shop"), "german shepherd")
    complete = shelf.collection.searcher.complete
    assert complete("old German sh") == ["old german shepherd"]
    assert complete("german ") == complete("shep") == ["german shepherd"]
    assert complete("label:she") == complete("label:german sh") == ['label:"german shepherd"']
    assert complete("dog -germ") == ["dog -(german shepherd)"]
