"""Decision trees as plain arrays: how they are run, stored and read. Nothing is pickled."""

import io
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from saltic.annotator.blobs.bins import Floats
from saltic.annotator.blobs.concepts import CONCEPTS, OTHER, UNKNOWN

MIN_CONFIDENCE = 0.5
"""An answer is given only if it is likelier than all the others together."""


@dataclass(frozen=True, slots=True)
class Model:
    """One tree or many, whose leaves' scores add up to the log-probability of each class.

    The nodes of all trees are numbered together. A blob goes from `node` to
    `children[node, features[column[node]] > threshold[node]]`, and a leaf is its own child.
    """

    classes: tuple[str, ...]
    depth: int
    roots: NDArray[np.intp]
    column: NDArray[np.intp]
    threshold: Floats
    children: NDArray[np.intp]
    scores: Floats
    """(nodes, classes)."""
    calibration: Floats
    """(classes, 3): weights of `Patch.evidence` that give the log-odds of being right."""

    @property
    def is_single_tree(self) -> bool:
        return len(self.roots) == 1

    @property
    def has_concepts(self) -> bool:
        """Whether its classes are the shipped concepts, rather than a user's own."""
        return self.classes == (*CONCEPTS, OTHER)

    def leaves(self, features: Floats) -> NDArray[np.intp]:
        """Where each blob ends in each tree: (trees, blobs). All step down together."""
        count, width = features.shape
        flat = features.ravel()
        starts = np.tile(np.arange(0, count * width, width), (len(self.roots), 1))
        nodes = self.roots[:, None].repeat(count, axis=1)
        for _ in range(self.depth):  # No index is out of range; "wrap" is just the fastest mode.
            values = flat.take(starts + self.column.take(nodes, mode="wrap"), mode="wrap")
            above = values > self.threshold.take(nodes, mode="wrap")
            nodes = self.children.take(nodes + nodes + above, mode="wrap")
        return nodes

    def probabilities(self, features: Floats) -> Floats:
        """(blobs, classes)."""
        return softmax(self.scores.take(self.leaves(features), axis=0).sum(axis=0))

    def answers(self, probabilities: Floats) -> list[str]:
        """The class of each row, or `UNKNOWN`."""
        return [
            self.classes[row.argmax()] if row.max() >= MIN_CONFIDENCE else UNKNOWN
            for row in probabilities
        ]

    def to_bytes(self) -> bytes:
        arrays = {each.name: getattr(self, each.name) for each in fields(self)}
        arrays["scores"] = self.scores.astype(np.float16)
        file = io.BytesIO()
        np.savez_compressed(file, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        arrays["scores"] = arrays["scores"].astype(np.float32)
        return cls(tuple(arrays.pop("classes").tolist()), int(arrays.pop("depth")), **arrays)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)
