"""Curves, kernels and the automatic blend: three folds on each of a folder of public tables."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import SVC

import percep
from harness import Contest, Job, Side, public_data

MOST_ROWS = 6000
Fold = tuple[Any, Any, Any, Any]


@cache
def table_folds() -> list[Fold]:
    folds = []
    for path in sorted(public_data("tables").glob("*.tsv.gz")):
        frame = pd.read_csv(path, sep="\t")
        frame = frame.sample(MOST_ROWS, random_state=0) if len(frame) > MOST_ROWS else frame
        y, x = frame.pop("target").to_numpy(), frame.to_numpy(float)
        splits = StratifiedKFold(3, shuffle=True, random_state=0).split(x, y)
        folds += [(x[train], y[train], x[test], y[test]) for train, test in splits]
    return folds


def large_fold() -> list[Fold]:
    x, y = make_classification(60_000, 20, n_informative=12, n_clusters_per_class=6, random_state=0)
    return [(x[:50_000], y[:50_000], x[50_000:], y[50_000:])]


def contest(
    make: Callable[[], list[Fold]], ours: Callable[[], Any], name: str, peer: Callable[[], Any]
) -> Contest:
    folds = make()

    def side(title: str, new: Callable[[], Any]) -> Side:
        def run() -> float:
            return float(
                np.mean(
                    [
                        np.mean(np.ravel(new().fit(x, y).predict(test)) == truth)
                        for x, y, test, truth in folds
                    ]
                )
            )

        return Side(title, run, float)

    return Contest(side("Percep", ours), [side(name, peer)])


def splines() -> Any:
    return make_pipeline(SplineTransformer(), LogisticRegression(max_iter=1000))


def svc() -> Any:
    return make_pipeline(StandardScaler(), SVC())


def catboost() -> Any:
    from catboost import CatBoostClassifier

    return CatBoostClassifier(verbose=0, allow_writing_files=False)


CURVES, KERNEL = partial(percep.Perceptron, curves=True), percep.KernelPerceptron
TABLES, AUTO = partial(contest, table_folds), percep.AutoPerceptron
JOBS = [
    Job("curves, tables", 10, partial(TABLES, CURVES, "splines", splines)),
    Job("kernel, tables", 2, partial(TABLES, KERNEL, "SVC", svc)),
    Job("kernel, 50,000 rows", 20, partial(contest, large_fold, KERNEL, "SVC", svc)),
    Job(
        "auto, tables, forest",
        1,
        partial(TABLES, AUTO, "random forest", partial(RandomForestClassifier, n_jobs=2)),
    ),
    Job("auto, tables, CatBoost", 20, partial(TABLES, AUTO, "CatBoost", catboost)),
]
