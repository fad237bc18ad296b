"""Parsing the numbers, sizes and dates in a query into ranges. Bad ones raise `ValueError`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeAlias

from saltic.errors import InputError
from saltic.index import periods
from saltic.index.search_index.shards import Array, Mask

_HUGE = 2**62
_BYTES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}
_DIGITS = r"\d{1,3}(?:,\d{3}){1,4}|\d{1,15}"
_DAYS_AGO = {"today": 0, "yesterday": 1}


@dataclass(frozen=True, slots=True)
class Range:
    """A range of whole numbers that includes both its ends."""

    low: int = -_HUGE
    high: int = _HUGE

    def holds(self, values: Array) -> Mask:
        return (values >= self.low) & (values <= self.high)


Reader: TypeAlias = Callable[[str], Range]


def comparison(text: str, read: Reader) -> Range:
    """Parse `x`, `>x`, `>=x`, `<x`, `<=x`, `[x TO y]`, or `x..y` with either end left open.

    `read` parses each value. That is itself a range, since a year such as 2020 stands for many
    days.
    """
    text = text.strip().lower()
    if found := re.fullmatch(r"\[(.*)\bto\b(.*)\]", text) or re.fullmatch(r"(.*?)\.\.(.*)", text):
        first, last = (read(end.strip()) if end.strip() else Range() for end in found.groups())
        if first.low > last.high or first == last == Range():
            raise ValueError(text)
        return Range(first.low, last.high)
    rest = text.lstrip("<>=")
    value = read(rest.strip())
    meanings = {
        "": value,
        "=": value,
        ">": Range(low=value.high + 1),
        ">=": Range(low=value.low),
        "<": Range(high=value.low - 1),
        "<=": Range(high=value.high),
    }
    if (sign := text.removesuffix(rest)) not in meanings:
        raise ValueError(text)
    return meanings[sign]


def number(text: str) -> Range:
    """Parse a whole number, such as "1,200" or "800px", or a span such as "800-1200"."""
    low, high = _groups(rf"({_DIGITS})(?:-({_DIGITS}))?\s*(?:px)?", text.lower())
    span = Range(int(low.replace(",", "")), int((high or low).replace(",", "")))
    if span.low > span.high:
        raise ValueError(text)
    return span


def size(text: str) -> Range:
    """Parse a file size. kB, MB and GB count in thousands, and KiB, MiB and GiB in 1,024s."""
    amount, unit = _groups(rf"((?:{_DIGITS})(?:\.\d+)?)\s*((?:[kmg]i?)?)b?", text)
    count = round(float(amount.replace(",", "")) * _BYTES[unit])
    return Range(count, count)


def days(text: str) -> Range:
    """Parse a date, such as "2020-03", "1960s" or "today", into a range of ordinal days."""
    if text in _DAYS_AGO:
        day = datetime.now(UTC).date().toordinal() - _DAYS_AGO[text]
        return Range(day, day)
    period = _period(text)
    return Range(period.first.toordinal(), period.last.toordinal())


def years(text: str) -> Range:
    """Parse a year, or a span of them such as "1960s" or "1914-18"."""
    if text.isdigit():
        return number(text)
    period = _period(text)
    return Range(period.first.year, period.last.year)


def _period(text: str) -> periods.Period:
    """A date as a cataloguer may write it, or in ISO form with any year, as in `<9999`."""
    if found := re.fullmatch(r"(\d{4})(?:[-/.](0?\d|1[0-2])(?:[-/.](\d\d?))?)?", text):
        return periods.of_calendar(*(int(part) for part in found.groups() if part))
    try:
        return periods.parse(text)
    except InputError:
        raise ValueError(text) from None


def _groups(pattern: str, text: str) -> tuple[str, ...]:
    if found := re.fullmatch(pattern, text):
        return found.groups("")
    raise ValueError(text)
