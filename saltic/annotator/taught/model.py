"""All that an annotator taught on embeddings or SURF knows, and its form as plain data."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import msgspec
import numpy as np

from saltic.annotator.protocols import Embedder
from saltic.annotator.surf.space import SurfSpace
from saltic.annotator.taught.classifier import Classifier
from saltic.annotator.taught.method import Method
from saltic.annotator.taught.projection import Reach
from saltic.errors import ModelUnavailableError
from saltic.records import Vectors

# Chosen by cross-validation on the training photos of `ten-classes`, with Corel 5k and COCO
# photos as the outsiders. SURF tells them apart less well, so it gives up about 2% of members.
EMBEDDING_REACH = Reach(share=0.58, floor=0.26)
SURF_REACH = Reach(share=0.5, floor=0.08)


@dataclass(frozen=True, slots=True)
class Model:
    method: Method
    classifier: Classifier
    embedding_model: str = ""
    """Whose vectors it was taught on, if not on SURF's."""
    surf: SurfSpace = field(default_factory=SurfSpace)

    @classmethod
    def fit(
        cls, method: Method, space: Embedder | SurfSpace, vectors: Vectors, names: Sequence[str]
    ) -> Self:
        """Learn from `vectors`, which `space` made, and the class of each."""
        if not isinstance(space, SurfSpace):
            classifier = Classifier.projected(vectors, names, space.centre, EMBEDDING_REACH)
            return cls(method, classifier, embedding_model=space.model)
        if method.recipe == "default":
            # Fisher vectors are centred by their vocabulary already.
            classifier = Classifier.projected(vectors, names, 0 * vectors[0], SURF_REACH)
        elif method.named_clusters:
            classifier = Classifier.plain(vectors, names)
        else:
            classifier = Classifier.clustered(vectors, names)
        return cls(method, classifier, surf=space)

    def suits(self, embedding_model: str) -> bool:
        return self.embedding_model in ("", embedding_model)

    def require(self, name: str, embedding_model: str) -> None:
        """Refuse the vectors of another model, on which every answer would be noise."""
        if not self.suits(embedding_model):
            raise ModelUnavailableError(
                f"{name} was taught on {self.embedding_model}, and the collection now uses "
                f"{embedding_model}; retrain it with: saltic train {name}"
            )

    def to_bytes(self) -> bytes:
        """An .npz file of the arrays, and of JSON that refers to them by name."""
        arrays: dict[str, np.ndarray] = {}

        def set_aside(array: np.ndarray) -> str:
            key = f"array{len(arrays)}"
            arrays[key] = array.astype(np.float32)
            return key

        layout = msgspec.json.encode(self, enc_hook=set_aside)
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, layout=np.frombuffer(layout, np.uint8), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            layout = arrays["layout"].tobytes()
            return msgspec.json.decode(layout, type=cls, dec_hook=lambda _, key: arrays[key])
