"""Writing an ONNX graph one operation at a time, with its weights streamed to a second file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

Operand: TypeAlias = str | NDArray[Any] | list[int] | float
"""The name of an earlier result, or a constant."""

RUNTIME_OPERATIONS = {
    *("MatMulIntegerToFloat", "FastGelu", "Gelu", "NhwcMaxPool"),
    *("QLinearAdd", "QLinearConv", "QLinearGlobalAveragePool", "QLinearMul"),
}
"""Those that ONNX Runtime adds to the standard set, or extends."""

INLINE_BYTES = 1024
PAGE_BYTES = 4096


class Graph:
    """Holds no weights in memory, so building a model costs far less than its size."""

    def __init__(self, path: Path, opset: int = 18) -> None:
        self._path, self._opset = path, opset
        self._weights = path.with_suffix(".weights")
        self._weights.write_bytes(b"")
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def input(self, name: str, shape: Sequence[int | None], dtype: DTypeLike = np.float32) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def __call__(self, operation: str, *operands: Operand, **attributes: Any) -> str:
        """Add an operation, and name its result."""
        return self.several(1, operation, *operands, **attributes)[0]

    def several(
        self, count: int, operation: str, *operands: Operand, **attributes: Any
    ) -> list[str]:
        """Add an operation that has `count` results."""
        domain = "com.microsoft" if operation in RUNTIME_OPERATIONS else ""
        node = helper.make_node(operation, [], [""] * count, domain=domain, **attributes)
        return self.repeat(node, *operands)

    def repeat(self, node: onnx.NodeProto, *operands: Operand) -> list[str]:
        """Add an operation like this one of another graph, but on these operands."""
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        outputs = [f"{node.op_type}.{len(self._nodes)}.{each}" for each in range(len(node.output))]
        self._nodes.append(helper.make_node(node.op_type, inputs, outputs, domain=node.domain))
        self._nodes[-1].attribute.extend(node.attribute)
        return outputs

    def save(self, outputs: Mapping[str, str], metadata: Mapping[str, str] | None = None) -> None:
        """Finish the file. `outputs` maps the names that callers will ask for to results."""
        nodes = [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(
            self._nodes + nodes, self._path.stem, self._inputs, results, self._constants
        )
        opsets = [helper.make_opsetid("", self._opset), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        helper.set_model_props(model, dict(metadata or {}))
        onnx.save(model, self._path)

    def _constant(self, value: NDArray[Any] | list[int] | float) -> str:
        array = np.asarray(value, np.int64 if isinstance(value, list) else None)
        if array.dtype.kind == "f":
            array = array.astype(np.float32, copy=False)
        name = f"constant.{len(self._constants)}"
        large = array.nbytes > INLINE_BYTES
        self._constants.append(
            self._append(array, name) if large else numpy_helper.from_array(array, name)
        )
        return name

    def _append(self, array: NDArray[Any], name: str) -> onnx.TensorProto:
        with self._weights.open("ab") as file:
            file.write(bytes(-file.tell() % PAGE_BYTES))
            place = {"location": self._weights.name, "offset": file.tell(), "length": array.nbytes}
            file.write(array.tobytes())
        return onnx.TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=onnx.TensorProto.EXTERNAL,
            external_data=[
                onnx.StringStringEntryProto(key=key, value=str(value))
                for key, value in place.items()
            ],
        )
