"""Labels of any type, as the codes and class names that the library takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from percep import _core

Encoded = tuple[NDArray[Any], NDArray[np.int32]]


def name_of(value: Any) -> str:
    """The value as a file would spell it. 1 and 1.0 are the same class."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def items(classes: NDArray[Any]) -> list[Any]:
    """As Python's own objects, but for times, which NumPy may turn into bare integers."""
    return list(classes if classes.dtype.kind in "mM" else classes.tolist())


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
    if labels.dtype.kind == "T":  # These strings are not held in the array's own bytes.
        labels = labels.astype(object)
    if labels.ndim != 1 or labels.dtype.kind == "c":
        labels = column_or_1d(labels, warn=True)
    if not labels.size:
        raise ValueError("y is empty")
    # Sorting every label would take longer than training, so only one of each kind is sorted.
    labels = np.ascontiguousarray(labels)
    samples, codes = _core.group(labels)
    classes, places = _sort(labels[samples])
    _core.renumber(codes, places)
    return classes, codes


def _sort(labels: NDArray[Any]) -> Encoded:
    if labels.dtype.kind == "O":
        return _sort_objects(labels)
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError("Input y contains NaN or infinity")
    if labels.dtype.kind == "f" and (labels != np.floor(labels)).any():
        raise ValueError("Unknown label type: continuous. A classifier needs discrete classes.")
    if labels.dtype.kind in "mM" and np.isnat(labels).any():
        raise ValueError("y has a missing label")
    classes, places = np.unique(labels, return_inverse=True)
    return classes, places.astype(np.int32)


def _sort_objects(labels: NDArray[Any]) -> Encoded:
    values = labels.tolist()
    try:
        distinct = sorted(set(values))
        missing = any(label is None or label != label for label in distinct)
    except TypeError as error:
        raise ValueError(f"Unknown label type: y has missing or mixed labels ({error})") from None
    if missing:
        raise ValueError("y has a missing label")
    places = {label: place for place, label in enumerate(distinct)}
    codes = np.fromiter(map(places.__getitem__, values), np.int32, len(values))
    return np.fromiter(distinct, object, len(distinct)), codes


def join(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """The sorted classes of both. NumPy alone would turn numbers into strings to unite them."""
    if set(items(second)) <= set(items(first)):
        return first
    if isinstance(first[0], str) != isinstance(second[0], str):
        raise ValueError(f"the labels {second[:5]} are not of the type of the classes {first[:5]}")
    return np.union1d(first, second)


def recode(codes: NDArray[np.int32], classes: NDArray[Any], wider: NDArray[Any]) -> None:
    places = {label: place for place, label in enumerate(items(wider))}
    _core.renumber(codes, np.array([places[label] for label in items(classes)], dtype=np.int32))
