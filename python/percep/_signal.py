"""The perceptron on sampled signals."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from percep import _core, _inputs
from percep._nonlinear import AllRowsAtOnce
from percep._options import Options, given, number


def _as_cube(X: Any) -> NDArray[Any]:
    """Rows by channels by samples. NaN after a signal's end makes up for unequal lengths."""
    if isinstance(X, list | tuple):
        rows = [np.atleast_2d(np.asarray(row, np.float64)) for row in X]
        if not rows or any(row.ndim != 2 or len(row) != len(rows[0]) for row in rows):
            raise ValueError("X needs signals that all have the same number of channels")
        cube = np.full((len(rows), len(rows[0]), max(row.shape[1] for row in rows)), np.nan)
        for place, row in zip(cube, rows, strict=True):
            place[:, : row.shape[1]] = row
        return cube
    cube = np.asarray(X)
    if cube.ndim not in (2, 3) or not cube.size:
        raise ValueError("X needs the shape (rows, samples) or (rows, channels, samples)")
    return np.ascontiguousarray(
        cube if cube.ndim == 3 else cube[:, None], np.result_type(cube, "f")
    )


class SignalPerceptron(AllRowsAtOnce):
    """A linear unit on statistics of random convolutional filters.

    X is rows by samples, rows by channels by samples, or a list of signals of unequal lengths.

    Parameters
    ----------
    select : int
        Keep this many features, and only the filters that they need, as for a microcontroller.
    class_weight, sensitivity, specificity, pos_label, random_state, n_jobs, verbose
        As in `Perceptron`.
    """

    missing_values = None

    def __init__(
        self,
        *,
        select: int | None = None,
        class_weight: dict[Any, float] | str | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        pos_label: Any = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.select = select
        self.class_weight = class_weight
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.pos_label = pos_label
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.three_d_array = False, True
        return tags

    def _read(self, X: Any, request: _inputs.Request, extras: Any = ()) -> _inputs.Rows:
        cube = _as_cube(X)
        request.call.set("channels", str(cube.shape[1]))
        return _inputs.read_dense(cube.reshape(len(cube), -1), request)

    def _rows(self, X: Any) -> tuple[_core.Model, _core.Data, _core.Call]:
        model, call = self._fitted(), self._call(_core.PREDICT)
        return model, self._read(X, _inputs.Request(model, call, type(self).__name__)).data, call

    def _has_probabilities(self) -> bool:
        return bool(self._model.about["probabilities"]) if self._model else True

    def _own_options(self, rows: int) -> Options:
        return given(signal="", select=self.select)

    @staticmethod
    def _own_parameters(settings: Options) -> dict[str, Any]:
        return {"select": number(settings, "select")}
