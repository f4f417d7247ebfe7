"""A small writer of ONNX models."""

import importlib.util
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

IR_VERSION, OPSET = 10, 21
ELEMENT_TYPES = {"float32": 1, "uint8": 2, "uint16": 4, "int64": 7}


@cache
def _schema() -> Any:
    """The protobuf classes alone: importing all of `onnx` takes longer than painting a photo."""
    package = importlib.util.find_spec("onnx")
    assert package
    source = Path(str(package.origin)).with_name("onnx_ml_pb2.py")
    spec = importlib.util.spec_from_file_location("onnx_ml_pb2", source)
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class OnnxModel:
    """Values are known by name; an array given as an operand becomes a constant."""

    def __init__(self) -> None:
        self._model = _schema().ModelProto(ir_version=IR_VERSION, opset_import=[{"version": OPSET}])
        self._graph = self._model.graph

    def input(self, name: str, dtype: DTypeLike, shape: tuple[int, ...]) -> str:
        tensor = self._graph.input.add(name=name).type.tensor_type
        tensor.elem_type = ELEMENT_TYPES[np.dtype(dtype).name]
        for side in shape:
            tensor.shape.dim.add(dim_value=side)
        return name

    def output(self, name: str) -> None:
        self._graph.output.add(name=name)

    def apply(
        self, op: str, *operands: str | NDArray[Any], **attributes: float | str | list[int]
    ) -> str:
        """Add a node and return the name of its result."""
        result = f"{op}{len(self._graph.node)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        node = self._graph.node.add(op_type=op, input=names, output=[result])
        for name, value in attributes.items():
            if isinstance(value, int):
                node.attribute.add(name=name, type="INT", i=value)
            elif isinstance(value, float):
                node.attribute.add(name=name, type="FLOAT", f=value)
            elif isinstance(value, str):
                node.attribute.add(name=name, type="STRING", s=value.encode())
            else:
                node.attribute.add(name=name, type="INTS", ints=value)
        return result

    def to_bytes(self) -> bytes:
        return bytes(self._model.SerializeToString())

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self._graph.initializer)}"
        kind = ELEMENT_TYPES[values.dtype.name]
        self._graph.initializer.add(
            name=name, data_type=kind, dims=values.shape, raw_data=values.tobytes()
        )
        return name
