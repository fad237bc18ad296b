"""Where scripts and click handlers go: the pages, pop-ups and lists that they ask for."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from saltic.crawler.extraction.literals import STRING, TOKEN, is_picture, is_whole, value_of
from saltic.crawler.extraction.urls import resolve

_NAVIGATION = re.compile(
    rf"""(?:\blocation(?:\.href)?\s*+=|\blocation\.(?:replace|assign)\(|\bwindow\.open\(
      | [pP]op[uU]p\((?=\s*+["']/))
    \s*+((?>{STRING}))(?!\s*\+)""",
    re.VERBOSE,
)
# Only what is plainly a list is asked for: any other request might change something.
_LIST_REQUEST = re.compile(
    r"""\b(?:(?:fetch|getJSON|get|load)\(|open\(\s*+["']GET["'],|url:)\s*+(["'`])
    ([^\s"'`$]{0,300}?(?:\.json|[?&](?:paged?|offset)=\d)[^\s"'`$]{0,300}+)\1\s*+[,)}]""",
    re.VERBOSE,
)
_FUNCTION = re.compile(
    r"\bfunction\s++([\w$]++)"
    r"|(?<![\w$])([\w$]++)\s*+=\s*+(?=function\b|[\w$(), ]{1,80}+=>)"
)
_FUNCTION_CHARS = 1000
# "big/" + name + ".jpg", or `big/${name}.jpg`
_CONCATENATION = re.compile(
    r"""(["'`])(?P<before>[\w:./-]{1,200}/\w{0,20}|[\w:./-]{1,200}\?\w{1,20}=)
    (?:\1\s*+\+\s*+[\w$]++(?:\s*+\+\s*+["'])?|\$\{\w++\})(?P<after>[\w-]{0,20}\.\w{3,4}\b)?""",
    re.VERBOSE,
)
_CALL = re.compile(r"(?<![\w$])([\w$]++)\s*+\(\s*+(\d{1,12}\b)?")
_PAGE_NAME = re.compile(r"[^\s<>]+\.(?:s?html?|php\d?|aspx?|jsp|cfm|cgi)(?:[?#]\S*)?", re.I)


class UrlTemplate(NamedTuple):
    """What a function puts around its argument to make an address."""

    before: str = ""
    after: str = ""


def navigation_targets(source: str, base: str) -> list[str]:
    """The URLs that a script sends the browser to, or opens in a new window."""
    return [url for each in _NAVIGATION.findall(source) if (url := resolve(base, value_of(each)))]


def requested_lists(source: str) -> list[str]:
    """The JSON files and numbered pages that a script fetches from a spelled-out address."""
    return [found[2] for found in _LIST_REQUEST.finditer(source)]


def url_templates(source: str) -> dict[str, UrlTemplate]:
    """The templates of a script's functions, by their names."""
    parts, templates = _FUNCTION.split(source), {}
    for declared, assigned, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        body = rest[:_FUNCTION_CHARS]
        if "confirm(" in body or not (found := _CONCATENATION.search(body)):
            continue
        # A pop-up only shows something. Any other request with a query might change something.
        if "?" not in found["before"] or "window.open(" in body[: found.end()]:
            templates[declared or assigned] = UrlTemplate(found["before"], found["after"] or "")
    return templates


def handler_targets(handler: str, base: str, templates: Mapping[str, UrlTemplate]) -> list[str]:
    """The pictures and pages that a click handler opens, such as `show('big/mill.jpg')`."""
    if "confirm(" in handler:
        return []  # what needs confirming changes something, even as a plain GET
    named = [
        url
        for each in _addresses(handler, templates)
        if (url := resolve(base, each)) and (is_picture(each, url) or _PAGE_NAME.fullmatch(each))
    ]
    return list(dict.fromkeys(navigation_targets(handler, base) + named))


def _addresses(handler: str, templates: Mapping[str, UrlTemplate]) -> Iterator[str]:
    """A handler's arguments, as the function that it calls would complete them."""
    strings = [
        value_of(e["string"]) for e in TOKEN.finditer(handler) if e["string"] and is_whole(e)
    ]
    name, number = next((e for e in _CALL.findall(handler) if e[0] in templates), ("", ""))
    before, after = templates.get(name, UrlTemplate())
    if after or "?" in before:  # any text would pass for an address, and the rest are captions
        yield from (before + each + after for each in ([number] if number else strings[:1]))
    else:
        yield from (each if "/" in each else before + each for each in strings)
