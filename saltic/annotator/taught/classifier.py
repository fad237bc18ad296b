"""Classifying vectors: a fuzzy membership in every class, and the class that follows from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from saltic.annotator.clustering import cluster
from saltic.annotator.fuzzy_knn import FuzzyKnn
from saltic.annotator.taught.method import UNCLASSIFIED
from saltic.annotator.taught.projection import Projection, ThresholdRule
from saltic.records import Vectors
from saltic.unit_vectors import unit

MIN_MEMBERSHIP = 0.5
"""The paper gives no threshold. At a half, the chosen class outweighs all the others together."""

# Chosen by cross-validation on the training photos of the ten classes.
NEIGHBOURS = 10
PAPER_NEIGHBOURS = 3


@dataclass(frozen=True, slots=True)
class Classifier:
    """`classes` are sorted, and include `UNCLASSIFIED` if there were counter-examples."""

    classes: tuple[str, ...]
    neighbours: FuzzyKnn
    projection: Projection | None = None

    @classmethod
    def projected(
        cls,
        vectors: Vectors,
        names: Sequence[str],
        centre: Vectors,
        rule: ThresholdRule,
        unlabelled: Vectors | None = None,
    ) -> Self:
        """The default: fuzzy k-NN after a learned projection.

        Pictures from one source are all somewhat alike, and a class taught by itself would learn
        that shared look. So it is fitted a second time, with those of the collection's `unlabelled`
        pictures that the first fit put outside the class as negative examples.
        """
        classes, targets = _one_hot(names)
        projection, scores = Projection.fit(vectors, targets, centre, rule)
        if unlabelled is not None and len(unlabelled) and len({*classes} - {UNCLASSIFIED}) == 1:
            background = unlabelled[(projection.scores(unlabelled) < projection.thresholds).all(1)]
            padded = np.pad(targets, ((0, len(background)), (0, 0)))
            projection, scores = Projection.fit(
                np.vstack([vectors, background]), padded, centre, rule
            )
        # A class with fewer examples than there are votes would always be outvoted.
        smallest = targets.sum(axis=0)[np.array(classes) != UNCLASSIFIED].min()
        k = int(np.clip(smallest, 2, NEIGHBOURS))
        return cls(classes, FuzzyKnn(unit(scores), targets, k), projection)

    @classmethod
    def plain(cls, vectors: Vectors, names: Sequence[str]) -> Self:
        """The paper's classifier: fuzzy k-NN on the vectors, with no projection."""
        classes, targets = _one_hot(names)
        return cls(classes, FuzzyKnn(vectors, targets, PAPER_NEIGHBOURS))

    @classmethod
    def clustered(cls, vectors: Vectors, names: Sequence[str]) -> Self:
        """The paper's whole recipe: one cluster per class, named after most of its members.

        Each example then takes its cluster's name, so a class may be left with none.
        """
        classes, targets = _one_hot(names)
        named = np.zeros_like(targets)
        for members in cluster(vectors, len(classes)):
            named[members, targets[members].sum(axis=0).argmax()] = 1
        return cls(classes, FuzzyKnn(vectors, named, PAPER_NEIGHBOURS))

    def memberships(self, vectors: Vectors) -> np.ndarray:
        """An array of shape (vectors, classes), from 0 to 1. A vector of zeros is in no class.

        Fuzzy k-NN's memberships add up to one however far away the neighbours are. So, where there
        is a projection, a picture must be both nearest to a class and typical of it, and the
        fuzzy "and" of the two is their minimum.
        """
        if self.projection:
            scores = self.projection.scores(vectors)
            found = self.neighbours.classify(unit(scores))
            found = np.minimum(found, self.projection.typicality(scores))
        else:
            found = self.neighbours.classify(vectors)
        return np.asarray(found * vectors.any(axis=1, keepdims=True))

    def likeliest(self, vectors: Vectors) -> list[tuple[str, float]]:
        """Each vector's best class other than `UNCLASSIFIED`, with its membership, however low."""
        real = np.array(self.classes) != UNCLASSIFIED
        memberships = self.memberships(vectors)[:, real]
        names = np.array(self.classes)[real][memberships.argmax(axis=1)]
        return list(zip(names.tolist(), memberships.max(axis=1).tolist(), strict=True))

    def predictions(self, memberships: np.ndarray) -> list[tuple[str, float]]:
        """Each row's class, or `UNCLASSIFIED`, with its highest membership."""
        best, highest = memberships.argmax(axis=1).tolist(), memberships.max(axis=1).tolist()
        return [
            (self.classes[index] if membership >= MIN_MEMBERSHIP else UNCLASSIFIED, membership)
            for index, membership in zip(best, highest, strict=True)
        ]


def _one_hot(names: Sequence[str]) -> tuple[tuple[str, ...], np.ndarray]:
    classes, indices = np.unique(names, return_inverse=True)
    return tuple(classes.tolist()), np.eye(len(classes), dtype=np.float32)[indices]
