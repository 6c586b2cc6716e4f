"""Hidden layers against MLPClassifier, with the same network, batch size and epochs."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import make_classification
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale

import percep
from harness import Contest, Job, Side
from workloads import Workload, fashion


def contest(data: Workload, units: tuple[int, ...], epochs: int) -> Contest:
    """Both get float32 rows that need no scaling, which is MLPClassifier's best case."""
    same: dict[str, Any] = {"batch_size": 200, "learning_rate_init": 0.001, "max_iter": epochs}

    def side(name: str, model: Any) -> Side:
        return Side(
            name,
            lambda: model.fit(data.x, data.y),
            lambda fitted: float(fitted.score(data.test_x, data.test_y)),
        )

    ours = percep.MultilayerPerceptron(units, scale="none", **same)
    peer = MLPClassifier(units, n_iter_no_change=epochs, random_state=0, **same)
    return Contest(side("percep", ours), [side("MLPClassifier", peer)])


def table(rows: int, columns: int, classes: int, units: tuple[int, ...]) -> Contest:
    x, y = make_classification(
        2 * rows, columns, n_informative=10, n_classes=classes, random_state=0
    )
    x = scale(x).astype(np.float32)
    return contest(Workload(x[:rows], y[:rows], x[rows:], y[rows:]), units, 100)


JOBS = [
    Job("128 hidden units, fashion, 10 epochs", 3, lambda: contest(fashion(10), (128,), 10)),
    Job("100 hidden units, 2,000 x 20, 3 classes", 8, partial(table, 2000, 20, 3, (100,))),
    Job("128 hidden units, 4,000 x 57, 2 classes", 8, partial(table, 4000, 57, 2, (128,))),
    Job("64,32 hidden units, 5,000 x 36, 6 classes", 8, partial(table, 5000, 36, 6, (64, 32))),
]
