"""Data frames as the library's data. No package of frames is imported here.

pandas does without pyarrow, and its columns may mix types, so they are handed over as arrays. Any
other frame comes through the Arrow C stream interface.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from percep import _core
from percep._labels import name_of

Column = tuple[str, NDArray[Any], list[str] | None]
INPUT_ROLES = ("number", "category", "text")


def model_inputs(model: _core.Model) -> list[dict[str, Any]]:
    """The columns that a model reads. One trained on a bare matrix lists none."""
    return [column for column in model.about["columns"] if column["role"] in INPUT_ROLES]


def input_names(model: _core.Model) -> list[str]:
    return [column["name"] for column in model_inputs(model)]


def input_places(model: _core.Model, width: int) -> Sequence[int] | None:
    """Where the inputs are among this many columns, which may include those left out."""
    every = model.about["columns"]
    for layout in every, [column for column in every if column["role"] != "label"]:
        if len(layout) == width != model.about["inputs"]:
            return [place for place, column in enumerate(layout) if column["role"] in INPUT_ROLES]
    return range(width) if width == model.about["inputs"] else None


def need_places(model: _core.Model, width: int, reader: str) -> Sequence[int]:
    places = input_places(model, width)
    if places is None:
        raise ValueError(
            f"X has {width} features, but {reader} is expecting {model.about['inputs']} "
            "features as input."
        )
    return places


def is_pandas(candidate: object) -> bool:
    return "pandas" in sys.modules and isinstance(candidate, sys.modules["pandas"].DataFrame)


class PandasFrame:
    def __init__(self, frame: Any) -> None:
        if frame.empty:
            raise ValueError(f"X is an empty data frame, of shape {frame.shape}")
        self.frame = frame
        self.labels = list(frame.columns)
        self.dtypes = list(frame.dtypes)
        if len(set(self.labels)) != len(self.labels):
            raise ValueError("the columns of X have repeated names")
        # The numbers that pandas gives to nameless columns are their places.
        self.numbered = set(self.labels) == set(range(len(self.labels)))
        self.names = [
            " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
            for label in self.labels
        ]

    def places(self, model: _core.Model | None, reader: str) -> Sequence[int]:
        """Of the model's inputs, or of all columns."""
        order = np.argsort(self.labels).tolist() if self.numbered else range(len(self.labels))
        if not model:
            return order
        wanted = input_names(model)
        places = {name.strip(): place for place, name in enumerate(self.names)}
        places |= {name: place for place, name in enumerate(self.names)}
        # A model fitted on a list of strings has no name of the user's for its column.
        lone_text = len(self.labels) == 1 and wanted == ["text"]
        if self.numbered or not model.about["named"] or lone_text:
            return [order[place] for place in need_places(model, len(order), reader)]
        if lacking := [name for name in wanted if name not in places]:
            raise ValueError(f"X lacks columns that {reader} was fitted on: {lacking[:10]}")
        return [places[name] for name in wanted]

    def is_numeric(self, place: int) -> bool:
        return self.dtypes[place].kind in "iufb" and not self.is_category(place)

    def is_category(self, place: int) -> bool:
        return isinstance(self.dtypes[place], sys.modules["pandas"].CategoricalDtype)

    def matrix(self, places: Sequence[int]) -> NDArray[Any]:
        """Numeric columns, with NaN for a missing value."""
        whole = list(places) == list(range(len(self.labels)))
        part = self.frame if whole else self.frame.iloc[:, list(places)]
        dtypes = {self.dtypes[place] for place in places}
        if len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
            return np.asarray(part.to_numpy())
        return np.asarray(part.to_numpy(dtype=np.float64, na_value=np.nan))

    def columns(
        self, places: Sequence[int], names: Sequence[str], categories: set[str]
    ) -> list[Column]:
        numeric = [
            place
            for place, name in zip(places, names, strict=True)
            if self.is_numeric(place) and name not in categories
        ]
        values: Any = np.asfortranarray(self.matrix(numeric), np.float64).T if numeric else []
        numbers = dict(zip(numeric, values, strict=True))
        return [
            (name, numbers[place], None) if place in numbers else self._strings(place, name)
            for place, name in zip(places, names, strict=True)
        ]

    def _strings(self, place: int, name: str) -> Column:
        """Codes into the column's distinct values. A negative one is a missing value."""
        if self.dtypes[place].kind in "cm":
            raise ValueError(
                f"column {name!r} holds neither numbers nor strings; convert it or leave it out"
            )
        codes, found = self.frame.iloc[:, place].factorize()
        levels = found.tolist()
        plain = set(map(type, levels)) <= {str}
        return name, codes.astype(np.int32), levels if plain else [name_of(x) for x in levels]


def option_for(places: Sequence[int], names: Sequence[str]) -> str:
    """A list of columns cannot hold every name, and a number must not be mistaken for one."""
    numbers = []
    for place in places:
        numbers.append(str(place + 1))
        while numbers[-1] in names:
            numbers[-1] = "0" + numbers[-1]
    return ",".join(numbers)
