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


def product_in_bytes(graph: Graph, x: str, mean: Vectors, matrix: Vectors, bias: Vectors) -> str:
    """Add `x @ matrix + bias`. The bias makes up for what rounding does to the `mean` row."""
    weights, steps = rounded(matrix)
    rounding_error = mean @ (matrix - weights * steps)
    no_zero_point = ""
    return graph("DynamicQuantizeMatMul", x, weights, steps, no_zero_point, bias + rounding_error)
