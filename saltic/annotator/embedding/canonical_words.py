"""Reducing plurals, synonyms and translations of a word to the word itself.

The text tower gives "dogs", "perro" and "dog" somewhat different vectors, and so they would find
different pictures. Searching for them all as "dog" makes them agree exactly.
"""

import re
import tomllib
import unicodedata
from functools import cache

from saltic.annotator.embedding import vocabulary

_ARTICLE = re.compile(r"^(?:an?|the|el|l[aeo]s?|una?|une|der|die|das|eine?) (?=\S)|^l'")
_PLURAL_ENDINGS = {"s": "", "es": "", "ies": "y"}


def canonical(text: str) -> str:
    """The known word that `text` is a form of, or else `text`, in lower case and evenly spaced."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    known, bare = _known(), _ARTICLE.sub("", text)
    singulars = (
        bare.removesuffix(plural) + singular
        for plural, singular in _PLURAL_ENDINGS.items()
        if bare.endswith(plural)
    )
    return next((known[form] for form in (text, bare, *singulars) if form in known), text)


@cache
def _known() -> dict[str, str]:
    listed = tomllib.loads((vocabulary.DATA / "word_forms.toml").read_text(encoding="utf-8"))
    forms = {form: word for word, each in listed.items() for form in each.lower().split(", ")}
    # People often leave out acute accents, as in "arbol".
    plain = {_without_acute(form): word for form, word in forms.items()}
    return plain | forms | {word: word for word in (*vocabulary.words(), *listed)}


def _without_acute(text: str) -> str:
    decomposed = unicodedata.normalize("NFD", text).replace("\N{COMBINING ACUTE ACCENT}", "")
    return unicodedata.normalize("NFC", decomposed)
