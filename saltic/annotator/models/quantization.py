"""Rounding a layer's weights, so that ONNX Runtime can multiply by them in integers."""

import numpy as np
from numpy.typing import NDArray

from saltic.annotator.models.graph import Graph
from saltic.records import Vectors

WEIGHT_LIMIT = 63
"""Seven bits. AVX2 adds two byte products in 16 bits, which 255 * 127 * 2 would overflow."""

TINY = 1e-6


def rounded(matrix: Vectors, limit: int = WEIGHT_LIMIT) -> tuple[NDArray[np.int8], Vectors]:
    """Whole numbers, and a step for each column, whose product is nearly `matrix`."""
    steps = np.abs(matrix).max(axis=0) / limit + TINY**2
    return np.rint(matrix / steps).astype(np.int8), steps


def product_in_bytes(
    graph: Graph, x: str, mean: Vectors, matrix: Vectors, bias: Vectors, parts: int = 1
) -> list[str]:
    """Add `x @ matrix + bias`, as so many equal groups of its columns.

    `x` is rounded to bytes by its own range each time. The bias makes up for what the rounding of
    the weights does to its `mean` row.
    """
    weights, steps = rounded(matrix)
    corrected = bias + mean @ (matrix - weights * steps)
    in_bytes, step, zero = graph.several(3, "DynamicQuantizeLinear", x)
    groups = zip(*(np.hsplit(each, parts) for each in (weights, steps, corrected)), strict=True)
    no_zero = ""
    return [
        graph("MatMulIntegerToFloat", in_bytes, columns, step, scales, zero, no_zero, offsets)
        for columns, scales, offsets in groups
    ]
