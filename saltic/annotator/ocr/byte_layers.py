"""The layers of a convolutional network, written as ONNX operations on bytes.

Feature maps have the shape (1, height, width, channels), which is the one that ONNX Runtime's
integer kernels work in. They know only one step for a whole map. Here each channel has its own,
which costs nothing because it is folded into the weights on both sides. A layer that has no
weights needs its operands and its result to have steps in the same proportions.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from saltic.annotator.models.graph import Graph, Operand
from saltic.annotator.models.quantization import TINY, WEIGHT_LIMIT, rounded
from saltic.records import Vectors


@dataclass(frozen=True, slots=True)
class Code:
    """How bytes stand for numbers: `(byte - zero) * steps`, with a step for each channel."""

    steps: Vectors
    zero: int

    @classmethod
    def spanning(cls, low: Vectors, high: Vectors, proportions: Vectors) -> Self:
        """The finest code that holds these channels' ranges, with steps in these proportions."""
        least, most = min((low / proportions).min(), 0), max((high / proportions).max(), TINY)
        step = (most - least) / 255
        return cls(step * proportions, round(-least / step))

    @classmethod
    def centred(cls, low: Vectors, high: Vectors, proportions: Vectors) -> Self:
        """Like `spanning`, but its zero is 0 or 128, so that it can be joined to others."""
        peaks = np.maximum(-low, high)
        return cls.spanning(-peaks * 128 / 127 if low.min() < 0 else low, peaks, proportions)


@dataclass(frozen=True, slots=True)
class Map:
    """A feature map in a graph."""

    name: str
    code: Code

    def relative_to(self, code: Code) -> tuple[Operand, ...]:
        """As an operand, in units of the steps of another code with the same proportions."""
        return self.name, float(self.code.steps[0] / code.steps[0]), _zero(self.code)


