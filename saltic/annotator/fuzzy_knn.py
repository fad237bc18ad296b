"""Fuzzy k-nearest neighbours (Keller, Gray and Givens, 1985), on vectors of any kind."""

from dataclasses import dataclass

import numpy as np

IDENTICAL = 1e-12
"""Squared distances below this are rounding error."""

BATCH_DISTANCES = 1_000_000


@dataclass(frozen=True, slots=True)
class FuzzyKnn:
    """`examples` of shape (count, dimensions), and their `memberships`, (count, classes).

    `fuzziness` is Keller's m: near 1 only the nearest neighbour counts, and as it grows all `k`
    count alike.
    """

    examples: np.ndarray
    memberships: np.ndarray
    k: int
    fuzziness: float = 2.0

    def classify(self, vectors: np.ndarray) -> np.ndarray:
        """Each vector's membership in every class, by equation 5 of the SURF paper.

        The equation divides by zero for a vector equal to an example. Its limit is used: that
        example's memberships, or their mean if several are equal.
        """
        batches = len(vectors) * len(self.examples) // BATCH_DISTANCES + 1
        return np.concatenate([self._classify(each) for each in np.array_split(vectors, batches)])

    def _classify(self, vectors: np.ndarray) -> np.ndarray:
        queries, examples = vectors.astype(np.float64), self.examples.astype(np.float64)
        squared = (queries**2).sum(1)[:, None] - 2 * queries @ examples.T + (examples**2).sum(1)
        k = min(self.k, len(examples))
        nearest = np.argpartition(squared, k - 1, axis=1)[:, :k]
        squared = np.maximum(np.take_along_axis(squared, nearest, axis=1), IDENTICAL)
        # Measuring from the nearest cancels in the quotient, and cannot overflow.
        weights = (squared.min(axis=1, keepdims=True) / squared) ** (1 / (self.fuzziness - 1))
        weights /= weights.sum(axis=1, keepdims=True)
        return np.asarray(np.einsum("qk,qkc->qc", weights, self.memberships[nearest]))
