"""A model on numbers as an ONNX graph of standard operators."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from percep import _core
from percep._network import Network

try:
    from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
except ImportError as error:
    raise ImportError("to_onnx needs the onnx package: pip install onnx") from error

_OPSET, _IR_VERSION = 14, 7
_MOST_FLOAT32_OFFSET = 2**14  # In deviations.
_ACTIVATIONS = {"relu": "Relu", "tanh": "Tanh", "logistic": "Sigmoid"}


class _Graph:
    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Inputs are the names of values, or numbers. Returns the name of the result."""
        names = [
            x if isinstance(x, str) else self.constant(np.array(x, self.dtype)) for x in inputs
        ]
        output = output or f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output


def _add_scores(graph: _Graph, network: Network) -> None:
    missing = graph.add("Not", graph.add("Equal", "X", "X"))
    filled = graph.add("Where", missing, network.fill, "X")
    values = graph.add("Mul", graph.add("Sub", filled, network.shift), network.scale)
    sums = graph.add("Gemm", values, *network.layers[0])
    if len(network.indicators):
        marked = graph.add("Gather", missing, graph.constant(network.indicators), axis=1)
        ones = graph.add("Where", marked, 1, 0)
        sums = graph.add("Add", sums, graph.add("MatMul", ones, network.indicator_weights))
    if len(network.pieces):
        raw = graph.add("Gather", filled, graph.constant(network.pieces), axis=1)
        climbed = graph.add(
            "Div", graph.add("Sub", raw, network.lows), network.highs - network.lows
        )
        shares = graph.add("Min", graph.add("Max", climbed, 0), 1)
        sums = graph.add("Add", sums, graph.add("MatMul", shares, network.piece_weights))
    for layer in network.layers[1:]:
        sums = graph.add("Gemm", graph.add(_ACTIVATIONS[network.activation], sums), *layer)
    graph.add("Identity", sums, output="scores")


def _for_each_class(graph: _Graph, values: str, classes: int) -> str:
    """The one score of two classes is the second's lead over the first."""
    return graph.add("MatMul", values, [[0, 1]]) if classes == 2 else values


def _labels(classes: NDArray[Any]) -> NDArray[Any]:
    if classes.dtype.kind in "biuf":
        return classes.astype({"b": np.bool_, "f": np.float64}.get(classes.dtype.kind, np.int64))
    return np.array([str(label) for label in classes], dtype=object)


def convert(
    model: _core.Model, classes: NDArray[Any], sign: int, dtype: np.dtype[Any] | None
) -> ModelProto:
    if not model.matrix_columns:
        raise ValueError("to_onnx needs a model on numbers alone, without categories or text")
    if dtype is not None and dtype not in (np.float32, np.float64):
        raise ValueError(f"dtype takes float32 or float64, not {dtype}")
    network = Network(model, sign)
    if "cross" in model.about["settings"]:
        raise ValueError("ONNX has no standard operator for hashed crosses; use export_c")
    if network.landmarks:
        raise ValueError("ONNX has no standard operator for a kernel's distances; use export_c")
    # A timestamp, say, whose spread float32 would cut to a few values.
    blurred = np.flatnonzero(np.abs(network.shift * network.scale) > _MOST_FLOAT32_OFFSET)
    if dtype is None:
        dtype = np.dtype(np.float64 if len(blurred) else np.float32)
    elif dtype == np.float32 and len(blurred):
        raise ValueError(f"float32 cannot tell the values of column {blurred[0]} apart")
    graph, labels = _Graph(dtype), _labels(classes)
    _add_scores(graph, network)
    # A tie goes to the positive class of two, and to the first of more.
    best = graph.add(
        "ArgMax",
        _for_each_class(graph, "scores", len(classes)),
        axis=1,
        keepdims=0,
        select_last_index=int(len(classes) == 2 and sign > 0),
    )
    graph.add("Gather", graph.constant(labels), best, output="label")

    def value(name: str, kind: np.dtype[Any], *columns: int) -> Any:
        element = helper.np_dtype_to_tensor_dtype(kind)
        return helper.make_tensor_value_info(name, element, ["rows", *columns])

    outputs = [value("label", labels.dtype), value("scores", dtype, len(network.layers[-1][1]))]
    if network.slope:
        odds = graph.add("Mul", "scores", network.slope)
        odds = _for_each_class(graph, graph.add("Add", odds, network.offset), len(classes))
        outputs.append(value("probabilities", dtype, len(classes)))
        graph.add("Softmax", odds, output="probabilities", axis=1)
    inputs = [value("X", dtype, model.matrix_columns)]
    return helper.make_model(
        helper.make_graph(graph.nodes, "percep", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="percep",
        producer_version=_core.VERSION,
    )
