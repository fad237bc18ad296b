import pytest

from saltic.errors import InputError
from saltic.index import periods


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (
            "1923|about 1923|c. 1923|c1923|ca. 1923|[1923?]|~1923|Spring 1923",
            "1923 1923-01-01 1923-12-31",
        ),
        ("1960s|1960's|the 1960s|196-|circa 1960s|1960-1969|1960/69", "1960 1960-01-01 1969-12-31"),
        ("late 1960s|between 1966 and 1969|1966 \u2013 1969", "1966 1966-01-01 1969-12-31"),
        ("19th century|1800 to 1899", "1800 1800-01-01 1899-12-31"),
        ("1924-02|Feb. 1924|February, 1924|02/1924", "1924-02 1924-02-01 1924-02-29"),
        (
            "1923-12-25|25 Dec 1923|December 25th, 1923|25.12.1923|12/25/1923|25/12/1923",
            "1923-12-25 1923-12-25 1923-12-25",
        ),
        ("1914-07-28 - 1918-11-11|1914-07-28/1918-11-11", "1914-07-28 1914-07-28 1918-11-11"),
        (
            "Tuesday, the 25th of December 1923|19231225|1923:12:25 10:00:00"
            "|1923-12-25T10:00:00+01:00|12/25/1923 9:30 PM",
            "1923-12-25 1923-12-25 1923-12-25",
        ),
        ("12-14 May 1962|12 May to 14 May 1962", "1962-05-12 1962-05-12 1962-05-14"),
        ("May-June 1962|May or June 1962", "1962-05 1962-05-01 1962-06-30"),
        ("1950s-60s|1950s or 1960s", "1950 1950-01-01 1969-12-31"),
        ("before 1900|pre-1900", "1899 0001-01-01 1899-12-31"),
        ("after 1945|post-1945", "1946 1946-01-01 9999-12-31"),
    ],
)
def test_spellings(spellings, expected):
    for typed in spellings.split("|"):
        period = periods.parse(typed)
        assert f"{period.value} {period.first} {period.last}" == expected, typed


@pytest.mark.parametrize(
    "typed", ["", "23", "Sep-23", "1923-02-30", "1918-1914", "1 May 2 1923", "Dec-Jan 1962", "9:30"]
)
def test_nonsense_is_refused(typed):
    with pytest.raises(InputError, match="cannot read"):
        periods.parse(typed)


def test_an_ambiguous_day_names_both_meanings():
    with pytest.raises(InputError, match="1923-03-04 or 1923-04-03"):
        periods.parse("03/04/1923")
