"""Time to a good linear model: a default fit beside each peer's logistic regression."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import percep
from harness import Contest, Job, Side
from workloads import Workload, fashion, logistic, sparse


def peers() -> dict[str, Callable[[], Any]]:
    import sklearnex.linear_model
    import snapml

    return {
        "LogisticRegression": LogisticRegression,
        "scikit-learn-intelex": sklearnex.linear_model.LogisticRegression,
        "Snap ML": partial(snapml.LogisticRegression, fit_intercept=True, n_jobs=2),
    }


def contest(make: Callable[[], Workload], left_out: str = "") -> Contest:
    data = make()

    def side(name: str, new: Callable[[], Any]) -> Side:
        return Side(
            name,
            lambda: new().fit(data.x, data.y),
            lambda model: float(
                log_loss(data.test_y, np.asarray(model.predict_proba(data.test_x)))
            ),
        )

    return Contest(
        side("Percep", percep.Perceptron),
        [side(name, new) for name, new in peers().items() if name != left_out],
    )


# Snap ML takes 10 to 70 times as long as the others on two dense classes.
JOBS = [
    Job(f"good model, {name} (log loss)", target, partial(contest, make, left_out))
    for name, target, make, left_out in (
        ("tall", 5, lambda: logistic(1_000_000, 28), "Snap ML"),
        ("mid", 5, lambda: logistic(200_000, 256), "Snap ML"),
        ("tall, correlated", 10, lambda: logistic(1_000_000, 28, factors=4), "Snap ML"),
        ("mid, correlated", 10, lambda: logistic(200_000, 256, factors=16), "Snap ML"),
        ("sparse", 8, lambda: sparse(300_000, 47_000), ""),
        ("fashion-10", 25, lambda: fashion(10), ""),
    )
]
