"""A table of identifiers, numbers, missing cells and categories, from file to saved model.

Each side runs with its defaults, so each decides when to stop.
"""

import pickle
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jobs_files import PEER_MODEL, ours, peer

from harness import Contest, Job, Side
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


JOBS = [
    Job("file mixed", 5, partial(mixed, 1_000_000)),
    *(Job(f"sweep mixed {rows:,} rows", 5, partial(mixed, rows)) for rows in (250_000, 4_000_000)),
]
