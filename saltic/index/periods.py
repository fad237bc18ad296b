"""Dates as cataloguers write them: "12 March 1923", "about 1923", "1960s", "1914-1918"."""

import calendar
import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from saltic.errors import InputError

EXAMPLES = "1923-03-12, March 1923, about 1923, 1960s or 1914-1918"

# Not `calendar.month_name`: a stored date must read the same under any locale.
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_UNCERTAIN = re.compile(
    r"\b(?:about|around|approx(?:imately)?|circa|probably|ca?)(?![a-z])\.?|[][?~]"
)
# What stands beside a date and does not narrow it: a weekday, a season, a time of day.
_ASIDES = re.compile(
    r"^(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day,? )?"
    r"(?:the |(?:spring|summer|autumn|fall|winter) (?:of )?)?"
    r"|(?<=\d)[ t]\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|[+-]\d\d:?\d\d)?$"
)
_RANGE = re.compile(r" to | and | or |\.\.|[-/\u2013\u2014]")
_OPEN_RANGE = re.compile(r"(before|pre|after|post)[ -](.+)")
_PART = r"(?:(early|mid|late)[ -])?"
_TENTHS = {None: (0, 10), "early": (0, 4), "mid": (3, 7), "late": (6, 10)}
_YEAR = r"([12]\d{3})"
_DAY = r"(\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH = r"([a-z]{3,9})\.?"
_MAX_CHARACTERS = 60


@dataclass(frozen=True, slots=True)
class Period:
    """The days that a date may stand for."""

    value: str
    """The date by which it is sorted, in ISO form: "1960" for the 1960s."""
    first: date
    last: date


@lru_cache(4096)  # one edit gives the same date to many pictures
def parse(typed: str) -> Period:
    """Read a date. Raises `InputError` for one that is unknown, impossible or ambiguous."""
    text = " ".join(_UNCERTAIN.sub(" ", typed.lower().replace("\u2019", "'")).split())
    try:
        if len(typed) <= _MAX_CHARACTERS and (found := _single(text) or _between(text)):
            return found
    except ValueError:
        pass  # such as 30 February
    raise InputError(f"cannot read {typed[:_MAX_CHARACTERS]!r} as a date; write it like {EXAMPLES}")


def numeric_days(text: str) -> set[date]:
    """The days that "03/04/1923" may mean. Only with slashes or hyphens can the month be first."""
    if not (found := re.fullmatch(rf"(\d\d?)([./-]) ?(\d\d?)\2 ?{_YEAR}", text)):
        return set()
    one, other, year = int(found[1]), int(found[3]), int(found[4])
    orders = [(other, one)] if found[2] == "." else [(other, one), (one, other)]
    return {
        date(year, month, day)
        for month, day in orders
        if 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]
    }


def _between(text: str) -> Period | None:
    """A range, of which one end may be open."""
    if (side := _OPEN_RANGE.fullmatch(text)) and (end := _single(side[2])):
        if side[1] in ("before", "pre"):
            last = date.fromordinal(end.first.toordinal() - 1)
            return Period(str(last.year), date.min, last)
        first = date.fromordinal(end.last.toordinal() + 1)
        return Period(str(first.year), first, date.max)
    text = re.sub(r"^(?:between|from) ", "", text)
    for mark in _RANGE.finditer(text):
        left, right = _in_full(text[: mark.start()].strip(), text[mark.end() :].strip())
        start, end = _single(left), _single(right)
        if start and end and start.first <= end.last:
            return Period(start.value, start.first, end.last)
    return None


def _in_full(start: str, end: str) -> tuple[str, str]:
    """The ends of a range, each with what it leaves to the other, as "12-14 May 1962" does."""
    if re.fullmatch(rf"{_YEAR}s?", start) and re.fullmatch(r"\d\ds?", end):  # 1914-18, 1950s-60s
        return start, start[:2] + end
    if re.fullmatch(_DAY, start) and (day := re.fullmatch(rf"{_DAY}( {_MONTH},? {_YEAR})", end)):
        return start + day[2], end
    if re.fullmatch(rf"(?:{_DAY} )?{_MONTH}", start):  # May-June 1962
        return f"{start} {end[-4:]}", end
    return start, end


def _single(text: str) -> Period | None:
    text = _ASIDES.sub("", text)
    if found := re.fullmatch(rf"{_YEAR}(?:[-/.:](0?[1-9]|1[0-2])(?:[-/.:](\d\d?))?)?", text):
        return of_calendar(*(int(part) for part in found.groups() if part))
    if found := re.fullmatch(rf"{_YEAR}(\d\d)(\d\d)", text):
        return of_calendar(*map(int, found.groups()))
    if found := re.fullmatch(rf"{_PART}([12]\d\d)(?:0'?s|x|-)", text):
        return _years(int(found[2]) * 10, 10, found[1])
    if found := re.fullmatch(rf"{_PART}(1[1-9]|2[01])(?:st|th)[ -]century", text):
        return _years(int(found[2]) * 100 - 100, 100, found[1])
    if found := re.fullmatch(rf"(?:early|mid|late)[ -]{_YEAR}", text):
        return of_calendar(int(found[1]))
    if found := re.fullmatch(rf"(0?[1-9]|1[0-2])[/.]{_YEAR}", text):
        return of_calendar(int(found[2]), int(found[1]))
    if found := re.fullmatch(rf"(?:{_DAY}(?:[ -]| of ))?{_MONTH},?[ -](?:{_DAY},? )?{_YEAR}", text):
        day, month, later_day, year = found.groups()
        numbers = [n for n, name in enumerate(MONTHS, 1) if name.startswith(month)]
        days = [int(each) for each in (day, later_day) if each]
        return of_calendar(int(year), *numbers, *days) if numbers and len(days) < 2 else None
    match sorted(numeric_days(text)):
        case [only]:
            return of_calendar(only.year, only.month, only.day)
        case [one, other]:
            raise InputError(f"{text} may be {one} or {other}; write it in one of those ways")
    return None


def of_calendar(*parts: int) -> Period:
    """Return the period of a year, a month or a day. An impossible one raises `ValueError`."""
    first = date(*[*parts, 1, 1][:3])
    month = 12 if len(parts) == 1 else first.month
    last = date(first.year, month, calendar.monthrange(first.year, month)[1])
    value = first.isoformat()[: 1 + 3 * len(parts)]
    return Period(value, first, first if len(parts) == 3 else last)


def _years(start: int, length: int, part: str | None) -> Period:
    """A decade or a century, or its early, middle or late years."""
    first, stop = (start + length * tenths // 10 for tenths in _TENTHS[part])
    return Period(str(first), date(first, 1, 1), date(stop - 1, 12, 31))
