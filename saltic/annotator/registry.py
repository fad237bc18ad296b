"""The annotators that ship with Saltic. To add one, write it in this folder and list it here."""

from collections.abc import Sequence

from saltic.annotator.blobs import Blobs, Blobs1996
from saltic.annotator.embedding import Concepts, Siglip
from saltic.annotator.protocols import Annotator
from saltic.settings import Settings

ON_REQUEST = frozenset({Blobs1996().name})
"""These run only when they are named."""


def embedder(settings: Settings) -> Siglip:
    return Siglip(settings)


def built_in(embedder: Siglip, extra_words: Sequence[str] = ()) -> list[Annotator]:
    """The cheapest come first, which is the order that they run in."""
    return [Blobs(), Blobs1996(), Concepts(embedder, tuple(extra_words))]
