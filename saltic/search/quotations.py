"""Quoted words that belong to a sentence, as in `a man with a sign that says "free dinner"`.

The parser cuts such a sentence into descriptions and phrases, and half a sentence describes little.
So the sentence is also put to the model whole. A confident match still has the quoted words in its
text. A weak one need not, since words in a photo are often too small or too bent to be read.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from saltic.search.query import And, Description, Filter, Not, Or, Query, Quotation
from saltic.search.synonyms import STOP_WORDS

_INTRODUCES = re.compile(
    r"""(?: [,:] | \b (?: says? | said | saying | reads? | reading | asks? | asking | spells?
                        | spelling | written | printed | marked | labell?ed | (?:en)?titled
                        | called | named | words? | text | letters? | number ) ) $""",
    re.VERBOSE | re.IGNORECASE,
)


def applied(query: Query) -> Query:
    """Return the query with each sentence that has quoted words also read as a whole."""
    match query:
        case Not(part):
            return Not(applied(part))
        case Or(parts):
            return Or(tuple(map(applied, parts)))
        case And(parts):
            return And(tuple(_with_sentences(parts)))
    return query


def _with_sentences(parts: Sequence[Query]) -> Iterator[Query]:
    for is_prose, grouped in groupby(parts, _is_prose):
        run = tuple(grouped)
        if is_prose and (sentence := _sentence(run)):
            yield Or((And(run), sentence))
        else:
            yield from map(applied, run)


def _is_prose(query: Query) -> bool:
    return isinstance(query, Description) or (type(query) is Filter and query.field == "text")


def _sentence(run: Sequence[Query]) -> Query | None:
    """Return adjacent descriptions and phrases as one description, if they read as a sentence.

    They do if words lead up to a phrase or go on after it. `boats at dusk "Oslo"` does neither.
    """
    words: list[str] = []
    phrases: list[Query] = []
    is_sentence = False
    for before, part, after in zip((None, *run), run, (*run[1:], None), strict=False):
        match part:
            case Description(text):
                words.append(text)
            case Filter(field, value):
                quoted = isinstance(before, Description) and (
                    isinstance(after, Description) or _is_unfinished(before.text)
                )
                is_sentence |= quoted
                if quoted:
                    words.append(f'"{value}"')
                phrases.append(Quotation(field, value) if quoted else part)
    return And((Description(" ".join(words)), *phrases)) if is_sentence else None


def _is_unfinished(text: str) -> bool:
    last_word = re.split(r"[\s']", text)[-1].lower()
    return last_word in STOP_WORDS or bool(_INTRODUCES.search(text))
