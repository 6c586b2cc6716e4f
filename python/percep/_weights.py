"""`coef_` and `intercept_`, which a user may assign or change in place as in scikit-learn."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from percep import _core

Array = NDArray[np.float64]


class Weights:
    """Arrays that were handed to the user. A model never changes, so an edit makes a new one."""

    def __init__(self, arrays: list[Array | None]) -> None:
        self.arrays = arrays
        self.applied = self._content()

    def _content(self) -> list[bytes]:
        return [b"" if array is None else array.tobytes() for array in self.arrays]

    def apply(
        self, model: _core.Model, sign: int, places: Callable[[], Sequence[int]]
    ) -> _core.Model:
        """`places` gives those of the inputs, for weights that have the columns left out too."""
        content = self._content()
        if content == self.applied:
            return model
        parts = []
        for name, own, given in zip(
            ("coef_", "intercept_"), model.weights(), self.arrays, strict=True
        ):
            if (
                name == "coef_"
                and given is not None
                and given.shape[-1] == len(model.about["columns"]) > model.matrix_columns > 0
            ):
                given = given[..., places()]
            if given is not None and np.squeeze(given).shape != np.squeeze(own).shape:
                raise ValueError(f"{name} needs the shape {own.shape}, not {given.shape}")
            parts.append(own if given is None else sign * given.reshape(own.shape))
        changed = model.with_weights(*map(np.ascontiguousarray, parts))
        self.applied = content
        return changed
