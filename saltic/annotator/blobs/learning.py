"""Growing the paper's tree, and boosting the ensemble. scikit-learn finds the splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.tree import DecisionTreeClassifier, ExtraTreeRegressor

from saltic.annotator.blobs.bins import Floats
from saltic.annotator.blobs.features import PAPER_COLUMNS
from saltic.annotator.blobs.model import Model, softmax
from saltic.records import Progress, Step, silent

# All were chosen on the public masks. A picture's time grows with rounds times depth.
ROUNDS = 200
DEPTH = 7
LEARNING_RATE = 0.2
LEAF_SAMPLE = 40_000
"""The blobs drawn in each round to score the leaves, of which `SPLIT_SAMPLE` grow the tree."""
SPLIT_SAMPLE = 8000
SPLIT_COLUMNS = 0.3
"""The share of the features that each split tries."""
SKETCH = 5
"""How many mixtures of the gradients the splits are fitted to."""
LEAF_PRIOR = 5.0
MAX_STEP = 3.0
"""With `LEAF_PRIOR`, this keeps a leaf of few or surprising blobs from overshooting."""
PRUNING = 0.0015
"""The bits of entropy that a split of the paper's tree must save. It leaves about 90 rules."""
BALANCE = 0.6
"""At 0 classes weigh as they occur, and at 1 they all weigh the same."""


@dataclass(frozen=True, slots=True)
class Examples:
    """Blobs to learn from. A blob may be known only to be one of several classes."""

    features: Floats
    allowed: NDArray[np.bool_]
    """(blobs, classes)."""
    weights: Floats

    @staticmethod
    def join(parts: Sequence["Examples"]) -> "Examples":
        return Examples(
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.allowed for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )


def balanced(examples: Examples) -> Examples:
    """The examples, weighed so that common classes do not drown rare ones."""
    spread = examples.allowed / examples.allowed.sum(axis=1, keepdims=True)
    totals = examples.weights @ spread
    weights = examples.weights * (spread @ totals) ** -BALANCE
    return replace(examples, weights=weights.astype(np.float32))


def grow_tree(classes: Sequence[str], examples: Examples) -> Model:
    """One entropy tree on the paper's features, pruned by cost and complexity.

    An example that could be of several classes is taken to be of the commonest.
    """
    counts = examples.allowed[examples.allowed.sum(axis=1) == 1].sum(axis=0) + 1
    fitted = DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=10, ccp_alpha=PRUNING, random_state=0
    ).fit(
        examples.features[:, :PAPER_COLUMNS],
        (examples.allowed * counts).argmax(axis=1),
        examples.weights,
    )
    shares = np.zeros((fitted.tree_.node_count, len(classes)), np.float32)
    shares[:, fitted.classes_] = fitted.tree_.value[:, 0]
    return _assemble(classes, [fitted.tree_], [np.log(shares + 1e-4)])


def boost(classes: Sequence[str], examples: Examples, progress: Progress = silent) -> Model:
    """Gradient-boosted trees that maximise the probability of each example's allowed classes.

    scikit-learn's own boosting takes no sets of classes, and grows a tree per class per round.
    Here a leaf scores every class, so that a blob visits one tree per round. Splits are sought
    on a sample, against a few random mixtures of the gradients.
    """
    random = np.random.default_rng(0)
    features, count = examples.features, len(examples.features)
    chances = examples.weights / examples.weights.sum(dtype=np.float64)
    totals = np.zeros(examples.allowed.shape, np.float32)
    trees, scores = [], []
    for done in range(ROUNDS):
        progress(Step("Learning", done, ROUNDS, "trees"))
        draws = random.multinomial(min(LEAF_SAMPLE, 2 * count), chances)
        sample = random.permutation(np.repeat(np.arange(count), draws))
        believed = softmax(totals[sample])
        wanted = (believed + 1e-9) * examples.allowed[sample]
        gradient = wanted / wanted.sum(axis=1, keepdims=True) - believed

        mixtures = random.standard_normal((len(classes), SKETCH), np.float32)
        tree = ExtraTreeRegressor(
            max_depth=DEPTH, min_samples_leaf=5, max_features=SPLIT_COLUMNS, random_state=done
        ).fit(features[sample[:SPLIT_SAMPLE]], gradient[:SPLIT_SAMPLE] @ mixtures)
        leaves = tree.apply(features, check_input=False)
        members = csr_array(
            (np.ones(len(sample), np.float32), leaves[sample], np.arange(len(sample) + 1)),
            shape=(len(sample), tree.tree_.node_count),
        ).T
        newton = (members @ gradient) / (members @ (believed * (1 - believed)) + LEAF_PRIOR)
        step = LEARNING_RATE * newton.clip(-MAX_STEP, MAX_STEP)
        totals += step.take(leaves, axis=0)
        trees.append(tree.tree_)
        scores.append(step)
    progress(Step("Learning", ROUNDS, ROUNDS, "trees"))
    return _assemble(classes, trees, scores)


def _assemble(classes: Sequence[str], trees: Sequence[Any], scores: Sequence[Floats]) -> Model:
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    return Model(
        classes=tuple(classes),
        depth=max(tree.max_depth for tree in trees),
        roots=roots,
        column=np.concatenate([tree.feature for tree in trees]).clip(0),
        threshold=np.concatenate([tree.threshold for tree in trees], dtype=np.float32),
        children=np.concatenate(children),
        scores=np.concatenate(scores, dtype=np.float32),
        calibration=np.tile(np.array([1, 0, 0], np.float32), (len(classes), 1)),
    )
