"""The paper's tree and the forest of `blobs`, as plain arrays. Nothing is pickled."""

import io
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from saltic.annotator.blobs.bins import Floats
from saltic.annotator.blobs.concepts import CONCEPTS, OTHER, UNKNOWN

MIN_CONFIDENCE = 0.5
"""An answer is given only if it is likelier than all the others together."""


@dataclass(frozen=True, slots=True)
class Model(ABC):
    """A classifier that gives each blob a probability for each class."""

    classes: tuple[str, ...]
    calibration: Floats
    """For each class, weights of the first terms of `Segment.evidence`: they give its log-odds."""

    @property
    def has_concepts(self) -> bool:
        """Whether its classes are the shipped concepts, rather than a user's own."""
        return self.classes == (*CONCEPTS, OTHER)

    @abstractmethod
    def probabilities(self, features: Floats) -> Floats:
        """Return each blob's probability for each class, of shape (blobs, classes)."""

    def predict(self, probabilities: Floats) -> list[str]:
        """Return the likeliest class of each row, or `UNKNOWN` if it is under `MIN_CONFIDENCE`."""
        return [
            self.classes[row.argmax()] if row.max() >= MIN_CONFIDENCE else UNKNOWN
            for row in probabilities
        ]

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(file, **{each.name: getattr(self, each.name) for each in fields(self)})
        return file.getvalue()


@dataclass(frozen=True, slots=True)
class Tree(Model):
    """One decision tree, whose root is node 0.

    A blob goes from `node` to `children[node, features[column[node]] > threshold[node]]`, and a
    leaf is its own child.
    """

    column: NDArray[np.intp]
    threshold: Floats
    children: NDArray[np.intp]
    shares: Floats
    """(nodes, classes): what the examples that came this way were."""

    def probabilities(self, features: Floats) -> Floats:
        blobs, nodes = np.arange(len(features)), np.zeros(len(features), np.intp)
        while True:
            above = features[blobs, self.column[nodes]] > self.threshold[nodes]
            last, nodes = nodes, self.children[nodes, above.view(np.uint8)]
            if (nodes == last).all():
                return self.shares[nodes]


@dataclass(frozen=True, slots=True)
class Forest(Model):
    """Soft decision trees, whose leaves' scores add up to the log-probability of each class.

    A split weighs all the features, and sends a share of the blob each way. The trees have one
    shape: node `n` has the children `2n + 1` for no and `2n + 2` for yes.
    """

    limits: Floats
    """(2, features). Features are kept within these, so that no odd one decides alone."""
    slopes: Floats
    """(splits, trees, features)."""
    intercepts: Floats
    """(splits, trees, 1)."""
    scores: Floats
    """(leaves, trees, classes)."""

    def flow(self, features: Floats) -> tuple[Floats, Floats]:
        """Send blobs down the trees.

        Returns the share of each blob that each split sends to its yes child, of shape (splits,
        trees, blobs), and the share that reaches each node, of shape (nodes, trees, blobs). The
        leaves are the last nodes.
        """
        splits, trees, width = self.slopes.shape
        limited = np.minimum(np.maximum(features, self.limits[0]), self.limits[1])
        sums = (self.slopes.reshape(-1, width) @ limited.T).reshape(splits, trees, -1)
        passed = np.tanh(sums + self.intercepts) * 0.5 + 0.5
        reached = np.ones((2 * splits + 1, trees, len(features)), np.float32)
        for node in range(splits):
            yes = np.multiply(reached[node], passed[node], out=reached[2 * node + 2])
            np.subtract(reached[node], yes, out=reached[2 * node + 1])
        return passed, reached

    def from_leaves(self, at_leaves: Floats) -> Floats:
        """Turn leaf shares, (leaves, trees, blobs), into probabilities, (blobs, classes)."""
        scores = self.scores.reshape(-1, len(self.classes))
        return softmax(at_leaves.reshape(len(scores), -1).T @ scores)

    def probabilities(self, features: Floats) -> Floats:
        passed, reached = self.flow(features)
        return self.from_leaves(reached[len(passed) :])


def load(data: bytes) -> Tree | Forest:
    """Load a model that `to_bytes` stored."""
    arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
    kind = Tree if "children" in arrays else Forest
    return kind(tuple(arrays.pop("classes").tolist()), **arrays)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)
