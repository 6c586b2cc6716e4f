"""Fitting and predicting on arrays in memory, from Python."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn import linear_model
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import library
import percep
from harness import Contest, Job, Side
from workloads import Workload, converted, counts, dense, sparse, workload

EPOCHS = 10


def like_scikit_learn(**changes: Any) -> Any:
    settings = {"margin": 0, "eta0": 1, "keep": "last", "scale": "none", "multiclass": "ovr"}
    return percep.Perceptron(max_iter=EPOCHS, **{**settings, **changes})


def margin_rule() -> Any:
    return percep.Perceptron(rule="margin", max_iter=EPOCHS)


def plain_peer(data: Workload, **changes: Any) -> Any:
    return linear_model.Perceptron(max_iter=EPOCHS, tol=None, n_jobs=2, **changes)


def averaged_peer(data: Workload) -> Any:
    learner = linear_model.SGDClassifier(average=True, max_iter=EPOCHS, tol=None, n_jobs=2)
    return make_pipeline(StandardScaler(with_mean=not scipy.sparse.issparse(data.x)), learner)


def read_passes(data: Workload, passes: int) -> Callable[[], None]:
    """Both cores only read the values, as often as training does."""
    x = data.x
    arrays = [x.data, x.indices] if scipy.sparse.issparse(x) else [np.asarray(x)]
    halves = [
        half for array in arrays for half in np.array_split(array.ravel("K").view(np.int32), 2)
    ]

    def read() -> None:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(np.max, halves * passes))

    return read


def fitting(name: str, model: Any, data: Workload) -> Side:
    return Side(
        name,
        lambda: model.fit(data.x, data.y),
        lambda fitted: fitted.score(data.test_x, data.test_y),
    )


def fit(make: Callable[[], Workload], ours: Any, peer: Callable[[Workload], Any]) -> Contest:
    data = make()
    return Contest(
        fitting("Percep", ours, data),
        [fitting("scikit-learn", peer(data), data)],
        read_passes(data, EPOCHS),
    )


def predict(make: Callable[[], Workload], ours: Any, rows: slice | None = None) -> Contest:
    data = make()
    x, first = data.x[rows] if rows else data.x, slice(5000)
    peer = plain_peer(data)
    for model in ours, peer:
        model.fit(data.x[first], data.y[first])
    read = read_passes(data, 1) if rows is None else None
    return Contest(
        Side("Percep", lambda: ours.predict(x)),
        [Side("scikit-learn", lambda: peer.predict(x))],
        read,
    )


def iris() -> Workload:
    x, y = load_iris(return_X_y=True)
    return Workload(x, y, x, y)


def two_at_once() -> Contest:
    data = workload("tall")

    def fit_two(threads: int) -> None:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda _: like_scikit_learn().fit(data.x, data.y), range(2)))

    return Contest(
        Side("Percep", lambda: fit_two(2)), [Side("one after the other", lambda: fit_two(1))]
    )


JOBS = []
for name, target in {"tall": 12, "mid": 8, "fashion-2": 6, "fashion-10": 18, "sparse": 7}.items():
    make = partial(workload, name)
    JOBS += [
        Job(f"fit {name}", target, partial(fit, make, like_scikit_learn(), plain_peer)),
        Job(f"predict {name}", 2, partial(predict, make, margin_rule())),
    ]
JOBS += [
    Job(
        "predict tall, beside a spinning BLAS thread",
        1,
        lambda: replace(predict(partial(workload, "tall"), margin_rule()), pause=0),
    ),
    Job("predict one row", 20, partial(predict, partial(dense, 5000, 28), margin_rule(), slice(1))),
    Job(
        "fit iris",
        3,
        lambda: Contest(
            fitting("Percep", percep.Perceptron(), iris()),
            [fitting("scikit-learn", linear_model.Perceptron(), iris())],
        ),
    ),
    Job("two fits at once", 1, two_at_once),
]

SHAPES: dict[str, Callable[[], Workload]] = {
    "100 × 4": partial(dense, 100, 4),
    "100 × 10,000": partial(dense, 100, 10000),
    "2,000 × 7": partial(dense, 2000, 7),
    "2,000 × 50, 100 classes": partial(dense, 2000, 50, 100),
    "5,000 × 10,000": partial(dense, 5000, 10000),
    "10,000 × 3,000, 10 classes": partial(dense, 10000, 3000, 10),
    "20,000 × 100, float64": partial(dense, 20000, 100, 2, np.float64),
    "20,000 × 300, 100 classes": partial(dense, 20000, 300, 100),
    "2,500 × 2,000, 100 classes": partial(dense, 2500, 2000, 100),
    "50,000 × 4, float64": partial(dense, 50000, 4, 2, np.float64),
    "100,000 × 7, 10 classes": partial(dense, 100000, 7, 10),
    "100,000 × 33, Fortran": partial(dense, 100000, 33, 2, np.float32, "F"),
    "30,000 × 1,000, float64, Fortran": partial(dense, 30000, 1000, 2, np.float64, "F"),
    "20,000 × 300, 10 classes, Fortran": partial(dense, 20000, 300, 10, np.float32, "F"),
    "200,000 × 30, data frame": partial(
        converted, partial(dense, 200000, 30, 2, np.float64), pd.DataFrame
    ),
    "10,000,000 × 4": partial(dense, 10**7, 4),
    "sparse 2,000 × 1,000,000": partial(sparse, 2000, 10**6),
    "sparse 200,000 × 1,000,000": partial(sparse, 200000, 10**6),
    "sparse 300,000 × 1,000, 8 a row": partial(sparse, 300000, 1000, 2, 8),
    "sparse 200,000 × 50, 6 a row": partial(sparse, 200000, 50, 2, 6),
    "sparse 5,000 × 200,000, 1,300 a row": partial(sparse, 5000, 200000, 2, 2000),
    "sparse 100,000 × 47,000, float64": partial(
        converted, partial(sparse, 100000, 47000), lambda x: x.astype(np.float64)
    ),
    "sparse 100,000 × 47,000, counts": partial(counts, 100000, 47000),
    "sparse 50,000 × 1,000,000, counts": partial(counts, 50000, 10**6),
    "sparse 50,000 × 300,000, 10 classes": partial(sparse, 50000, 300000, 10),
    "sparse 20,000 × 50,000, 100 classes": partial(sparse, 20000, 50000, 100),
}
for name, shape in SHAPES.items():
    JOBS += [
        Job(f"sweep fit {name}", 2, partial(fit, shape, like_scikit_learn(), plain_peer)),
        Job(f"sweep margin {name}", 2, partial(fit, shape, margin_rule(), averaged_peer)),
        Job(f"sweep predict {name}", 1, partial(predict, shape, margin_rule())),
    ]
    if "frame" not in name and "counts" not in name:  # Python converts those.
        in_c = library.Classifier(
            margin=0, rate=1, keep="last", scale="none", multiclass="ovr", epochs=EPOCHS
        )
        JOBS += [
            Job(f"sweep C fit {name}", 2, partial(fit, shape, in_c, plain_peer)),
            Job(
                f"sweep C predict {name}",
                1,
                partial(predict, shape, library.Classifier(epochs=EPOCHS)),
            ),
        ]

RULES: dict[str, tuple[Any, Callable[[Workload], Any]]] = {
    "classic": (
        percep.Perceptron(rule="classic", max_iter=EPOCHS),
        partial(plain_peer, shuffle=False),
    ),
    "pa": (
        like_scikit_learn(rule="pa", margin=1),
        lambda _: linear_model.SGDClassifier(
            penalty=None, learning_rate="pa1", eta0=1, max_iter=EPOCHS, tol=None
        ),
    ),
    "batch 64": (like_scikit_learn(batch_size=64), plain_peer),
    "batch all": (like_scikit_learn(batch_size="all"), plain_peer),
    "l1": (like_scikit_learn(penalty="l1"), partial(plain_peer, penalty="l1")),
    "l2": (like_scikit_learn(penalty="l2"), partial(plain_peer, penalty="l2")),
}
for name, (ours, peer) in RULES.items():
    JOBS += [
        Job(f"sweep {name}, 100,000 × 60", 2, partial(fit, partial(dense, 100000, 60), ours, peer)),
        Job(f"sweep {name}, sparse", 2, partial(fit, partial(sparse, 100000, 100000), ours, peer)),
    ]
