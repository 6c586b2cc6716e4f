"""Signals beside aeon's MiniRocket, already compiled and on both cores."""

from functools import partial
from typing import Any

import numpy as np

import percep
from harness import Contest, Job, Side, public_data


def load(name: str, part: str) -> tuple[Any, Any]:
    table = np.loadtxt(public_data(f"signals/{name}_{part}.tsv.gz"))
    return np.ascontiguousarray(table[:, None, 1:]), table[:, 0].astype(int)


def contest(name: str, predicts: bool) -> Contest:
    from aeon.classification.convolution_based import MiniRocketClassifier

    (x, y), (test, truth) = load(name, "TRAIN"), load(name, "TEST")

    def side(title: str, model: Any) -> Side:
        model.fit(x, y).predict(x)
        if predicts:
            return Side(
                title, lambda: model.predict(test), lambda found: float(np.mean(found == truth))
            )
        return Side(title, lambda: model.fit(x, y), lambda _: float(model.score(test, truth)))

    return Contest(
        side("Percep", percep.SignalPerceptron()),
        [side("MiniRocket", MiniRocketClassifier(n_jobs=2))],
    )


JOBS = [
    Job(f"signals, {task} {name}", 4, partial(contest, name, task == "predict"))
    for name in ("ECG5000", "GunPoint")
    for task in ("fit", "predict")
]
