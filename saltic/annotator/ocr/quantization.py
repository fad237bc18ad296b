"""Rewriting one of RapidOCR's own networks to work in bytes, from its pixels to its last map.

ONNX Runtime's quantiser goes back to float32, and to another layout, around most layers. Its
networks took 1.4 times as long as these, and were no closer to the originals.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper
from PIL import Image

from saltic.annotator.models import runtime
from saltic.annotator.models.graph import Graph, Operand
from saltic.annotator.models.quantization import TINY, product_in_bytes
from saltic.annotator.ocr import byte_layers as layers
from saltic.annotator.ocr.byte_layers import Code, Convolution, Map
from saltic.annotator.ocr.calibration import Range, observe

_PIXELS = Code(np.full(4, 1 / 127.5, np.float32), 128)
_AVERAGES = ("GlobalAveragePool", "ReduceMean")
_WEIGHTLESS = ("Add", "Mul", "Relu", "Resize", "MaxPool", *_AVERAGES)

_MIN_CHANNELS = 16
"""ONNX Runtime takes twice as long over a convolution that has fewer outputs."""
_LARGE_MATRIX = 1_000_000

# These gave the results closest to float32 on a third of ICDAR's born-digital images.
_EVENNESS = 0.5
"""From 0, which gives all channels one step, to 1, which moves all the error into the weights."""
_NARROWEST_SHARE = 0.05
"""A channel that was quiet on the samples may not be on other pictures."""
_AVERAGE_MARGIN = 1.5
"""Each sample gives only one average, so their range is too narrow."""


def quantize(source: Path, target: Path, samples: Iterable[Image.Image]) -> None:
    """Write the network to `target`, for the ranges that its values have on the samples."""
    runtime.fuse_operations(source, target)  # GELU is five operations in the source
    model = onnx.load(target)
    graph = Graph(target, next(each.version for each in model.opset_import if not each.domain))
    output = _Rewriter(model.graph, graph, observe(model, samples)).rewrite()
    graph.save({"output": output}, {each.key: each.value for each in model.metadata_props})


class _Rewriter:
    """Takes the source's operations in order. Values go by the names that they have there."""

    def __init__(self, source: onnx.GraphProto, graph: Graph, ranges: dict[str, Range]) -> None:
        self._graph, self._ranges = graph, ranges
        self._waiting, self._output = list(source.node), source.output[0].name
        self._constants = {each.name: numpy_helper.to_array(each) for each in source.initializer}
        self._floats: dict[str, Operand] = {"": "", **self._constants}
        pixels = graph.input("pixels", (1, None, None, len(_PIXELS.steps)), np.uint8)
        self._maps = {source.input[0].name: Map(pixels, _PIXELS)}
        self._readers: dict[str, list[NodeProto]] = defaultdict(list)
        for node in source.node:
            for name in node.input:
                self._readers[name].append(node)
        self._tied = _tied_maps(source.node, ranges)

    def rewrite(self) -> str:
        """Add the whole network to the graph, and return its result."""
        while self._waiting:
            node = self._waiting.pop(0)
            if not (node.input[0] in self._maps and self._add_in_bytes(node)):
                self._add_in_float(node)
        return str(self._as_float(self._output))

    def _add_in_bytes(self, node: NodeProto) -> bool:
        """Add an operation on a map, and return whether it is one that has a form in bytes."""
        graph, x, name = self._graph, self._maps[node.input[0]], node.output[0]
        match node.op_type:
            case "Conv" | "ConvTranspose":
                name, result = self._convolve(node, x)
            case "Add":
                result = layers.add(graph, x, self._maps[node.input[1]], self._code(name))
            case "Mul":
                factors, largest = self._as_float(node.input[1]), 1.0
                if added := self._take_next(name, "Add", node.input[0]):  # x + x * factors
                    name, factors, largest = added.output[0], graph("Add", factors, 1.0), 2.0
                result = layers.scale(graph, x, factors, largest, self._code(name))
            case "MaxPool":
                result = layers.max_pool(graph, x, **_window(node))
            case "Resize":
                result = layers.enlarge(graph, x, int(self._constants[node.input[2]][-1]))
            case "Concat":
                result = layers.concatenate(graph, [self._maps[each] for each in node.input])
            case operation if operation in _AVERAGES:
                # What follows is tiny, and decides the scale of whole channels, so it stays exact.
                average = layers.average(graph, x, self._code(name, _AVERAGE_MARGIN))
                self._floats[name] = layers.to_planes(graph, average)
                return True
            case _:
                return False
        self._maps[name] = result
        return True

    def _add_in_float(self, node: NodeProto) -> None:
        operands = [self._as_float(name) for name in node.input]
        is_large = node.op_type == "MatMul" and np.size(operands[1]) > _LARGE_MATRIX
        if is_large and (added := self._take_next(node.output[0], "Add", *self._constants)):
            matrix, bias = self._constants[node.input[1]], self._constants[added.input[1]]
            mean = np.zeros(len(matrix), np.float32)
            (product,) = product_in_bytes(self._graph, str(operands[0]), mean, matrix, bias)
            self._floats[added.output[0]] = product
        else:
            self._floats |= zip(node.output, self._graph.repeat(node, *operands), strict=True)

    def _convolve(self, node: NodeProto, x: Map) -> tuple[str, Map]:
        """Add a convolution with its bias and activation, and return their result and its name."""
        graph, name, mean = self._graph, node.output[0], self._ranges[node.input[0]].mean
        kernels, *biases = (self._constants[each] for each in node.input[1:])
        if added := self._take_next(name, "Add", *self._constants):
            name, biases = added.output[0], [*biases, self._constants[added.input[1]].ravel()]
        bias = sum(biases, np.zeros_like(self._ranges[name].mean))
        unused = len(x.code.steps) - len(mean)
        layer = Convolution(kernels, bias, _window(node)).padded(0, unused)
        mean = np.pad(mean, (0, unused))

        if gelu := self._take_next(name, "Gelu"):
            seen = self._ranges[gelu.output[0]]
            code = Code.spanning(seen.low, seen.high, np.ones_like(bias))
            return gelu.output[0], layers.convolve_gelu(graph, x, mean, layer, code)
        if relu := self._take_next(name, "Relu"):
            name = relu.output[0]
        code = self._code(name)
        if node.op_type == "ConvTranspose":
            return name, layers.convolve_transposed(graph, x, mean, layer, code)
        spare = max(0, _MIN_CHANNELS - len(bias))
        code = replace(code, steps=np.pad(code.steps, (0, spare), "edge"))
        return name, layers.convolve(graph, x, mean, layer.padded(spare, 0), code)

    def _take_next(self, name: str, operation: str, *others: str) -> NodeProto | None:
        """The only operation that reads a value, if it is this one and reads only these others."""
        match self._readers[name]:
            case [reader] if reader.op_type == operation and {*reader.input} <= {name, *others}:
                self._waiting.remove(reader)
                return reader
        return None

    def _code(self, name: str, margin: float = 1) -> Code:
        seen, tied = self._ranges[name], self._tied[name]
        ranges = [self._ranges[each] for each in tied]
        peaks = np.max([np.maximum(-each.low, each.high) for each in ranges], axis=0)
        proportions = (peaks + _NARROWEST_SHARE * peaks.max() + TINY) ** _EVENNESS
        joined = any(node.op_type == "Concat" for each in tied for node in self._readers[each])
        make = Code.centred if joined else Code.spanning
        return make(margin * seen.low, margin * seen.high, proportions)

    def _as_float(self, name: str) -> Operand:
        if name not in self._floats:
            self._floats[name] = layers.to_planes(self._graph, self._maps[name])
        return self._floats[name]


def _tied_maps(nodes: Iterable[NodeProto], maps: Iterable[str]) -> dict[str, set[str]]:
    """For each map, those whose steps must have its proportions, as no weights lie between."""
    tied = {name: {name} for name in maps}
    for node in nodes:
        if node.op_type in _WEIGHTLESS:
            linked = *node.input[: 2 if node.op_type == "Add" else 1], *node.output
            group = {name for each in linked for name in tied.get(each, ())}
            tied |= dict.fromkeys(group, group)
    return tied


def _window(node: NodeProto) -> dict[str, Any]:
    """The attributes that say which values a convolution or a pooling takes together."""
    names = ("kernel_shape", "strides", "pads", "auto_pad", "group")
    given = (each for each in node.attribute if each.name in names)
    return {each.name: helper.get_attribute_value(each) for each in given}
