"""Several labels a row, as a matrix of 0 and 1."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, issparse

from percep import _core, _labels


class Sets(NamedTuple):
    starts: NDArray[np.uintp]
    codes: NDArray[np.int32]
    classes: NDArray[Any]

    def attach(self, data: _core.Data, model: _core.Model | None) -> None:
        """The columns are a model's labels in their order, unless they have just its names."""
        names = [_labels.name_of(label) for label in self.classes.tolist()]
        known = model.about["classes"] if model else names
        if len(known) != len(names):
            raise ValueError(f"y has {len(names)} labels, and the model has {len(known)}")
        codes = self.codes
        if self.classes.dtype == object and set(names) == set(known):
            places = {name: place for place, name in enumerate(known)}
            codes = np.array([places[name] for name in names], np.int32)[codes]
        data.set_lists(self.starts, codes, known)


def read(y: Any) -> Sets | None:
    """None unless `y` has several columns. The labels are their names, or else their places."""
    if isinstance(y, list | tuple):
        if not y or not isinstance(y[0], list | tuple | set | np.ndarray):
            return None
        if isinstance(y[0], set) or len(set(map(np.size, y))) > 1:
            raise ValueError("y holds lists of labels; MultiLabelBinarizer makes a matrix of them")
        y = np.asarray(y)
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return None
    if issparse(y):
        matrix = csr_matrix(y, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        values, starts, codes = matrix.data, matrix.indptr, matrix.indices
    else:
        table = np.asarray(y)
        rows, codes = np.divmod(np.flatnonzero(table != 0), shape[1])
        values, starts = table[rows, codes], np.searchsorted(rows, np.arange(shape[0] + 1))
    if not np.all(values == 1):
        raise ValueError("y has several columns, so each needs to hold 0 or 1 for one label")
    names = list(getattr(y, "columns", ()))
    named = names and all(isinstance(name, str) for name in names)
    classes = np.array(names, dtype=object) if named else np.arange(shape[1])
    return Sets(starts.astype(np.uintp), codes.astype(np.int32), classes)


def predict(model: _core.Model, data: _core.Data, call: _core.Call, sparse: bool) -> Any:
    starts, codes = model.lists(data, call)
    shape = (len(starts) - 1, len(model.about["classes"]))
    matrix = csr_matrix((np.ones(len(codes), np.int64), codes, starts), shape)
    return matrix if sparse else matrix.toarray()
