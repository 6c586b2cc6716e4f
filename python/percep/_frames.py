"""pandas and polars data frames behind one interface. Neither package is imported here."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from percep._labels import name_of

Kind = Literal["number", "boolean", "category", "string", "other"]


class Frame(ABC):
    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.rows = len(frame)
        self.labels = list(frame.columns)
        self.named = all(isinstance(label, str) for label in self.labels)
        self.kinds = [self.kind_of(dtype) for dtype in frame.dtypes]

    def strings(self, place: int) -> tuple[NDArray[np.int32], list[str]]:
        """A column as codes into its distinct values. A negative code is a missing value."""
        codes, levels = self.factorize(place)
        return np.ascontiguousarray(codes, np.int32), [name_of(level) for level in levels]

    @abstractmethod
    def kind_of(self, dtype: Any) -> Kind: ...

    @abstractmethod
    def matrix(self, places: Sequence[int]) -> NDArray[Any]:
        """Numeric columns, with NaN for a missing value."""

    @abstractmethod
    def factorize(self, place: int) -> tuple[NDArray[Any], list[Any]]: ...


class PandasFrame(Frame):
    def kind_of(self, dtype: Any) -> Kind:
        if isinstance(dtype, sys.modules["pandas"].CategoricalDtype):
            return "category"
        if dtype.kind in "iuf":
            return "number"
        return "boolean" if dtype.kind == "b" else "string" if dtype.kind in "OU" else "other"

    def matrix(self, places: Sequence[int]) -> NDArray[Any]:
        whole = list(places) == list(range(len(self.labels)))
        part = self.frame if whole else self.frame.iloc[:, list(places)]
        dtypes = set(part.dtypes)
        if len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
            return np.asarray(part.to_numpy())
        return np.asarray(part.to_numpy(dtype=np.float64, na_value=np.nan))

    def factorize(self, place: int) -> tuple[NDArray[Any], list[Any]]:
        codes, levels = self.frame.iloc[:, place].factorize()
        return codes, levels.tolist()


class PolarsFrame(Frame):
    def kind_of(self, dtype: Any) -> Kind:
        polars = sys.modules["polars"]
        if dtype.is_numeric() or dtype == polars.Null:
            return "number"
        if dtype in (polars.Categorical, polars.Enum):
            return "category"
        return (
            "boolean"
            if dtype == polars.Boolean
            else "string"
            if dtype == polars.String
            else "other"
        )

    def matrix(self, places: Sequence[int]) -> NDArray[Any]:
        polars = sys.modules["polars"]
        part = self.frame[:, list(places)]
        if set(part.dtypes) != {polars.Float32()}:
            part = part.cast(polars.Float64)
        return np.asarray(part.to_numpy())

    def factorize(self, place: int) -> tuple[NDArray[Any], list[Any]]:
        polars = sys.modules["polars"]
        column = self.frame.to_series(place).cast(polars.String)
        levels = column.drop_nulls().unique(maintain_order=True)
        codes = column.cast(polars.Enum(levels)).to_physical().cast(polars.Int32).fill_null(-1)
        return codes.to_numpy(), levels.to_list()


def as_frame(candidate: object) -> Frame | None:
    for package, kind in ("pandas", PandasFrame), ("polars", PolarsFrame):
        if package in sys.modules and isinstance(candidate, sys.modules[package].DataFrame):
            return kind(candidate)
    return None
