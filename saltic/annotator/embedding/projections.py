"""Three ways to write a transformer's large matrix products: exact, observed, and in 8 bits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from saltic.annotator.models.graph import Graph
from saltic.annotator.models.quantization import TINY, product_in_bytes
from saltic.records import Vectors

# These three gave the vectors closest to float32 on forty COCO photos.
SMOOTHING = 0.55
OUTLIER_RANK = 32
OUTLIER_FACTOR = 2.5
"""A channel is an outlier when it peaks this far above the channel of rank `OUTLIER_RANK`."""


class Projection(Protocol):
    def __call__(
        self, graph: Graph, name: str, x: str, matrix: Vectors, bias: Vectors, parts: int = 1
    ) -> list[str]:
        """Add `x @ matrix + bias` to the graph, as so many equal groups of its columns.

        `name` is that of the layer in the checkpoint.
        """


def exact(
    graph: Graph, name: str, x: str, matrix: Vectors, bias: Vectors, parts: int = 1
) -> list[str]:
    groups = zip(np.hsplit(matrix, parts), np.hsplit(bias, parts), strict=True)
    return [graph("Gemm", x, *group) for group in groups]


@dataclass(frozen=True, slots=True)
class Observed:
    """Exact, and collects each layer's input so that the graph can give it as a result."""

    inputs: dict[str, str] = field(default_factory=dict)

    def __call__(
        self, graph: Graph, name: str, x: str, matrix: Vectors, bias: Vectors, parts: int = 1
    ) -> list[str]:
        moments = [
            graph("ReduceMax", graph("Abs", x), [0]),
            graph("ReduceMean", x, [0]),
            graph("ReduceMean", graph("Mul", x, x), [0]),
        ]
        self.inputs[name] = graph("Concat", *moments, axis=0)
        return exact(graph, name, x, matrix, bias, parts)

    @staticmethod
    def summarise(runs: Sequence[Vectors]) -> Vectors:
        """Join one layer's results into its range: each channel's peak, mean and mean square."""
        stacked = np.stack(runs)
        return np.vstack([stacked[:, 0].max(axis=0), stacked[:, 1:].mean(axis=0)])


@dataclass(frozen=True, slots=True)
class Quantized:
    """Integer products, with each layer's input prepared from its observed range.

    ONNX Runtime gives a whole input one scale, so a few wide channels would leave no precision
    for the rest. Inputs are therefore evened out against the weights, as in SmoothQuant (Xiao
    et al., 2023). That hurts after a GELU, whose lopsided range already suits unsigned bytes;
    there the handful of huge channels go round the integer product in float32 instead.
    """

    ranges: Mapping[str, Vectors]

    def __call__(
        self, graph: Graph, name: str, x: str, matrix: Vectors, bias: Vectors, parts: int = 1
    ) -> list[str]:
        peak, mean, mean_square = self.ranges[name]
        if not name.endswith("fc2"):
            spread = np.sqrt(peak * np.sqrt(mean_square)) + TINY
            weight = np.sqrt(np.square(matrix).mean(axis=1)) + TINY
            scale = spread**SMOOTHING / weight ** (1 - SMOOTHING)
            even = graph("Mul", x, 1 / scale)
            return product_in_bytes(graph, even, mean / scale, matrix * scale[:, None], bias, parts)

        ordinary = peak <= OUTLIER_FACTOR * np.sort(peak)[-OUTLIER_RANK:][0]
        if ordinary.all():
            return product_in_bytes(graph, x, mean, matrix, bias)
        outliers = np.flatnonzero(~ordinary)
        huge = graph("MatMul", graph("Gather", x, outliers, axis=1), matrix[outliers])
        rest = graph("Mul", x, ordinary.astype(np.float32))
        (small,) = product_in_bytes(graph, rest, mean, matrix * ordinary[:, None], bias)
        return [graph("Add", huge, small)]
