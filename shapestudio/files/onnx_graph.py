"""Recording NumPy code as an ONNX graph.

A `Tensor` stands in for an array. It carries a small real example, from which NumPy itself works
out each result's shape and type. Complex values are a `Pair` of real tensors.
"""

from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper, numpy_helper

from shapestudio.shape.outlines import count_below, fourier


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: dict[str, Any] = {}

    def add(self, operator: str, inputs: list[Any], example: Any, **attributes: Any) -> "Tensor":
        names = [self.name_of(value) for value in inputs]
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return Tensor(self, name, np.asarray(example))

    def name_of(self, value: Any) -> str:
        if isinstance(value, Tensor):
            return value.name
        array = np.asarray(value)
        if array.dtype == float and array.size > 1000 and (array.astype("f") == array).all():
            return self.add("Cast", [array.astype("f")], array, to=_type(array.dtype)).name
        label = f"{array.dtype}{array.shape}".encode()
        name = "c" + blake2b(label + array.tobytes(), digest_size=10).hexdigest()
        if name not in self.constants:
            self.constants[name] = numpy_helper.from_array(array, name)
        return name


def _type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class _Recorded(NDArrayOperatorsMixin):
    def __array_ufunc__(self, function: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return _record(function, inputs, {})

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        return _record(function, inputs, options)


class Tensor(_Recorded):
    def __init__(self, graph: Graph, name: str, example: Any) -> None:
        self.graph, self.name, self.example = graph, name, example
        self.shape = example.shape

    real = property(lambda self: self)
    imag = property(lambda self: self * 0)

    def conj(self) -> "Tensor":
        return self

    def astype(self, dtype: Any) -> "Tensor":
        if self.example.dtype == dtype:
            return self
        return self.graph.add("Cast", [self], self.example.astype(dtype), to=_type(dtype))

    def reshape(self, shape: tuple[int, ...]) -> "Tensor":
        return self.graph.add("Reshape", [self, shape], self.example.reshape(shape))

    def __getitem__(self, key: Any) -> "Tensor":
        result = self
        for axis, part in enumerate(key if isinstance(key, tuple) else (key,)):
            example = result.example[(*[slice(None)] * axis, part)]
            if part is None:
                result = self.graph.add("Unsqueeze", [result, [axis]], example)
            elif part != slice(None):
                start, stop, _ = part.indices(result.shape[axis])
                result = self.graph.add("Slice", [result, [start], [stop], [axis]], example)
        return result


class Pair(_Recorded):
    def __init__(self, real: Any, imag: Any) -> None:
        self.real, self.imag, self.shape = real, imag, real.shape

    def conj(self) -> "Pair":
        return Pair(self.real, -self.imag)

    def reshape(self, shape: tuple[int, ...]) -> "Pair":
        return Pair(self.real.reshape(shape), self.imag.reshape(shape))

    def __getitem__(self, key: Any) -> "Pair":
        return Pair(self.real[key], self.imag[key])


def _each(value: Any, how: Callable[[Any], Any]) -> Any:
    return [how(item) for item in value] if isinstance(value, list) else how(value)


def _is_complex(value: Any) -> bool:
    return isinstance(value, Pair) or (not isinstance(value, Tensor) and np.iscomplexobj(value))


def _record(function: Any, inputs: Any, options: dict[str, Any]) -> Any:
    flat = [item for value in inputs for item in (value if isinstance(value, list) else [value])]
    if any(map(_is_complex, flat)):
        return _complex(function, inputs, options)
    graph = next(item.graph for item in flat if isinstance(item, Tensor))
    examples = [_each(value, lambda item: getattr(item, "example", item)) for value in inputs]
    return _real(graph, function, inputs, options, function(*examples, **options))


def _complex(function: Any, inputs: Any, options: dict[str, Any]) -> Any:
    a, b = inputs[0], inputs[-1]
    if function is np.absolute:
        return np.sqrt(a.real * a.real + a.imag * a.imag)
    if function in (np.multiply, np.matmul) and _is_complex(a) and _is_complex(b):
        real = function(a.real, b.real) - function(a.imag, b.imag)
        return Pair(real, function(a.real, b.imag) + function(a.imag, b.real))
    # All else is linear in its complex inputs. Where terms are joined, real ones take part too.
    joined = {np.add: 0, np.subtract: 0, np.concatenate: 0, np.stack: 0, np.where: 1}
    first = joined.get(function, len(inputs))

    def part(name: str) -> Any:
        def of(at: int, value: Any) -> Any:
            taken = at >= first or _is_complex(value)
            return _each(value, lambda item: getattr(item, name)) if taken else value

        return function(*(of(at, value) for at, value in enumerate(inputs)), **options)

    return Pair(part("real"), part("imag"))


_ELEMENTWISE = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.matmul: "MatMul",
    np.power: "Pow",
    np.remainder: "Mod",
    np.negative: "Neg",
    np.absolute: "Abs",
    np.sqrt: "Sqrt",
    np.exp: "Exp",
    np.log: "Log",
    np.sin: "Sin",
    np.floor: "Floor",
    np.maximum: "Max",
    np.minimum: "Min",
    np.less: "Less",
    np.less_equal: "LessOrEqual",
    np.greater: "Greater",
}
_REDUCTIONS = {np.sum: "ReduceSum", np.mean: "ReduceMean", np.max: "ReduceMax", np.min: "ReduceMin"}


