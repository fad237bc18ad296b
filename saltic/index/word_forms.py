"""Matching the forms of a word in languages other than English: "Kraków" and "w Krakowie".

A text's language is detected when it is indexed, and the lemma and stem of each of its words are
indexed beside it. A query's language cannot be told from a word or two, so each of its words is
stemmed in every language that the index holds. No dictionary is loaded for a query.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import Stemmer
from tantivy import TextAnalyzerBuilder, Tokenizer

from saltic.index import analysis, lexicon
from saltic.lazy_imports import import_lock

# By ISO 639-1 code. Those on the last line have a dictionary of lemmas, but no Snowball stemmer.
_LANGUAGES = """
ar ca cs da de el es et fa fi fr hi hu it lt nl no pl pt ro ru sv tr
bg he hr lv sk sl uk
""".split()  # noqa: SIM905
_DICTIONARY_NAMES = {"no": "nb", "hr": "hbs"}

ENGLISH_SHARE = 2 / 3
"""A text with more English words than this is English, which spares loading the detector."""

SURE_FROM_WORDS = 4
"""A shorter text in plain Latin letters, such as a name, is taken to be in its page's language."""

# A short text fits several related languages about equally, so it is indexed in each of them.
_MOST_LANGUAGES = 3
_MARGIN_LOG_ODDS = 4.0
_PRINTED_LEAD_LOG_ODDS = 12.0  # over English. Misread words and brand names reach about 9.
_DETECTED_CHARACTERS = 300
_SHORTEST_WORD = 3

_UNINFLECTED = re.compile(rf"\d|{analysis.UNSPACED.pattern}")
_TOKENS = TextAnalyzerBuilder(Tokenizer.simple()).build()


class Indexer:
    """Gives the terms to index beside the texts of one sighting, and notes their languages."""

    def __init__(self, page_text: str) -> None:
        self.page_text = page_text
        self.languages: set[str] = set()

    def of(self, *texts: str) -> list[str]:
        terms: list[str] = []
        for text in filter(None, texts):
            for language in _languages_of(text, self.page_text):
                self.languages.add(language)
                terms += (term for word in _words(text) for term in _indexed(word, language))
        return list(dict.fromkeys(terms))

    def of_printed(self, text: str) -> list[str]:
        """Words read from a picture are often misread, so their language has to be plain."""
        return self.of(text) if text and _is_plainly_foreign(text) else []


class NoForms(Indexer):
    """Stands in for an `Indexer` where the forms are not wanted, and takes no time."""

    def of(self, *texts: str) -> list[str]:
        return []

    def of_printed(self, text: str) -> list[str]:
        return []


def query_terms(word: str, languages: Iterable[str]) -> list[str]:
    """The indexed terms under which other forms of a word would be found."""
    if len(word) < _SHORTEST_WORD:
        return []
    word = unicodedata.normalize("NFC", word)
    return [term for each in languages for term in _terms(each, [word, _stem(word, each)])]


@lru_cache(4_096)
def _languages_of(text: str, page_text: str) -> tuple[str, ...]:
    """The languages other than English that `text` may be in, the likeliest first."""
    words = _words(text[:_DETECTED_CHARACTERS])
    if not words or _is_mostly_english(words):
        return ()
    if text.isascii() and len(words) < SURE_FROM_WORDS <= len(_words(page_text)):
        return _languages_of(page_text, page_text)
    ranked = _detector().rank(" ".join(words))[:_MOST_LANGUAGES]
    best = ranked[0][1]
    return tuple(code for code, score in ranked if score > best - _MARGIN_LOG_ODDS and code != "en")


@lru_cache(4_096)
def _is_plainly_foreign(text: str) -> bool:
    words = _words(text[:_DETECTED_CHARACTERS])
    if len(words) < SURE_FROM_WORDS or _is_mostly_english(words):
        return False
    scores: dict[str, float] = dict(_detector().rank(" ".join(words)))
    return max(scores.values()) - scores["en"] > _PRINTED_LEAD_LOG_ODDS


def _is_mostly_english(words: list[str]) -> bool:
    return sum(map(lexicon.is_english, words)) / len(words) > ENGLISH_SHARE


@lru_cache(50_000)
def _indexed(word: str, language: str) -> list[str]:
    if len(word) < _SHORTEST_WORD:
        return []
    lemma = lexicon.lemma(word, _DICTIONARY_NAMES.get(language, language)) or word
    return _terms(language, [lemma, _stem(word, language), _stem(lemma, language)])


def _terms(language: str, forms: Iterable[str]) -> list[str]:
    """Forms are tagged with their language, in a way that makes each one token that nobody types.

    The digit at the end keeps the English stemmer from changing it.
    """
    folded = dict.fromkeys("".join(analysis.words(form)) for form in forms)
    return [f"0{language}0{form}0" for form in folded if len(form) >= _SHORTEST_WORD]


def _stem(word: str, language: str) -> str:
    try:
        stemmer = Stemmer.Stemmer(language, 0)  # quick to make, and not safe to share in threads
    except KeyError:
        return word
    return str(stemmer.stemWord(word.lower()))


def _words(text: str) -> list[str]:
    """The words as they are written, less codes, numbers and those of scripts without spaces."""
    tokens = _TOKENS.analyze(unicodedata.normalize("NFC", text))
    if text.isascii():
        return list(filter(str.isalpha, tokens))
    return [word for word in tokens if not _UNINFLECTED.search(word)]


@cache
def _detector() -> Any:
    with import_lock:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE)
    detector.set_languages(["en", *_LANGUAGES])
    return detector
