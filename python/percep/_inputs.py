"""From whatever a user passes as X to the library's data, with as few copies as possible."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils.validation import check_array

from percep import _core
from percep._frames import Frame, as_frame

_READABLE = [np.float64, np.float32, np.uint8, np.bool_]
_INPUTS = ("number", "category", "text")


class Rows(NamedTuple):
    data: _core.Data
    columns: int
    names: list[str] | None = None


def model_inputs(model: _core.Model) -> list[dict[str, Any]]:
    """The columns that a model reads. One trained on a bare matrix lists none."""
    return [c for c in model.about["columns"] if c["role"] in _INPUTS]


def input_names(model: _core.Model) -> list[str]:
    return [column["name"] for column in model_inputs(model)]


def read(X: Any, model: _core.Model | None, call: _core.Call, reader: str) -> Rows:
    """Rows for `model`, or for a new model. `reader` is named in errors."""
    if frame := as_frame(X):
        return _read_frame(frame, model, call, reader)
    if _holds_texts(X):
        return _read_texts(X, model, call, reader)
    matrix = _as_sparse(X) if issparse(X) else _as_dense(X)
    if model:
        _need_width(matrix.shape[1], model, reader)
    if model and not model.matrix_columns:
        return _read_numbers_as_table(matrix, model, call)
    if issparse(matrix):
        index_type = np.promote_types(matrix.indices.dtype, matrix.indptr.dtype)
        indices, starts = (
            np.require(a, index_type, ["C", "A"]) for a in (matrix.indices, matrix.indptr)
        )
        values = np.require(_as_readable(matrix.data), None, ["C", "A"])
        return Rows(_core.sparse(values, indices, starts, matrix.shape[1], call), matrix.shape[1])
    return _read_dense(matrix, None, call)


def _need_width(columns: int, model: _core.Model, reader: str) -> None:
    if columns != model.about["inputs"]:
        raise ValueError(
            f"X has {columns} features, but {reader} is expecting {model.about['inputs']} "
            "features as input."
        )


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


def _read_dense(matrix: NDArray[Any], names: list[str] | None, call: _core.Call) -> Rows:
    data = _core.dense(matrix, names, 0, call) or _core.dense(
        np.array(matrix, order="C"), names, 0, call
    )
    assert data  # A fresh copy of a readable type is always taken.
    return Rows(data, matrix.shape[1], names)


def _read_numbers_as_table(matrix: Any, model: _core.Model, call: _core.Call) -> Rows:
    """Numbers can stand for categories, in the order of the model's columns."""
    if issparse(matrix):
        raise ValueError("a model with categories or text cannot read a sparse matrix")
    columns = [
        (column["name"], np.ascontiguousarray(values, np.float64), None)
        for column, values in zip(model_inputs(model), matrix.T, strict=True)
    ]
    return Rows(_core.table(columns, len(matrix), model, call), len(columns))


def _holds_texts(X: Any) -> bool:
    if isinstance(X, str):
        raise ValueError("X is one string; pass a list of strings")
    flat = isinstance(X, list | tuple) or (len(getattr(X, "shape", ())) == 1 and not issparse(X))
    return flat and isinstance(next((x for x in X if not _is_missing(x)), None), str)


def _is_missing(value: Any) -> bool:
    nan = isinstance(value, float) and value != value
    return value is None or nan or type(value).__name__ == "NAType"


def _read_texts(X: Any, model: _core.Model | None, call: _core.Call, reader: str) -> Rows:
    texts = X.tolist() if hasattr(X, "tolist") else list(X)
    codes = np.arange(len(texts), dtype=np.int32)
    if set(map(type, texts)) != {str}:
        for row, text in enumerate(texts):
            if _is_missing(text):
                texts[row], codes[row] = "", -1
            elif not isinstance(text, str):
                raise ValueError(f"X is a list of strings, but item {row} is {text!r}")
    if model:
        _need_width(1, model, reader)
    else:
        call.set("text", "text")
    return Rows(_core.table([("text", codes, texts)], len(texts), model, call), 1)


def _read_frame(frame: Frame, model: _core.Model | None, call: _core.Call, reader: str) -> Rows:
    if not frame.rows or not frame.labels:
        raise ValueError(f"X is an empty data frame, of shape {frame.frame.shape}")
    if len(set(frame.labels)) != len(frame.labels):
        raise ValueError("the columns of X have repeated names")
    places: Sequence[int] = range(len(frame.labels))
    names = frame.labels if frame.named else [str(place + 1) for place in places]
    if model:
        places = _match_columns(frame, model, reader)
        names = input_names(model) or names
    shown_names = names if frame.named else None
    numeric = all(frame.kinds[place] in ("number", "boolean") for place in places)
    if numeric and (not model or model.matrix_columns):
        return _read_dense(_as_dense(frame.matrix(places)), None if model else shown_names, call)

    roles = [column["role"] for column in model_inputs(model)] if model else []
    columns = [
        _column(frame, place, name, roles[i] if roles else None)
        for i, (place, name) in enumerate(zip(places, names, strict=True))
    ]
    declared = [_number_of(p, names) for p in places if not model and frame.kinds[p] == "category"]
    if declared:
        call.set("categorical", ",".join(declared))
    return Rows(_core.table(columns, frame.rows, model, call), len(columns), shown_names)


def _number_of(place: int, names: list[str]) -> str:
    """Lists of columns cannot hold every name, and a number must not be mistaken for one."""
    number = str(place + 1)
    while number in names:
        number = "0" + number
    return number


def _match_columns(frame: Frame, model: _core.Model, reader: str) -> Sequence[int]:
    """For each of the model's inputs, its place in the frame."""
    wanted = input_names(model)
    # A model fitted on a list of strings has no name of the user's for its column.
    lone_text = len(frame.labels) == 1 and wanted == ["text"]
    if frame.named and model.about["named"] and not lone_text:
        places = {name.strip(): place for place, name in enumerate(frame.labels)}
        places |= {name: place for place, name in enumerate(frame.labels)}
        if lacking := [name for name in wanted if name not in places]:
            raise ValueError(f"X lacks columns that {reader} was fitted on: {lacking[:10]}")
        return [places[name] for name in wanted]
    # A frame may still hold the columns that training left out, with or without the label.
    every = model.about["columns"]
    for layout in every, [column for column in every if column["role"] != "label"]:
        if len(layout) == len(frame.labels):
            return [place for place, column in enumerate(layout) if column["role"] in _INPUTS]
    _need_width(len(frame.labels), model, reader)
    return range(len(frame.labels))


def _column(
    frame: Frame, place: int, name: str, role: str | None
) -> tuple[str, NDArray[Any], list[str] | None]:
    kind = frame.kinds[place]
    if kind == "other":
        raise ValueError(
            f"column {name!r} holds neither numbers nor strings; convert it or leave it out"
        )
    if kind == "number" or (kind == "boolean" and role in (None, "number")):
        return name, np.ascontiguousarray(frame.matrix([place])[:, 0], np.float64), None
    return name, *frame.strings(place)


def row_weights(sample_weight: Any, rows: int) -> NDArray[np.float64]:
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim > 1:
        raise ValueError("Sample weights must be 1D array or scalar")
    return np.ascontiguousarray(weights) if weights.ndim else np.full(rows, weights)
