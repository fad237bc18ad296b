"""The contract that every annotator keeps, whether it ships with Saltic or with another package.

Making an annotator must be instant, import nothing heavy and download nothing, because every
search reads the annotators' names and versions. Models load on first use. Until then an annotator
can be pickled, which is how it reaches a worker process.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from typing import Literal, TypeAlias

from saltic.records import Annotation, Embedding, Pixels, Progress, Vectors

Ranking: TypeAlias = Literal["decisive", "supporting", "redundant"]
"""How a label counts in the search for a description that names it.

- "decisive": the label alone makes the picture a match.
- "supporting": the label adds to the embedding's score, which decides.
- "redundant": the label was read from the embedding, so counting it would count that twice.

For a picture that has no embedding yet, every label is decisive.
"""

Output: TypeAlias = Literal["places", "colors", "text", "flaws"]
"""What an annotator gives besides plain labels. "places" are regions, and labels with a centre."""


class Annotator(ABC):
    """What all annotators share. Subclass `PixelAnnotator` or `VectorAnnotator`, not this.

    A subclass may give any of the properties as a plain class attribute.
    """

    cost_ms: float = 100
    """Roughly what one picture takes on one core. Cheaper annotators run first.

    Those of up to 10 ms run together, on one decoding of the picture.
    """

    ranking: Ranking = "decisive"

    outputs: Set[Output] = frozenset()

    on_request = False
    """Whether it runs only when it is named, instead of on every picture."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def version(self) -> str:
        """Changes whenever results would, which makes every picture pending again."""

    @property
    def classes(self) -> Sequence[str]:
        """Every label name that it can give."""
        return ()

    def prepare(self, progress: Progress) -> None:  # noqa: B027 (most have nothing to prepare)
        """Download and build a model if it is not cached, or raise `ModelUnavailableError`.

        This is called before the first picture, on a thread of its own while other annotators
        work. Pictures are annotated in other processes, so keep the model on disk, not in `self`.
        """


class PixelAnnotator(Annotator):
    """An annotator that looks at the picture itself."""

    @property
    @abstractmethod
    def side_px(self) -> int:
        """The length of the shorter side to which larger pictures are reduced for it."""

    @abstractmethod
    def annotate(self, pixels: Pixels) -> Annotation:
        """Return the result for one picture, using one thread."""


class VectorAnnotator(Annotator):
    """An annotator that reads stored embeddings, so that changing it embeds nothing again."""

    cost_ms = 50  # that of the embedding, which is computed for a picture that lacks one

    @abstractmethod
    def annotate_vectors(self, vectors: Vectors) -> list[Annotation]:
        """Return one result for each row of `vectors`."""


class EmbeddingAnnotator(Annotator):
    """An annotator that reads the stored blobs as well as the vectors, and so can give places."""

    cost_ms = VectorAnnotator.cost_ms

    @abstractmethod
    def annotate_embeddings(self, embeddings: Sequence[Embedding]) -> list[Annotation]:
        """Return one result for each embedding. All of them have their blobs."""
