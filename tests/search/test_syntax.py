import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saltic.errors import QueryError
from saltic.search.fields import quoted
from saltic.search.query import And, Description, Filter, Not, Or
from saltic.search.syntax import parse

cat, dog = Description("cat"), Description("dog")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("", And()),
        (" * ", And()),
        ("cats and dogs or not", Description("cats and dogs or not")),
        ("New  York New York", Description("New York New York")),
        ("red barn OR dog", Or((Description("red barn"), dog))),
        ("cat -dog", And((cat, Not(dog)))),
        ("-dog cat", And((Not(dog), cat))),
        ("NOT red barn", Not(Description("red barn"))),
        ("NOT NOT cat", Not(Not(cat))),
        ("-(cat OR dog)", Not(Or((cat, dog)))),
        ("cat AND dog OR cat", Or((And((cat, dog)), cat))),
        ("(cat OR dog) AND cat", And((Or((cat, dog)), cat))),
        ("(cat)OR(dog)", Or((cat, dog))),
        ("cat OR dog is:gone", And((Or((cat, dog)), Filter("is", "gone")))),
        ('-"red barn"', Not(Filter("text", "red barn"))),
        ("\u201cred barn\u201d", Filter("text", "red barn")),
        ("cat \u2013dog", And((cat, Not(dog)))),
        ("1914\u201318 \u2013 \u22125", Description("1914\u201318 \u2013 \u22125")),
        ("-set:'Old quays' cat", And((Not(Filter("set", "Old quays")), cat))),
        ("text:'tis dog's", And((Filter("text", "'tis"), Description("dog's")))),
        ("width:>600 px", Filter("width", ">600 px")),
        ("Colour:Blue", Filter("color", "Blue")),
        ("first_seen:2024", Filter("first-seen", "2024")),
        ("-label:people", Not(Filter("label", "people"))),
        ('layout:"sky above water"', Filter("layout", "sky above water")),
        ("bytes: > 1 MB cat", And((Filter("bytes", "> 1 MB"), cat))),
        ("(width:[1 TO 9])", Filter("width", "[1 TO 9]")),
        ('label:(cat OR "a b")', Or((Filter("label", "cat"), Filter("label", "a b")))),
        ("(page:http://a.org/b_(c))", Filter("page", "http://a.org/b_(c)")),
    ],
)
def test_meaning(text, meaning):
    assert parse(text) == meaning


@pytest.mark.parametrize(
    "text",
    [
        "https://example.org/wiki/Cat_(animal)?site:x=1",
        'a 5" floppy and a 3" disk',
        '"unclosed quote',
        'an empty "" pair',
        "Note: the end",
        "color: blue",
        "note:this",
        "12:30 in a well-lit room",
        "-5 degrees - or so",
        "OR",
        "()",
    ],
)
def test_ordinary_text_is_a_description(text):
    assert parse(text) == Description(text)


@pytest.mark.parametrize(
    "text",
    [
        "a" * 4001,
        "(" * 21 + "a",
        ")" * 30 + "(" * 21,
        "NOT " * 101,
        "is:gone " * 101,
        "a OR " * 21,
        '"a*" ' * 11,
    ],
)
def test_limits(text):
    with pytest.raises(QueryError, match="the query"):
        parse(text)


PIECES = [
    "AND",
    "OR",
    "NOT",
    "-",
    "(",
    ")",
    '"',
    " ",
    " ",
    "cat",
    "label:",
    "site:",
    ">",
    "\\",
    "[",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_only_an_empty_query_means_everything(text):
    with contextlib.suppress(QueryError):
        blank = not "".join(filter(str.isprintable, text)).strip().strip("*")
        assert blank or parse(text) != And()


@given(st.text(st.sampled_from('ab "\\()<[:-é'), min_size=1))
def test_any_value_can_be_quoted(value):
    assert parse(f"({quoted('label', value)}) cat") == And((Filter("label", value), cat))
