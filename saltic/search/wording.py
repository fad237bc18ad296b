"""Turning what was typed into queries for the text index."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from tantivy import Query

from saltic.index.derived import analysis, text
from saltic.index.derived.text import Field
from saltic.search import synonyms

OWN_TEXT = (Field.OWN, Field.FILE_NAME)
ALL_TEXT = (*OWN_TEXT, Field.AROUND)


def keywords(description: str) -> list[str]:
    """The words that a text must have. One with a hyphen, such as a code, stays one."""
    typed = re.split(r"[\s,;\u3001\uff0c]+", description)
    words = list(filter(analysis.words, (re.sub(r"'[sS]$", "", word) for word in typed)))
    telling = [word for word in words if not synonyms.STOP_WORDS.issuperset(analysis.words(word))]
    return list(dict.fromkeys(telling or words))


def every_word(words: Sequence[str], fields: Sequence[Field] = ALL_TEXT) -> Query:
    """Each word or a synonym, in any order."""
    return text.all_of([_word(word, fields) for word in words])


def phrase(words: str, fields: Sequence[Field] = ALL_TEXT) -> Query:
    return _in_a_row(fields, words, analysis.stems(words), analysis.words(words))


def address(part: str, fields: Sequence[Field]) -> Query:
    """A URL or any part of one."""
    words = analysis.words(unquote(part))
    return _in_a_row(fields, part, words, words)


def _in_a_row(fields: Sequence[Field], typed: str, terms: list[str], words: list[str]) -> Query:
    """A star at the end stands for the rest of the last word."""
    if not typed.endswith("*"):
        return text.in_a_row(fields, terms)
    begun = text.in_a_row(fields, terms[:-1] + words[-1:], prefix=True)
    return text.any_of([begun, text.in_a_row(fields, terms)])


def _word(word: str, fields: Sequence[Field]) -> Query:
    stems = analysis.stems(word)
    if len(stems) > 1 or word.endswith("*"):
        return phrase(word, fields)
    return text.any_of([text.in_a_row(fields, [stem]) for stem in synonyms.alike(stems[0])])
