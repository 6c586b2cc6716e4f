"""Threads, fork and Ctrl-C."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from percep import MultilayerPerceptron, Perceptron

# Large enough for the library to start threads of its own. Random labels never converge.
X = np.random.default_rng(0).normal(size=(20000, 50)).astype(np.float32)
y = np.random.default_rng(1).integers(0, 3, 20000)
kinds = pytest.mark.parametrize("kind", [Perceptron, MultilayerPerceptron])


def scores(kind):
    return kind(max_iter=1, n_jobs=2).fit(X, y).decision_function(X)


@kinds
def test_threads_fit_at_once(kind):
    expected = scores(kind)
    with ThreadPoolExecutor(3) as pool:
        assert all(np.array_equal(found, expected) for found in pool.map(scores, [kind] * 3))


def test_threads_share_a_model():
    model = Perceptron(max_iter=1).fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(model.predict, np.split(X, 500)))
    assert np.array_equal(np.concatenate(parts), model.predict(X))


@kinds
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_fits(kind):
    expected = scores(kind)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(scores, [kind]).get(timeout=120), expected)


@kinds
def test_ctrl_c_stops_a_fit(kind):
    """The timer's thread can only run if the fit has released the interpreter's lock."""
    model = kind(max_iter=10**5, batch_size=2)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    signal.signal(signal.SIGINT, earlier)
    assert not hasattr(model, "classes_")
