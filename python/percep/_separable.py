"""Whether a hyperplane separates two classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse

from percep import _core, _inputs, _labels
from percep._options import is_on


@dataclass(frozen=True, eq=False)
class Separability:
    """A verdict with its proof. It is true if the classes are separable."""

    separable: bool
    positive: Any
    features: list[str] | None = None
    """If separable: what each weight stands for; a category gives "column=value"."""
    weights: NDArray[np.float64] | None = None
    """If separable: `x @ weights + bias` is above 0 for positive rows, and below for the rest."""
    bias: float | None = None
    margin: float | None = None
    """If separable: the distance from that hyperplane to the nearest row."""
    mistake_bound: float | None = None
    """If separable: the most mistakes that the classic rule can make from zero weights."""
    witness: NDArray[np.float64] | None = None
    """If not: a weight for each row, such that the two sides have the same weighted sum."""

    def __bool__(self) -> bool:
        return self.separable


def separable(
    X: Any, y: ArrayLike, *, positive: Any = None, fit_intercept: bool = True
) -> Separability:
    """Decides whether a hyperplane separates two classes, or `positive` from all the others.

    The proof is verified before it is returned. Raises ValueError if rounding prevents a verdict.
    """
    classes, codes = _labels.encode(y)
    labels = {_labels.name_of(label): label for label in _labels.items(classes)}
    call = _core.Call(_core.SEPARABLE)
    if positive is not None:
        call.set("positive", _labels.name_of(positive))
    if not is_on("fit_intercept", fit_intercept):
        call.set("no-bias", "")
    if issparse(X):  # The proof takes each entry for a coordinate.
        X = X.tocsr(copy=True)
        X.sum_duplicates()
    data = _inputs.read(X, _inputs.Request(None, call, "separable", (codes, list(labels)))).data
    found = _core.separable(data, call).findings()
    if found["separable"]:
        return Separability(
            True,
            labels[found["positive"]],
            features=found["features"],
            weights=np.array(found["weights"][0], dtype=np.float64),
            bias=float(found["bias"][0]),
            margin=found["margin"],
            mistake_bound=found["mistake_bound"],
        )
    witness = np.zeros(data.rows)
    for entry in found["witness"]:
        witness[entry["row"] - 1] = entry["weight"]
    return Separability(False, labels[found["positive"]], witness=witness)
