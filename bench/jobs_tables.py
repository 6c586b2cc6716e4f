"""A table of identifiers, numbers, missing cells and categories, from file to saved model.

Each side runs with its defaults, so each decides when to stop.
"""

import pickle
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from jobs_files import PEER_MODEL, ours, peer
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import percep
from harness import CACHE, Contest, Job, Side
from workloads import cached

NUMBERS = 8
LEVELS = [2, 3, 5, 8, 14, 40]  # of each category column
WORDS = ["ward", "outpatient clinic", "lab", "radiology"]


def write_mixed(rows: int, seed: int, path: Path) -> None:
    truth, generator = np.random.default_rng(0), np.random.default_rng(seed)
    frame = pd.DataFrame({"id": [f"P{i:07}" for i in range(rows)]})
    score = generator.normal(size=rows)
    for j in range(NUMBERS):
        values = generator.normal(size=rows)
        score += truth.normal() * values
        cells = np.round(50 + 10 * values, j % 3)
        frame[f"x{j}"] = np.where(generator.random(rows) < 0.02, np.nan, cells)
    for j, count in enumerate(LEVELS):
        codes = generator.integers(count, size=rows)
        score += truth.normal(size=count)[codes]
        names = [f"{WORDS[k % len(WORDS)]}-{k}" for k in range(count)]
        frame[f"c{j}"] = np.array(names)[codes]
    frame["label"] = np.where(score > 0, "sick", "well")
    frame.to_csv(path, index=False, float_format="%g")


def mixed(rows: int) -> Contest:
    train = cached(f"mixed-{rows}.csv", partial(write_mixed, rows, 1))
    test = cached("mixed-test.csv", partial(write_mixed, 20_000, 2))

    def accuracy(_: Any) -> float:
        frame = pd.read_csv(test).drop(columns="id")
        labels = frame.pop("label")
        return float(pickle.loads(PEER_MODEL.read_bytes()).score(frame, labels))

    run = partial(peer, "column_transformer", train, PEER_MODEL)
    return Contest(
        ours(train, test), [Side("pandas + ColumnTransformer + SGDClassifier", run, accuracy)]
    )


def mixed_frame(library: str) -> Contest:
    train = cached("mixed-1000000.csv", partial(write_mixed, 1_000_000, 1))
    test = pd.read_csv(cached("mixed-test.csv", partial(write_mixed, 20_000, 2)))
    frame = pd.read_csv(train).drop(columns="id")
    labels, truth = frame.pop("label").to_numpy(str), test.pop("label")
    numeric = list(frame.select_dtypes("number"))
    columns = ColumnTransformer(
        [("numbers", make_pipeline(SimpleImputer(), StandardScaler()), numeric)],
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    given = pl.from_pandas(frame) if library == "polars" else frame

    def side(name: str, model: Any, rows: Any) -> Side:
        return Side(
            name, partial(model.fit, rows, labels), lambda m: m.score(test[frame.columns], truth)
        )

    other = make_pipeline(columns, LogisticRegression())
    return Contest(side("Percep", percep.Perceptron(), given), [side("scikit-learn", other, frame)])


def workbook() -> Contest:
    """The peer only reads it."""
    rows = cached("mixed-100000.csv", partial(write_mixed, 100_000, 1))
    book = CACHE / "mixed.xlsx"
    if not book.exists():
        pd.read_csv(rows).to_excel(book, index=False)
    read = partial(pd.read_excel, book, engine="calamine")
    return Contest(ours(book, rows), [Side("pandas + calamine", read)])


JOBS = [
    Job("frame, pandas", 10, partial(mixed_frame, "pandas")),
    Job("frame, polars", 10, partial(mixed_frame, "polars")),
    Job("file workbook", 2, workbook),
    Job("file mixed", 10, partial(mixed, 1_000_000)),
    *(Job(f"sweep mixed {rows:,} rows", 5, partial(mixed, rows)) for rows in (250_000, 4_000_000)),
]
