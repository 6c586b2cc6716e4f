"""From whatever a user passes as X to the library's data, with as few copies as possible."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils.validation import check_array

from percep import _core, _frames

_READABLE = [np.float64, np.float32, np.uint8, np.bool_]


class Rows(NamedTuple):
    data: _core.Data
    named: bool = False  # by strings, as scikit-learn's `feature_names_in_` must be


class Request(NamedTuple):
    """Rows are wanted for `model`, or for a new one. `reader` is named in errors."""

    model: _core.Model | None
    call: _core.Call
    reader: str
    labels: _core.Labels | None = None

    def table(self, columns: list[_frames.Column]) -> _core.Data:
        return _core.table(columns, len(columns[0][1]), self.labels, self.model, self.call)

    def labelled(self, data: _core.Data) -> Rows:
        if self.labels:
            data.set_labels(*self.labels)
        return Rows(data)


def read(X: Any, request: Request, extras: Iterable[str] = ()) -> Rows:
    """`extras` are columns of a frame that the call needs, be they inputs or not."""
    model = request.model
    if _frames.is_pandas(X):
        return _read_pandas(_frames.PandasFrame(X), request, list(extras))
    if _holds_texts(X):
        return _read_texts(X, request)
    if hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", "2D")) == 2:
        return Rows(_core.arrow(X.__arrow_c_stream__(), request.labels, model, request.call), True)
    matrix = _as_sparse(X) if issparse(X) else _as_dense(X)
    if model and matrix.shape[1] != model.about["inputs"]:
        matrix = matrix[:, _frames.need_places(model, matrix.shape[1], request.reader)]
    if model and model.about["columns"] and not model.reads_plainly:
        return _read_numbers_as_table(matrix, model, request)
    if issparse(matrix):
        index_type = np.promote_types(matrix.indices.dtype, matrix.indptr.dtype)
        indices, starts = (
            np.require(a, index_type, ["C", "A"]) for a in (matrix.indices, matrix.indptr)
        )
        values = np.require(_as_readable(matrix.data), None, ["C", "A"])
        data = _core.sparse(values, indices, starts, matrix.shape[1], request.call)
        return request.labelled(data)
    return read_dense(matrix, request)


def _as_dense(X: Any) -> Any:
    if isinstance(X, list | tuple):
        X = np.asarray(X)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
        return _as_readable(X)
    return check_array(X, dtype=_READABLE, ensure_all_finite=False, input_name="X")


def _as_readable(values: NDArray[Any]) -> NDArray[Any]:
    """In a type that the library reads. Integers are often counts, which fit in bytes."""
    dtype = values.dtype
    if dtype in _READABLE:
        return values
    if dtype == np.int64 and values.size and values.flags.forc and values.flags.aligned:
        narrowed = np.empty_like(values, np.uint8)
        if _core.narrow(values.ravel("K"), narrowed.ravel("K")):
            return narrowed
    return values.astype(np.float32 if dtype.itemsize <= 2 else np.float64)


def _as_sparse(X: Any) -> Any:
    if X.ndim == 2 and all(X.shape) and X.dtype.kind in "biuf":
        return X.tocsr()
    return check_array(X, "csr", dtype=_READABLE, ensure_all_finite=False, input_name="X")


def read_dense(matrix: NDArray[Any], request: Request) -> Rows:
    data = _core.dense(matrix, 0, request.call) or _core.dense(
        np.array(matrix, order="C"), 0, request.call
    )
    assert data  # A fresh copy of a readable type is always taken.
    return request.labelled(data)


def _read_numbers_as_table(matrix: Any, model: _core.Model, request: Request) -> Rows:
    """Numbers can stand for categories, in the order of the model's columns."""
    if issparse(matrix):
        raise ValueError("a model with categories or text cannot read a sparse matrix")
    values = np.asfortranarray(matrix, np.float64).T
    names = _frames.input_names(model)
    return Rows(request.table([(name, x, None) for name, x in zip(names, values, strict=True)]))


def _holds_texts(X: Any) -> bool:
    if isinstance(X, str):
        raise ValueError("X is one string; pass a list of strings")
    flat = isinstance(X, list | tuple) or (len(getattr(X, "shape", ())) == 1 and not issparse(X))
    return flat and isinstance(next((x for x in X if not _is_missing(x)), None), str)


def _is_missing(value: Any) -> bool:
    nan = isinstance(value, float) and value != value
    return value is None or nan or type(value).__name__ == "NAType"


def _read_texts(X: Any, request: Request) -> Rows:
    texts = X.tolist() if hasattr(X, "tolist") else list(X)
    codes = np.arange(len(texts), dtype=np.int32)
    if set(map(type, texts)) != {str}:
        for row, text in enumerate(texts):
            if _is_missing(text):
                texts[row], codes[row] = "", -1
            elif not isinstance(text, str):
                raise ValueError(f"X is a list of strings, but item {row} is {text!r}")
    if request.model:
        _frames.need_places(request.model, 1, request.reader)
    else:
        request.call.set("text", "text")
    return Rows(request.table([("text", codes, texts)]))


def _read_pandas(frame: _frames.PandasFrame, request: Request, extras: list[str]) -> Rows:
    model = request.model
    places = frame.places(model, request.reader)
    plain = model.reads_plainly if model else frame.numbered
    if plain and not extras and all(map(frame.is_numeric, places)):
        return read_dense(_as_dense(frame.matrix(places)), request)
    own = [str(i + 1) if frame.numbered else frame.names[place] for i, place in enumerate(places)]
    names = (_frames.input_names(model) if model else []) or own
    more = [name for name in frame.names if name in extras and name not in names]
    places, names = [*places, *map(frame.names.index, more)], names + more
    inputs = _frames.model_inputs(model) if model else []
    categories = {column["name"] for column in inputs if column["role"] != "number"}
    declared = [i for i, place in enumerate(places) if frame.is_category(place)]
    if declared and not model:
        request.call.set("categorical", _frames.option_for(declared, names))
    data = request.table(frame.columns(places, names, categories))
    return Rows(data, all(isinstance(label, str) for label in frame.labels))


def row_weights(sample_weight: Any, rows: int) -> NDArray[np.float64]:
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim > 1:
        raise ValueError("Sample weights must be 1D array or scalar")
    return np.ascontiguousarray(weights) if weights.ndim else np.full(rows, weights)
