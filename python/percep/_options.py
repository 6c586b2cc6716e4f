"""Parameters as the library's options. The library checks the values."""

import os
import re
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

Options = dict[str, str]


def given(**values: Any) -> Options:
    """Leaves out those that are None, which the library then chooses."""
    return {name: str(value) for name, value in values.items() if value is not None}


def listed(values: Any) -> str | None:
    if values is None or isinstance(values, str):
        return values
    return ",".join(map(str, np.ravel(np.array(values, dtype=object))))


def pairs(values: Any) -> str | None:
    """The library counts columns from 1."""
    if values is None or isinstance(values, str):
        return values
    return ",".join(
        ":".join(str(int(x) + 1 if isinstance(x, Integral) else x) for x in pair) for pair in values
    )


def is_on(name: str, value: Any) -> bool:
    if not isinstance(value, Integral | np.bool_):
        raise ValueError(f"{name} takes True or False, not {value!r}")
    return bool(value)


def switch(name: str, value: Any) -> str | None:
    """The value of an option that takes none, for `given`."""
    return "" if is_on(name, value) else None


def seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def threads(n_jobs: int | None) -> Options:
    if n_jobs is None or n_jobs == -1:
        return {}
    if isinstance(n_jobs, Integral) and n_jobs < 0:  # As in joblib, -2 is all cores but one.
        n_jobs = max(len(os.sched_getaffinity(0)) + 1 + n_jobs, 1)
    return given(threads=n_jobs)


def class_weights(class_weight: Any, names: dict[Any, str]) -> str | None:
    """`names` gives the library's name of each class."""
    if class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced"):
        return class_weight
    if not isinstance(class_weight, dict):
        raise ValueError(f'class_weight takes a dict, "balanced" or None, not {class_weight!r}')
    # A fold may lack a class, so a stray key is a mistake only beside a class with no weight.
    strays = [label for label in class_weight if label not in names]
    if strays and any(label not in class_weight for label in names):
        raise ValueError(f"class_weight names {strays}, but the classes are {list(names)}")
    return ",".join(f"{name}={class_weight.get(label, 1)}" for label, name in names.items())


def number(settings: Options, name: str) -> Any:
    """A saved setting as an int or a float; a word stays as it is, and None means unset."""
    text = settings.get(name)
    if text is None or text.isalpha():
        return text
    return int(text) if text.isdigit() else float(text)


def saved_class_weights(text: str | None, names: dict[Any, str]) -> Any:
    """The inverse of `class_weights`. The command takes a class in any case."""
    if text is None or text == "balanced":
        return text
    labels = {name.casefold(): label for label, name in names.items()}
    labels |= {name: label for label, name in names.items()}
    weights = {}
    for name, weight in re.findall(r"(.*?)=\s*([-+.\deE]+)\s*(?:,|$)", text, re.DOTALL):
        spelling = name if name in labels else name.strip().casefold()
        weights[labels.get(spelling, name)] = float(weight)
    return weights
