"""The arithmetic of a model on numbers, as plain arrays, read from its safetensors form."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from percep import _core

Array = NDArray[np.float64]

_TYPES = {"F64": "<f8", "F32": "<f4", "U32": "<u4", "U8": "u1"}


def _tensors(content: bytes) -> dict[str, NDArray[Any]]:
    start = 8 + int.from_bytes(content[:8], "little")
    return {
        name: np.ndarray(at["shape"], _TYPES[at["dtype"]], content, start + at["data_offsets"][0])
        for name, at in json.loads(content[8:start]).items()
        if name != "__metadata__"
    }


class Network:
    """An input, or `fill` if it is missing, becomes `(x - shift) * scale` and passes `layers`.

    The last layer gives the scores of `decision_function`. `slope * scores + offset` are the log
    odds, if `slope` is not 0.
    """

    def __init__(self, model: _core.Model, sign: int) -> None:
        tensors = _tensors(model.to_bytes(False))
        biases: list[Array] = []
        while (name := f"layer{len(biases)}.bias") in tensors:
            biases.append(tensors[name][0].copy())
        self.shift, self.scale, self.fill = np.zeros((3, model.matrix_columns))
        weights = [self._place_inputs(tensors, len(biases[0]))]
        weights += [tensors[f"layer{i}.dense"].T.astype(np.float64) for i in range(1, len(biases))]

        threshold, self.slope, offset = tensors["decision"][0].tolist()
        weights[-1], biases[-1] = sign * weights[-1], sign * (biases[-1] - threshold)
        self.offset = sign * offset
        self.layers: list[tuple[Array, Array]] = list(zip(weights, biases, strict=True))

    def _place_inputs(self, tensors: dict[str, NDArray[Any]], outputs: int) -> Array:
        """The first layer has sparse slots and dense columns. A column overrides a slot."""
        weights = np.zeros((len(self.scale), outputs))
        if (slots := tensors.get("layer0.sparse")) is not None:
            inputs = tensors.get("slots.input", [np.arange(len(slots))])[0]
            weights[inputs] = slots
            self.scale[inputs] = tensors.get("slots.scale", [1])[0]
        if (columns := tensors.get("layer0.dense")) is not None:
            inputs = tensors.get("columns.input", [np.arange(columns.shape[1])])[0]
            weights[inputs] = columns.T
            self.shift[inputs] = tensors["columns.shift"][0]
            self.scale[inputs] = tensors["columns.scale"][0]
            self.fill[inputs] = tensors["columns.fill"][0]
        return weights

    def raw_layers(self) -> list[tuple[Array, Array]]:
        """The layers, with the scaling folded into the first."""
        weights, bias = self.layers[0]
        weights = weights * self.scale[:, None]
        return [(weights, bias - self.shift @ weights), *self.layers[1:]]
