"""Which spellings name the same label. Corrections and search share this, so that they agree."""

import re
from functools import cache, lru_cache
from typing import TypeAlias

from saltic.index import analysis

LabelKey: TypeAlias = tuple[tuple[str, str], ...]

# Either word of a group finds the others, in page text as in labels.
_SYNONYMS = """
grass lawn, road tarmac asphalt, car automobile, bike bicycle, plane airplane aeroplane aircraft,
sea ocean, gray grey, color colour, harbor harbour, theater theatre, center centre, haze fog mist,
child children, man men, woman women, person people, mouse mice, goose geese, foot feet,
tooth teeth, leaf leaves, wolf wolves, knife knives, calf calves, shelf shelves, cactus cacti,
bus buses, ox oxen
"""
PICTURE_WORD = "(?:photo(?:graph)?|picture|pic|image)"
"""A pattern for the words that ask for a picture without saying what it shows."""

_ARTICLE = r"(?:(?:an?|the|some|any)\s+)?"
_LEAD_IN = re.compile(rf"\s*(?:{_ARTICLE}{PICTURE_WORD}s?\s+of\s+)?{_ARTICLE}(?=\w)", re.IGNORECASE)
_PLURAL_ENDING = re.compile("(?:y|e?(?<!s)s|e)$")


@cache
def synonym_groups() -> list[list[str]]:
    return [group.split() for group in _SYNONYMS.split(",")]


def subject(text: str) -> str:
    """What a description is about: "dog" for "a dog" and for "photos of a dog"."""
    lead_in = _LEAD_IN.match(text)
    return text[lead_in.end() :] if lead_in else text


@lru_cache(16_384)
def label_key(text: str) -> LabelKey:
    """A value that is equal for "dog", "Dogs" and "a dog", and for "grass" and "lawn"."""
    forms = map(_form, analysis.words(subject(text)))
    # A label with no word in it, such as an emoji, equals only itself.
    return tuple(_first_synonyms().get(form, form) for form in forms) or ((text, text),)


def _form(word: str) -> tuple[str, str]:
    """The stem of a word, and the word without any ending that changes in the plural.

    Each alone would confuse different things: "boxing" has the stem of "box", and "plane"
    without its ending is "plan".
    """
    singular = _PLURAL_ENDING.sub("", word).removesuffix("i")
    return "".join(analysis.stems(word)), singular


@cache
def _first_synonyms() -> dict[tuple[str, str], tuple[str, str]]:
    return {_form(word): _form(group[0]) for group in synonym_groups() for word in group}
