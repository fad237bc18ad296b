"""Turning what was typed into queries for the text index."""

import re
import string
from collections.abc import Sequence
from urllib.parse import unquote

from saltic import alt_text
from saltic.index import analysis
from saltic.index.label_forms import PICTURE_WORD
from saltic.index.search_index.text_query import AllOf, AnyOf, Field, TextQuery, in_a_row
from saltic.search import synonyms

OWN_TEXT = (Field.OWN, Field.PRINTED, Field.FILE_NAME, Field.OWNER_ONLY)
ALL_TEXT = (*OWN_TEXT, Field.AROUND)
_FILE_NAMES = {Field.FILE_NAME, Field.OWNER_ONLY}

_PHOTOS = rf"(?:{PICTURE_WORD}|foto|bild(?:er)?)s?"
# The words around the subject: "*show me photos of* Daisy", "Daisy*'s photos*".
_REQUEST = re.compile(
    rf"""^\s* (?:(?:show|find)\s+(?:me\s+)?)? (?:(?:an?|the|all|some)\s+)? {_PHOTOS}
         \s+ (?:of|from|de|di|von|van) \s+ (?=\w)
       | (?<=\w) (?:'s)? \s+ {PICTURE_WORD}s $""",
    re.IGNORECASE | re.VERBOSE,
)


def subject(description: str) -> str:
    """Return the description without words that only ask for pictures, such as "photos of"."""
    return _REQUEST.sub("", description).strip()


def keywords(description: str) -> list[str]:
    """Return the words that a text must have to match: all but the stop words.

    A word with a hyphen, such as a part number, is kept whole.
    """
    typed = re.split(r"[\s,;\u3001\uff0c]+", description)
    words = list(filter(analysis.words, (re.sub(r"'[sS]$", "", word) for word in typed)))
    significant = [
        word for word in words if not synonyms.STOP_WORDS.issuperset(analysis.words(word))
    ]
    return list(dict.fromkeys(significant or words))


def every_word(words: Sequence[str], fields: Sequence[Field] = ALL_TEXT) -> TextQuery:
    """Return a query for all of the words, in any order, each of which a synonym may stand for."""
    return AllOf([_word(word, fields) for word in words])


def phrase(words: str, fields: Sequence[Field] = ALL_TEXT) -> TextQuery:
    """Return a query for the words in a row. A single word also matches its other forms."""
    stems = analysis.stems(words)
    if len(stems) == 1 and not words.endswith("*"):
        return in_a_row(fields, stems, word=words.strip(string.punctuation + " "))
    typed = _as_typed(fields, words, stems, analysis.words(words))
    if (name := alt_text.without_extension(words)) == words:
        return typed
    # A file's name is indexed without its extension.
    return AnyOf([typed, in_a_row(_FILE_NAMES.intersection(fields), analysis.stems(name))])


def address(part: str, fields: Sequence[Field]) -> TextQuery:
    """Return a query for a URL, or for any part of one."""
    words = analysis.words(unquote(part))
    return _as_typed(fields, part, words, words)


def _as_typed(fields: Sequence[Field], typed: str, terms: list[str], words: list[str]) -> TextQuery:
    """Return a phrase query, in which a star at the end stands for the rest of the last word.

    The start of a word cannot be stemmed, so that is taken from `words` rather than `terms`.
    """
    if not typed.endswith("*"):
        return in_a_row(fields, terms)
    begun = in_a_row(fields, terms[:-1] + words[-1:], prefix=True)
    return AnyOf([begun, in_a_row(fields, terms)])


def _word(word: str, fields: Sequence[Field]) -> TextQuery:
    stems = analysis.stems(word)
    if len(stems) > 1 or word.endswith("*"):
        return phrase(word, fields)
    others = (stem for stem in synonyms.alike(stems[0]) if stem != stems[0])
    return AnyOf([phrase(word, fields), *(in_a_row(fields, [stem]) for stem in others)])
