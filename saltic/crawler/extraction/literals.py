"""The tokens that JSON and JavaScript have in common, and the values of their string literals."""

import re

from saltic.crawler.extraction import linked_data
from saltic.crawler.extraction.urls import is_data, names_picture

# The closing quote is optional, so that an unclosed string is scanned once and not from each quote.
STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?"""
TOKEN = re.compile(
    rf"""//[^\n]*+ | /\*.*?(?:\*/|\Z)
      | [=(,]\s?/(?![/*])(?:\\.|[^/\\\n]){{1,200}}+/  # a regular expression, which may hold a quote
      | (?P<prefixed>\+\s*+)?(?P<string>{STRING})\s*+(?P<after>[:+])?
      | (?P<word>[\w$]++)\s*+(?P<colon>:)?
      | (?P<bracket>[][{{}}])""",
    re.DOTALL | re.VERBOSE,
)
_FILE_NAME = re.compile(r"[^\s<>|*\\,;.][^<>|*\\\n]*")


def is_whole(token: re.Match[str]) -> bool:
    """Whether a string stands alone, and is not one piece of a concatenation."""
    return not token["prefixed"] and token["after"] != "+"


def is_picture(value: str, url: str) -> bool:
    """Whether a string is a picture's address, and not a bare suffix, a selector or a sentence."""
    name = value.rpartition("/")[2]
    return names_picture(url) and not is_data(url) and _FILE_NAME.fullmatch(name) is not None


def value_of(literal: str) -> str:
    """The text of a string literal, whose escapes JavaScript mostly shares with JSON."""
    text = literal[1:].removesuffix(literal[0])
    if "\\" not in text:
        return text
    as_json = re.sub(r"""\\(.)|\"""", _json_escape, text, flags=re.DOTALL)
    return str(linked_data.load(f'"{as_json}"') or "")


def _json_escape(found: re.Match[str]) -> str:
    escaped = found[1] or '"'
    if escaped == "x":
        return "\\u00"
    return f"\\{escaped}" if escaped in '"\\/bfnrtu' else escaped