@dataclass(frozen=True, slots=True)
class Convolution:
    kernels: Vectors
    """Of shape (outputs, inputs in a group, height, width)."""
    bias: Vectors
    attributes: dict[str, Any]

    def padded(self, outputs: int, inputs: int) -> Self:
        """With so many more channels, whose weights are zero."""
        kernels = np.pad(self.kernels, [(0, outputs), (0, inputs), (0, 0), (0, 0)])
        return replace(self, kernels=kernels, bias=np.pad(self.bias, (0, outputs)))

    def in_bytes(self, x: Map, mean: Vectors) -> tuple[NDArray[np.int8], Vectors, Vectors]:
        """The kernels for the bytes of `x`, their steps, and the bias that makes up for rounding.

        `mean` is the usual value of each channel of `x`.
        """
        outputs, inputs, height, width = self.kernels.shape

        def by_weight(channels: Vectors) -> Vectors:
            groups = channels.reshape(-1, inputs)
            return groups.repeat(outputs // len(groups), axis=0).repeat(height * width, axis=1)

        matrix = self.kernels.reshape(outputs, -1) * by_weight(x.code.steps)
        is_depthwise = inputs == 1  # Its products are widened before they are added.
        weights, steps = rounded(matrix.T, 127 if is_depthwise else WEIGHT_LIMIT)
        lost = np.vecdot(matrix - (weights * steps).T, by_weight(mean / x.code.steps))
        return weights.T.reshape(self.kernels.shape), steps, self.bias + lost


def convolve(graph: Graph, x: Map, mean: Vectors, layer: Convolution, code: Code) -> Map:
    """If `code` has no room for negative numbers, this is also a ReLU."""
    kernels, steps, bias = layer.in_bytes(x, mean)
    steps = np.maximum(steps, np.abs(bias) / 2**30)  # for a dead channel, whose weights vanish
    result = graph(
        "QLinearConv",
        *x.relative_to(x.code),
        *(kernels, steps / code.steps, np.zeros(len(steps), np.int8)),
        *(1.0, _zero(code), np.rint(bias / steps).astype(np.int32)),
        channels_last=1,
        **layer.attributes,
    )
    return Map(result, code)


def convolve_gelu(graph: Graph, x: Map, mean: Vectors, layer: Convolution, code: Code) -> Map:
    """A 1x1 convolution, and a GELU in float32. `code` must have one step for all channels."""
    kernels, steps, bias = layer.in_bytes(x, mean)
    matrix = kernels.squeeze((2, 3)).T
    product = graph("MatMulIntegerToFloat", x.name, matrix, 1.0, steps, _zero(x.code), "", bias)
    active = graph("Gelu", product)
    return Map(graph("QuantizeLinear", active, float(code.steps[0]), _zero(code)), code)


def convolve_transposed(graph: Graph, x: Map, mean: Vectors, layer: Convolution, code: Code) -> Map:
    """Turn each pixel into a square of pixels. The kernels' first two axes are swapped."""
    inputs, outputs, side, _ = layer.kernels.shape
    kernels = layer.kernels.transpose(2, 3, 1, 0).reshape(-1, inputs, 1, 1)
    pointwise = Convolution(kernels, np.tile(layer.bias, side**2), {})
    squares = convolve(graph, x, mean, pointwise, Code(np.tile(code.steps, side**2), code.zero))
    by_row = graph("Reshape", squares.name, [1, 0, 0, side, -1])
    by_row = graph("Transpose", by_row, perm=[0, 1, 3, 2, 4])
    return Map(_rows_joined(graph, graph("Reshape", by_row, [1, 0, 0, -1, outputs])), code)


def add(graph: Graph, a: Map, b: Map, code: Code) -> Map:
    operands = *a.relative_to(code), *b.relative_to(code)
    return Map(graph("QLinearAdd", *operands, 1.0, _zero(code)), code)


def scale(graph: Graph, x: Map, factors: Operand, largest: float, code: Code) -> Map:
    """Multiply each channel by its float factor, which lies between 0 and `largest`."""
    step, zero = largest / 255, np.array(0, np.uint8)
    factors = graph("QuantizeLinear", graph("Reshape", factors, [-1]), step, zero)
    # Broadcasting a whole row is four times as fast as broadcasting a pixel.
    row = graph("Expand", factors, graph("Slice", graph("Shape", x.name), [2], [4]))
    return Map(graph("QLinearMul", *x.relative_to(code), row, step, zero, 1.0, _zero(code)), code)


def average(graph: Graph, x: Map, code: Code) -> Map:
    operands = *x.relative_to(code), 1.0, _zero(code)
    return Map(graph("QLinearGlobalAveragePool", *operands, channels_last=1), code)


def max_pool(graph: Graph, x: Map, **attributes: Any) -> Map:
    return replace(x, name=graph("NhwcMaxPool", x.name, **attributes))


def concatenate(graph: Graph, maps: list[Map]) -> Map:
    """Join the channels of maps whose codes have the same zero."""
    (zero,) = {each.code.zero for each in maps}
    code = Code(np.concatenate([each.code.steps for each in maps]), zero)
    return Map(graph("Concat", *(each.name for each in maps), axis=3), code)


def enlarge(graph: Graph, x: Map, times: int) -> Map:
    """Repeat each pixel. Two copies of whole rows are several times as fast as `Resize`."""
    wide = graph("Concat", *[x.name] * times, axis=3)
    wide = graph("Reshape", wide, [1, 0, 1, -1, len(x.code.steps)])
    return replace(x, name=_rows_joined(graph, graph("Concat", *[wide] * times, axis=2)))


def to_planes(graph: Graph, x: Map) -> str:
    """The map in float32, of shape (1, channels, height, width)."""
    counts = graph("DequantizeLinear", *x.relative_to(x.code))
    return graph("Mul", graph("Transpose", counts, perm=[0, 3, 1, 2]), x.code.steps[:, None, None])


def _rows_joined(graph: Graph, x: str) -> str:
    """From the shape (1, rows, rows in each, width, channels) to that of a map."""
    return graph("Squeeze", graph("Reshape", x, [1, -1, 1, 0, 0]), axes=[2])


def _zero(code: Code) -> NDArray[np.uint8]:
    return np.array(code.zero, np.uint8)
