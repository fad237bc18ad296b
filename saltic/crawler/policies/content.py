"""Fingerprints of a document's text, which show whether it says anything new.

The pages of an endless site are made by a template: they differ in numbers, in words from their own
URLs, and in their links. So all three are left out of a fingerprint. It works on bytes, since it
only has to be the same for the same text on one site.
"""

import re
import zlib
from dataclasses import dataclass
from enum import IntEnum
from urllib.parse import unquote_to_bytes

import numpy as np
from numpy.typing import NDArray

# A phrase is a run of three words. A heading that a template puts together has fewer new ones than
# a sentence, and a month's name in each of a calendar's sentences makes fewer than a paragraph.
_PHRASES_IN_A_SENTENCE = 5
_PHRASES_IN_A_PARAGRAPH = 18
_MAX_BYTES = 2_000_000
_MAX_TOKENS = 20_000
_SAMPLED_WORDS = 512
_WORDS_IN_A_TEXT = 10  # fewer are only a title and a caption
_TABLE_SIZE = 2**24
_HIDDEN = re.compile(rb"<(script|style)\b.*?(?:</\1[^<>]*>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_LINK = re.compile(rb"<a\s[^<>]*>[^<]*")
_TAG = re.compile(rb"<[^<>]*>")
_TOKEN = re.compile(rb"[0-9a-z][0-9a-z_-]*|[\x80-\xff]+|\x00")
_WORD = re.compile(rb"[a-z]+|[\x80-\xff]+")
_DIGIT = re.compile(rb"[0-9]")
_BREAK, _NUMBER = 0, 1
# In a few languages. It is only ever one sign among others that a page is a stand-in.
_UNAVAILABLE = re.compile(
    rb"maintenance|unavailable|not available|back (?:soon|shortly|in a|online)|be right back"
    rb"|under construction|temporarily|try again|come back later|check back|technical (?:diff|prob)"
    rb"|database (?:connection|error)|went wrong|just a moment|access denied|captcha|suspended"
    rb"|upgrading|being (?:upgraded|updated)|offline|you are (?:a )?human|too many requests"
    rb"|wartung|mantenimiento|manutenzione|manuten|onderhoud"
)


class Novelty(IntEnum):
    """How much a page adds to what the crawl has read on its site."""

    NONE = 0
    WORDS = 1
    """A new word or sentence."""
    TEXT = 2
    """A new paragraph."""


@dataclass(frozen=True, slots=True)
class Content:
    """The fingerprints of one document."""

    words: NDArray[np.uint32]
    phrases: NDArray[np.uint32]
    """The hashes of its distinct words, and of its runs of three words."""
    exact_digest: int
    """Of all its text, with numbers and link texts."""
    template_digest: int
    """Of its text without them."""
    says_unavailable: bool

    @property
    def sample(self) -> bytes:
        """The smallest of its words' hashes, in 16 bits each, to be stored."""
        return self._short_hashes()[:_SAMPLED_WORDS].astype("<u2").tobytes()

    def adds_words_to(self, sample: bytes) -> bool:
        """Whether it has a word that the document with this sample lacked."""
        earlier, own = np.frombuffer(sample, "<u2"), self._short_hashes()
        if len(earlier) == _SAMPLED_WORDS:
            own = own[own <= earlier[-1]]  # the sample says nothing of larger hashes
        return not np.isin(own, earlier).all()

    def lacks_most_of(self, sample: bytes) -> bool:
        """Whether the document with this sample had a text, most of whose words this one lacks."""
        earlier = np.frombuffer(sample, "<u2")
        lacking = np.count_nonzero(~np.isin(earlier, self._short_hashes()))
        return bool(lacking > max(_WORDS_IN_A_TEXT, len(earlier) / 2))

    def _short_hashes(self) -> NDArray[np.uint32]:
        return np.unique(self.words >> 16)


def fingerprint(body: bytes, url: str) -> Content:
    visible = _HIDDEN.sub(b"<>", body[:_MAX_BYTES].replace(b"\0", b"").lower())
    text = _TAG.sub(b"\0", _LINK.sub(b"\0", visible))
    tokens = _TOKEN.findall(text)[:_MAX_TOKENS]
    spelled = unquote_to_bytes(url.partition("://")[2]).lower()
    in_url = {*_TOKEN.findall(spelled), *_WORD.findall(spelled)}
    hashes = {
        token: _NUMBER if _DIGIT.search(token) else zlib.crc32(token) for token in set(tokens)
    } | dict.fromkeys([b"\0", *in_url], _BREAK)
    sequence = np.fromiter(map(hashes.__getitem__, tokens), np.uint32, len(tokens))
    first, second, third = sequence[:-2], sequence[1:-1], sequence[2:]
    # A phrase stays within one element, or each new order of known items would make new phrases.
    unbroken = (first != _BREAK) & (second != _BREAK) & (third != _BREAK)
    phrases = first * np.uint32(0x9E3779B1) ^ second * np.uint32(0x85EBCA77) ^ third
    words = sequence[sequence > _NUMBER]
    return Content(
        np.unique(words),
        np.unique(phrases[unbroken]),
        zlib.crc32(_TAG.sub(b"", visible)),
        zlib.crc32(words.tobytes()),
        bool(_UNAVAILABLE.search(text[:20_000])),
    )


class SeenContent:
    """The words and phrases that a crawl has read, in a table of fixed size."""

    def __init__(self) -> None:
        self._seen = np.zeros(_TABLE_SIZE, bool)
        self._filled = 0

    def add(self, site: str, content: Content) -> Novelty:
        """Remember a page's content, and say how much of it was new to its site."""
        if self._filled > _TABLE_SIZE // 4:
            # A fuller table would take new text for known. Forgetting errs the other way, once.
            self._seen[:], self._filled = False, 0
        salt = np.uint32(zlib.crc32(site.encode()))
        new_words, new_phrases = self._add(content.words ^ salt), self._add(content.phrases ^ salt)
        if new_phrases >= _PHRASES_IN_A_PARAGRAPH:
            return Novelty.TEXT
        is_new = new_words or new_phrases >= _PHRASES_IN_A_SENTENCE
        return Novelty.WORDS if is_new else Novelty.NONE

    def _add(self, hashes: NDArray[np.uint32]) -> int:
        slots = hashes % _TABLE_SIZE
        new = len(slots) - int(np.count_nonzero(self._seen[slots]))
        self._seen[slots] = True
        self._filled += new
        return new
