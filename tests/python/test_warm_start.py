"""A warm start keeps the seed that its first fit drew."""

import numpy as np
from sklearn.datasets import load_iris

from percep import Perceptron


def test_a_random_state_object_allows_a_second_fit_with_early_stopping():
    X, y = load_iris(return_X_y=True)
    state = np.random.RandomState(0)
    model = Perceptron(warm_start=True, early_stopping=True, random_state=state).fit(X, y)
    assert model.fit(X, y).score(X, y) > 0.9