def _real(graph: Graph, function: Any, inputs: Any, options: dict[str, Any], result: Any) -> Any:
    def cast(values: Any, dtype: Any = result.dtype) -> list[Any]:
        return [v.astype(dtype) if isinstance(v, Tensor) else np.asarray(v, dtype) for v in values]

    x, axis, keep = inputs[0], options.get("axis", 0), int(options.get("keepdims", False))
    if function in _ELEMENTWISE:
        operands = cast(inputs, float if result.dtype == bool else result.dtype)
        return graph.add(_ELEMENTWISE[function], operands, result)
    if function in _REDUCTIONS:
        axes = [axis % x.example.ndim]
        return graph.add(_REDUCTIONS[function], [x, axes], result, keepdims=keep)
    match function:
        case np.cos:
            return np.sin(x + np.pi / 2)
        case np.arccos:
            # Runtimes have it in single precision only. One Newton step makes up the rest.
            sine = np.sqrt((1 - x) * (1 + x))
            ratio = np.minimum(sine / (1 + x + 1e-300), 1e30).astype(np.float32)
            rough = 2 * graph.add("Atan", [ratio], np.arctan(ratio.example)).astype(float)
            rough = np.where(x > -1, rough, np.pi)
            return rough + sine * np.cos(rough) - x * np.sin(rough)
        case np.where:
            return graph.add("Where", [x, *cast(inputs[1:])], result)
        case np.cumsum:
            return graph.add("CumSum", [x, axis], result)
        case np.argmax:
            return graph.add("ArgMax", [x], result, axis=axis, keepdims=keep)
        case np.take:
            return graph.add("Gather", inputs, result, axis=axis)
        case np.take_along_axis:
            return graph.add("GatherElements", inputs, result, axis=axis)
        case np.concatenate:
            return graph.add("Concat", cast(x), result, axis=axis)
        case np.stack:
            return np.concatenate([item[(*[slice(None)] * axis, None)] for item in x], axis=axis)
        case np.transpose:
            return graph.add("Transpose", [x], result, perm=inputs[1])
    raise NotImplementedError(f"{function.__name__} has no ONNX form")


@cache
def _fourier_matrix(size: int, inverse: bool) -> Any:
    return fourier(np.eye(size, dtype=complex), inverse)


@fourier.register(Pair)
def _fourier(z: Any, inverse: bool = False) -> Any:
    return z @ _fourier_matrix(z.shape[-1], inverse)


@count_below.register(Tensor)
def _count_below(edges: Any, values: Any) -> Any:
    """A binary search in every row at once."""
    size = edges.shape[1]
    count = (values * 0).astype(np.int64)
    for power in range(size.bit_length())[::-1]:
        further = np.minimum(count + 2**power, size)
        count = np.where(np.take_along_axis(edges, further - 1, axis=1) <= values, further, count)
    return count
