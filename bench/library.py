"""The C API called directly, with none of the Python package in between."""

import ctypes
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_size_t, c_void_p
from typing import Any

import numpy as np
import scipy.sparse

from harness import ROOT

LIBRARY = ctypes.CDLL(str(ROOT / "build" / "libpercep.so"))
TRAIN = 1


class Matrix(ctypes.Structure):
    _fields_ = (
        ("rows", c_size_t),
        ("columns", c_size_t),
        ("type", c_int),
        ("values", c_void_p),
        ("by_column", c_bool),
        ("starts", c_void_p),
        ("indices", c_void_p),
        ("long_indices", c_bool),
        ("names", POINTER(c_char_p)),
    )


def call(name: str, *arguments: Any) -> None:
    if getattr(LIBRARY, f"percep_{name}")(*arguments, None):
        raise RuntimeError(f"percep_{name} failed")


def rows_of(x: Any) -> c_void_p:
    matrix, data = Matrix(*x.shape, int(x.dtype == np.float64)), c_void_p()
    if scipy.sparse.issparse(x):
        matrix.values, matrix.starts, matrix.indices = (
            part.ctypes.data for part in (x.data, x.indptr, x.indices)
        )
    else:
        matrix.values, matrix.by_column = x.ctypes.data, not x.flags.c_contiguous
    call("data_from_matrix", byref(matrix), None, byref(data))
    return data


class Classifier:
    """Labels must be 0, 1, 2 and so on."""

    def __init__(self, **settings: object) -> None:
        self.options, self.model = c_void_p(), c_void_p()
        call("options_new", TRAIN, byref(self.options))
        for name, value in settings.items():
            call("options_set", self.options, name.encode(), str(value).encode())

    def fit(self, x: Any, y: Any) -> "Classifier":
        data, labels, count = rows_of(x), y.astype(np.int32), int(y.max()) + 1
        names = (c_char_p * count)(*(str(k).encode() for k in range(count)))
        call("data_set_labels", data, c_void_p(labels.ctypes.data), names, c_size_t(count))
        LIBRARY.percep_model_free(self.model)
        call("train", data, self.options, byref(self.model), None)
        LIBRARY.percep_data_free(data)
        return self

    def predict(self, x: Any) -> Any:
        data, classes = rows_of(x), np.empty(x.shape[0], np.int32)
        call("predict", self.model, data, None, (c_void_p * 3)(classes.ctypes.data))
        LIBRARY.percep_data_free(data)
        return classes

    def score(self, x: Any, y: Any) -> float:
        return float(np.mean(self.predict(x) == y))
