"""The arithmetic of a model on numbers, as plain arrays."""

import numpy as np
from numpy.typing import NDArray

from percep import _core

Array = NDArray[np.float64]


class Network:
    """An input, or `fill` if it is missing, becomes `(x - shift) * scale` and passes `layers`.

    Where one of the columns `indicators` is missing, its row of `indicator_weights` is added to the
    first layer's sums, and so is each row of `piece_weights` times how far its column of `pieces`
    has climbed from `lows` to `highs`. The last layer gives the scores of `decision_function`.
    `slope * scores + offset` are the log odds, if `slope` is not 0.
    """

    def __init__(self, model: _core.Model, sign: int) -> None:
        network = model.network()
        self.activation: str = network["activation"]
        self.slope: float = network["slope"]
        self.offset: float = sign * network["offset"]
        self.layers: list[tuple[Array, Array]] = network["layers"]

        # The library leaves out the columns of a sparse matrix that training never saw.
        inputs = np.reshape(network["inputs"], (-1, 4)).T
        columns = inputs[0].astype(np.intp)
        scaling = np.zeros((3, model.matrix_columns))
        scaling[:, columns] = inputs[1:]
        self.shift, self.scale, self.fill = scaling
        weights, bias = self.layers[0]
        self.layers[0] = np.zeros((model.matrix_columns, len(bias))), bias
        self.layers[0][0][columns] = weights[: len(columns)]
        self.indicators = columns[network["indicators"]]
        places, self.lows, self.highs = np.reshape(network["pieces"], (-1, 3)).T
        self.pieces = columns[places.astype(np.intp)]
        rest = weights[len(columns) :] * (sign if len(self.layers) == 1 else 1)
        self.piece_weights, self.indicator_weights = np.split(rest, [len(places)])
        self.landmarks: int = network["landmarks"]
        for values in self.layers[-1]:
            values *= sign

    def raw_layers(self) -> list[tuple[Array, Array]]:
        """The layers, with the scaling folded into the first."""
        weights, bias = self.layers[0]
        weights = weights * self.scale[:, None]
        return [(weights, bias - self.shift @ weights), *self.layers[1:]]
