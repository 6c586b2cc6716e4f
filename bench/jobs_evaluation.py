"""Cross-validation against scikit-learn, and separability against SciPy's linear programming.

Percep's times include starting the command and reading the arrays from files. The peers start
with them in memory.
"""

import json
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog
from sklearn.linear_model import Perceptron
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from harness import CACHE, PERCEP, Contest, Job, Side, command

FEATURES = 50
EPOCHS = 20
# The options that make Percep's learner scikit-learn's, with as many passes over the rows.
SAME_LEARNER = ["--margin", 0, "--rate", 1, "--keep", "last", "--epochs", EPOCHS]


def make_rows(rows: int, noise: float) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, FEATURES))
    scores = x @ random.normal(size=FEATURES) + noise * random.normal(size=rows)
    return x, (scores > 0.5).astype(np.uint8)


def saved(x: NDArray[np.float64], y: NDArray[np.uint8], name: str) -> list[Path | str]:
    """The arguments that read the rows back."""
    CACHE.mkdir(parents=True, exist_ok=True)
    inputs, labels = CACHE / f"{name}-inputs.npy", CACHE / f"{name}-labels.npy"
    np.save(inputs, x)
    np.save(labels, y)
    return [inputs, "--labels", labels]


def cross_validation(rows: int) -> Contest:
    x, y = make_rows(rows, noise=2)
    data = saved(x, y, f"cv-{rows}")
    pipeline = make_pipeline(StandardScaler(), Perceptron(max_iter=EPOCHS, tol=None))
    ours = Side(
        "percep cv",
        lambda: command(PERCEP, "cv", *data, *SAME_LEARNER, "--threads", 2, "--json"),
        lambda finished: float(json.loads(finished.output)["accuracy"]),
    )
    peer = Side(
        "cross_val_score",
        lambda: cross_val_score(pipeline, x, y, cv=5, n_jobs=2),
        lambda scores: float(scores.mean()),
    )
    return Contest(ours, [peer])


def separability(rows: int, separable: bool) -> Contest:
    """The accuracy is 1 for the right verdict, and 0 for the wrong one."""
    x, y = make_rows(rows, noise=0 if separable else 0.1)
    data = saved(x, y, f"separable-{rows}-{separable}")
    negated = np.where(y, -1, 1)[:, None] * np.c_[x, np.ones(rows)]
    ours = Side(
        "percep separable",
        lambda: command(PERCEP, "separable", *data, "--json"),
        lambda finished: float(json.loads(finished.output)["separable"] == separable),
    )
    peer = Side(
        "linprog",
        lambda: linprog(np.zeros(FEATURES + 1), negated, -np.ones(rows), bounds=(None, None)),
        lambda result: float(result.success == separable),
    )
    return Contest(ours, [peer])


JOBS = [
    Job("five-fold cv, 100,000 x 50", 10, partial(cross_validation, 100_000)),
    Job("five-fold cv, 1,000,000 x 50", 10, partial(cross_validation, 1_000_000)),
    Job("separable, 100,000 x 50, yes", 1, partial(separability, 100_000, True)),
    Job("separable, 100,000 x 50, no", 1, partial(separability, 100_000, False)),
]
