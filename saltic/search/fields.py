"""The fields of the query language, as help pages and error messages present them."""

import re
from dataclasses import dataclass

from saltic.errors import QueryError
from saltic.records import FLAWS


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    example: str
    meaning: str


FIELDS = {
    name: Field(name, f"{name}:{value}", meaning)
    for name, value, meaning in (
        ("label", "sky", "has this label, from an annotator or a person"),
        ("layout", '"sky above water"', 'where any things lie; also "dog at left", "sky > 50%"'),
        ("color", "blue", "has much of this colour"),
        ("like", "3fa85f64", "resembles the picture with this id; add @0.1,0.2,0.5,0.9 for a part"),
        ("id", "3fa85f64", "its id, the SHA-256 of its bytes, starts like this"),
        ("set", '"Harbour views"', "is in the set of this name, and comes in its order"),
        ("text", "harbour", "these words are in its text or its page's, whatever it shows"),
        ("ocr", '"summer fair"', "these words are printed in the picture"),
        ("site", "example.org", "on a page of this host; *.example.org adds subdomains"),
        ("page", "blog/2024", "the page's URL has these words in a row"),
        ("url", "uploads/boat", "the picture's URL has these words in a row"),
        ("alt", "missing", "an img element's alt text is missing, empty, present or useless"),
        ("license", "cc-by-4.0", "its own licence; also cc-by, cc, any or none"),
        ("page-license", "cc", "its own licence or, if it has none, that of its page"),
        ("opt-out", "training", "its site has opted it out of training, or of search"),
        ("crawl", "12", "the crawl with this number stored it, or found it unchanged"),
        ("is", "gone", "off its site or folder; duplicate, blurry; beside crawl:, new, changed"),
        ("format", "png", "its file format"),
        ("shape", "portrait", "landscape, portrait or square"),
        ("width", ">800", "in pixels; also 800..1200"),
        ("height", "<=600", "in pixels"),
        ("bytes", ">1MB", "the size of the stored file"),
        ("embedded-bytes", ">500kB", "the size of the file that the page itself loads"),
        ("taken", "2019..2021", "the date that a person gave it, or else that in its metadata"),
        ("first-seen", ">=2024-06-01", "the date when it was first found"),
        ("last-seen", "<2024-06", "the date when it was last found"),
        ("year", "2024", "the year of its best date, from its file, page or URL"),
    )
}

SPELLINGS = {name: name for name in FIELDS} | {
    "colour": "color",
    "licence": "license",
    "page-licence": "page-license",
}
ID_PREFIX = re.compile("[0-9a-f]{6,64}")
"""An image's id, or as much of its start as a person may shorten it to."""
CRAWL_STATES = ("new", "changed", "unchanged", "gone", "left")
STATES = ("duplicate", *FLAWS, *CRAWL_STATES)
"""All that `is:` takes."""
OPT_OUT_USES = ("training", "search")


def refusal(field: str, value: str, choices: str = "") -> QueryError:
    """The error for a value that a field cannot take, with an example of one that it can."""
    hint = f"it takes {choices}; " if choices else ""
    return QueryError(f"{field}: cannot take {value!r}; {hint}try {FIELDS[field].example}")


def quoted(field: str, value: str) -> str:
    """The query that filters by one value."""
    if value and value[0] != "'" and not set(value) & set(' \t\n"\\()'):
        return f"{field}:{value}"
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'{field}:"{escaped}"'
