"""Merging patches that look alike, so that later layers have fewer tokens to work on.

This is token merging (Bolya et al., 2023) with two departures, each of which brought the vectors
closer to float32: keys are compared whole rather than averaged over heads, and tokens that
attention dwells on are costlier to merge.
"""

from dataclasses import dataclass

import numpy as np
import onnx

from saltic.annotator.models.graph import Graph, Operand

END = 2**31


@dataclass(frozen=True, slots=True)
class Tokens:
    """A graph's tokens, of shape (count, width), and how many originals each stands for."""

    values: str
    sizes: str | None = None
    """Of shape (count, 1). None while every token stands for itself."""
    members: Operand | None = None
    """Of shape (count, originals), and 1 where a token has an original. None if not wanted."""

    def weigh(self, graph: Graph, scores: str) -> str:
        """Attention from its raw scores, with a merged token counting as often as its parts."""
        if self.sizes:
            scores = graph("Add", scores, graph("Log", graph("Reshape", self.sizes, [-1])))
        return graph("Softmax", scores)


def merge(
    graph: Graph,
    tokens: Tokens,
    keys: str,
    attention: str,
    *,
    count: int,
    fewer: int,
    keep_last: bool,
) -> Tokens:
    """Average `fewer` of the even-numbered tokens into the odd-numbered ones nearest to them.

    With `keep_last`, and an even `count`, the last token stays the last and stays as it is.
    """

    def even(rows: Operand) -> str:
        return graph("Slice", rows, [0], [END], [0], [2])

    def odd(rows: Operand) -> str:
        return graph("Slice", rows, [1], [END], [0], [2])

    keys = graph("LpNormalization", keys)
    distance = graph("Sub", 1.0, graph("Gemm", even(keys), odd(keys), transB=1))
    received = graph("Add", graph("ReduceMean", attention, [0, 1], keepdims=0), 1e-9)
    neglect = graph("Pow", received, -0.5)
    cost = graph(
        "Div", distance, graph("Add", graph("Unsqueeze", even(neglect), [1]), odd(neglect))
    )
    if keep_last:
        cost = graph("Add", cost, np.append(np.zeros(count // 2 - 1), np.inf))

    lowest = graph("ReduceMin", cost, [1], keepdims=0)
    _, order = graph.several(2, "TopK", lowest, [count - count // 2], largest=0)
    leaving = graph("Slice", order, [0], [fewer])
    staying = graph("Slice", order, [fewer], [END])
    targets = graph("Gather", graph("ArgMin", cost, axis=1, keepdims=0), leaving)
    joins = graph("Equal", np.arange(count // 2)[:, None], targets)
    joins = graph("Cast", joins, to=onnx.TensorProto.FLOAT)

    def summed(rows: Operand) -> str:
        evens = even(rows)
        joined = graph("Add", odd(rows), graph("MatMul", joins, graph("Gather", evens, leaving)))
        return graph("Concat", graph("Gather", evens, staying), joined, axis=0)

    before = tokens.sizes or np.ones((count, 1))
    after = summed(before)
    means = graph("Div", summed(graph("Mul", tokens.values, before)), after)
    return Tokens(means, after, None if tokens.members is None else summed(tokens.members))
