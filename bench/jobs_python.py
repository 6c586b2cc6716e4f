"""The Python classifier on small inputs, where the cost of a call is all there is."""

from collections.abc import Callable
from typing import Any

from sklearn import linear_model
from sklearn.datasets import load_iris

from harness import Contest, Job, Side


def _contest(make_run: Callable[[Any], Callable[[], Any]], calls: int) -> Contest:
    from percep import Perceptron

    def side(name: str, model: Any) -> Side:
        run = make_run(model)
        return Side(name, lambda: [run() for _ in range(calls)])

    return Contest(side("percep", Perceptron()), [side("scikit-learn", linear_model.Perceptron())])


def predict_one_row() -> Contest:
    X, y = load_iris(return_X_y=True)
    row = X[:1]

    def make_run(model: Any) -> Callable[[], Any]:
        model.fit(X, y)
        return lambda: model.predict(row)

    return _contest(make_run, 5000)


def fit_iris() -> Contest:
    X, y = load_iris(return_X_y=True)
    return _contest(lambda model: lambda: model.fit(X, y), 200)


JOBS = [
    Job("Python: predict one row, 5,000 times", 15, predict_one_row),
    Job("Python: fit iris, 200 times", 3, fit_iris),
]
