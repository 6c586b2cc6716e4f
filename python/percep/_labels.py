"""Labels of any type, as the codes and class names that the library takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

Encoded = tuple[NDArray[Any], NDArray[np.int32]]

_WIDEST_TABLE = 1 << 16


def name_of(value: Any) -> str:
    """The value as a file would spell it. 1 and 1.0 are the same class."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def from_names(names: list[str]) -> NDArray[Any]:
    """A model file holds names only, so the type of its classes is read from their spelling."""
    if names == ["False", "True"]:
        return np.array([False, True])
    try:
        numbers = np.array([int(name) for name in names], dtype=np.int64)
    except (ValueError, OverflowError):
        return np.array(names)
    # "+1" is the usual label of svmlight files, but "007" is a code.
    plain = [name.removeprefix("+") for name in names] == [str(n) for n in numbers]
    return numbers if plain and len(set(numbers)) == len(names) else np.array(names)


def encode(y: Any) -> Encoded:
    """The sorted classes, and each label's place among them."""
    if y is None:
        raise ValueError("training requires y to be passed, but the target y is None")
    labels = np.asarray(y)
    if labels.ndim != 1 or labels.dtype.kind == "c":
        labels = column_or_1d(labels, warn=True)
    if not labels.size:
        raise ValueError("y is empty")
    if labels.dtype.kind in "biuf":
        return _encode_numbers(labels)
    if labels.dtype.kind in "mM":
        if np.isnat(labels).any():
            raise ValueError("y has a missing label")
        return _encode_by_sorting(labels)
    return _encode_objects(labels)


def _encode_by_sorting(labels: NDArray[Any]) -> Encoded:
    classes, codes = np.unique(labels, return_inverse=True)
    return classes, codes.astype(np.int32)


def _encode_numbers(labels: NDArray[Any]) -> Encoded:
    low, high = labels.min(), labels.max()
    if labels.dtype.kind == "f":
        if not np.isfinite(low) or not np.isfinite(high):
            raise ValueError("Input y contains NaN or infinity")
        if (labels != np.floor(labels)).any():
            raise ValueError("Unknown label type: continuous. A classifier needs discrete classes.")
    first, last = int(low), int(high)
    if last - first >= _WIDEST_TABLE or max(-first, last) >= 2**31:
        return _encode_by_sorting(labels)
    # A table of the values seen takes a few passes, where sorting would take longer than training.
    offsets = labels.astype(np.int32)
    offsets -= first
    seen = np.ones(last - first + 1, dtype=bool)
    if len(seen) > 2:
        seen[:] = False
        seen[offsets] = True
    classes = (np.flatnonzero(seen) + first).astype(labels.dtype)
    if len(classes) == len(seen):
        return classes, offsets
    return classes, (np.cumsum(seen, dtype=np.int32) - 1).take(offsets)


def _encode_objects(labels: NDArray[Any]) -> Encoded:
    items = labels.tolist()
    try:
        distinct = sorted(set(items))
        missing = any(label is None or label != label for label in distinct)
    except TypeError as error:
        raise ValueError(f"Unknown label type: y has missing or mixed labels ({error})") from None
    if missing:
        raise ValueError("y has a missing label")
    places = {label: place for place, label in enumerate(distinct)}
    codes = np.fromiter(map(places.__getitem__, items), np.int32, len(items))
    return np.fromiter(distinct, labels.dtype, len(distinct)), codes


def join(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """The sorted classes of both. NumPy alone would turn numbers into strings to unite them."""
    if set(second.tolist()) <= set(first.tolist()):
        return first
    if isinstance(first[0], str) != isinstance(second[0], str):
        raise ValueError(f"the labels {second[:5]} are not of the type of the classes {first[:5]}")
    return np.union1d(first, second)


def recode(codes: NDArray[np.int32], classes: NDArray[Any], wider: NDArray[Any]) -> NDArray[Any]:
    places = {label: place for place, label in enumerate(wider.tolist())}
    return np.array([places[label] for label in classes.tolist()], dtype=np.int32).take(codes)
