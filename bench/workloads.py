"""The data that the benchmarks share. Files are made once, in the cache folder."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse
from sklearn.preprocessing import normalize

from harness import CACHE, UnavailableError

FASHION = Path("/usr/share/datasets/fashion-mnist")


@dataclass
class Workload:
    x: Any
    y: Any
    test_x: Any
    test_y: Any


def labelled(x: Any, rows: int, classes: int, flipped: float) -> Workload:
    """Labels from random planes, with a share of them changed. Rows past `rows` are for testing."""
    rng = np.random.default_rng(1)
    planes = rng.standard_normal((x.shape[1], classes), dtype=np.float32)
    y = np.concatenate(
        [(x[i : i + 100000] @ planes).argmax(axis=1) for i in range(0, x.shape[0], 100000)]
    )
    y = (y + (rng.random(len(y)) < flipped) * rng.integers(1, classes, len(y))) % classes
    return Workload(x[:rows], y[:rows], x[rows:], y[rows:])


def dense(
    rows: int, columns: int, classes: int = 2, dtype: Any = np.float32, order: Any = "C"
) -> Workload:
    test_rows = min(20000, 10**7 // columns)
    x = np.random.default_rng(0).standard_normal((rows + test_rows, columns), dtype=dtype)
    data = labelled(x, rows, classes, 0.05)
    data.x = np.asarray(data.x, order=order)
    return data


def logistic(rows: int, columns: int, factors: int = 0) -> Workload:
    """Labels drawn from a logistic model. `factors` hidden ones make the columns correlated."""
    rng, total = np.random.default_rng(0), rows + 100_000
    x = rng.standard_normal((total, columns), dtype=np.float32)
    weights = rng.standard_normal(columns, dtype=np.float32)
    if factors:
        x *= 0.3
        loadings = rng.standard_normal((factors, columns), dtype=np.float32)
        x += rng.standard_normal((total, factors), dtype=np.float32) @ loadings
    scores = x @ weights
    y = (rng.logistic(size=total) < 3 * scores / scores.std()).astype(np.int64)
    return Workload(x[:rows], y[:rows], x[rows:], y[rows:])


def sparse(rows: int, features: int, classes: int = 2, draws: int = 70) -> Workload:
    """Unit rows with log-uniform indices, as words have."""
    rng, count = np.random.default_rng(0), (rows + 20000) * draws
    indices = (features ** rng.random(count)).astype(np.int32)
    starts = np.arange(0, count + 1, draws, dtype=np.int32)
    x = scipy.sparse.csr_matrix(
        (rng.random(count, dtype=np.float32), indices, starts), (rows + 20000, features)
    )
    x.sum_duplicates()
    return labelled(normalize(x), rows, classes, 0.03)


def counts(rows: int, features: int) -> Workload:
    """Whole numbers, as `CountVectorizer` gives. The default scaling has work to do on these."""
    data = sparse(rows, features)
    for x in data.x, data.test_x:
        x.data = np.ceil(20 * x.data).astype(np.int64)
    return data


def converted(make: Callable[[], Workload], convert: Callable[[Any], Any]) -> Workload:
    data = make()
    return Workload(convert(data.x), data.y, convert(data.test_x), data.test_y)


def fashion(classes: int) -> Workload:
    if not FASHION.exists():
        raise UnavailableError("needs Debian's dataset-fashion-mnist")
    parts = []
    for part in ("train", "t10k"):
        images, labels = (
            np.frombuffer(
                gzip.decompress((FASHION / f"{part}-{name}-ubyte.gz").read_bytes()), np.uint8
            )
            for name in ("images-idx3", "labels-idx1")
        )
        y = labels[8:].astype(np.int64)
        parts += [
            images[16:].reshape(-1, 784).astype(np.float32) / 255,
            y if classes == 10 else y // 5,
        ]
    return Workload(*parts)


MAKERS: dict[str, Callable[[], Workload]] = {
    "tall": lambda: dense(1_000_000, 28),
    "mid": lambda: dense(200_000, 256),
    "fashion-2": lambda: fashion(2),
    "fashion-10": lambda: fashion(10),
    "sparse": lambda: sparse(300_000, 47_000),
}


@lru_cache(maxsize=1)
def workload(name: str) -> Workload:
    return MAKERS[name]()


def cached(name: str, make: Callable[[Path], object]) -> Path:
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        make(CACHE / "partial")
        (CACHE / "partial").rename(path)
    return path


def write_csv(x: Any, y: Any, path: Path) -> None:
    pl.DataFrame(x, orient="row").with_columns(label=y).write_csv(path, float_precision=6)


def files(name: str) -> tuple[Path, Path]:
    """The training and test files of a workload: svmlight if it is sparse, else CSV."""

    def write(test: bool, path: Path) -> None:
        data = workload(name)
        x, y = (data.test_x, data.test_y) if test else (data.x, data.y)
        if name == "sparse":
            x = x.astype(np.float64)
            x.data = x.data.round(6)
            with path.open("w") as out:
                for i, label in enumerate(y):
                    row = slice(x.indptr[i], x.indptr[i + 1])
                    pairs = zip(x.indices[row].tolist(), x.data[row].tolist(), strict=True)
                    print(2 * label - 1, *(f"{j}:{value:f}" for j, value in pairs), file=out)
        else:
            write_csv((x * 255).round().astype(np.uint8) if "fashion" in name else x, y, path)

    suffix = "svm" if name == "sparse" else "csv"
    return (
        cached(f"{name}.{suffix}", lambda path: write(False, path)),
        cached(f"{name}-test.{suffix}", lambda path: write(True, path)),
    )
