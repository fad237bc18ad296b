"""What an annotator is.

Making one is instant, imports nothing heavy and needs no download, since every search asks for
names and versions. Models load on first use. Until then an annotator can be pickled, which is
how it reaches a worker process.
"""

from collections.abc import Hashable, Sequence
from typing import Protocol, TypeAlias, runtime_checkable

from saltic.records import Annotation, Pixels, Probe, Progress, Vectors


class _Named(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Changes whenever results would, which makes every picture pending again."""

    @property
    def classes(self) -> Sequence[str]:
        """Every label name that it can give."""


@runtime_checkable
class PixelAnnotator(_Named, Protocol):
    """Labels a picture by looking at it, on one thread."""

    @property
    def side_px(self) -> int:
        """What to pass to `imaging.decode`: the shorter side that it needs."""

    def annotate(self, pixels: Pixels) -> Annotation: ...


@runtime_checkable
class VectorAnnotator(_Named, Protocol):
    """Labels pictures from their stored embeddings, so changing it embeds nothing again."""

    def annotate_vectors(self, vectors: Vectors) -> list[Annotation]: ...


Annotator: TypeAlias = PixelAnnotator | VectorAnnotator


class Embedder(Hashable, Protocol):
    """Turns pictures into vectors, and descriptions or examples into probes of those vectors."""

    @property
    def model(self) -> str:
        """Names the vector space. Vectors of two models are never compared."""

    @property
    def side_px(self) -> int: ...

    @property
    def centre(self) -> Vectors:
        """The mean vector of ordinary pictures."""

    def prepare(self, progress: Progress) -> None:
        """Download and build whatever is not cached yet, or raise `ModelUnavailableError`."""

    def embed(self, pixels: Pixels) -> Vectors:
        """One picture's vector, computed on one thread."""

    def describe(self, text: str) -> Probe: ...

    def resemble(self, vector: Vectors) -> Probe: ...
