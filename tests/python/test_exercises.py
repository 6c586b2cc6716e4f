"""Random exercises, step by step, against plain implementations in exact fractions."""

import itertools
import pickle
import random
from fractions import Fraction

import by_hand
import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.linear_model import SGDClassifier
from sklearn.neural_network import MLPClassifier

import percep
from percep import MultilayerPerceptron, Perceptron

PAPER = {"shuffle": False, "scale": "none", "precision": "double"}
pytestmark = pytest.mark.filterwarnings("ignore:the model predicts")


def floats(values):
    return np.array(values, dtype=float)


def exercise(rng):
    """Few and small values, so that scores often fall on the boundary."""
    count, columns, unit = rng.randint(2, 8), rng.randint(1, 3), rng.choice([1, 1, 2, 10, 100])
    rows = [[Fraction(rng.randint(-3, 3), unit) for _ in range(columns)] for _ in range(count)]
    targets = [-1, 1] + [rng.choice([-1, 1]) for _ in range(count - 2)]
    start = [Fraction(rng.randint(-4, 4), 10) * rng.randint(0, 1) for _ in range(columns + 1)]
    return rows, targets, start, Fraction(rng.choice(["0.1", "0.2", "0.3", "0.05", "0.01", "0.7"]))


def fit(rows, targets, start, rate, store=floats, **more):
    model = Perceptron(eta0=float(rate), steps=True, **{**PAPER, "keep": "last", **more})
    return model.fit(store(rows), targets, floats([start[:-1]]), floats(start[-1:]))


def steps_of(model):
    return [(s["score"], s["updated"], s["weights"][0] + s["bias"]) for s in model.steps_]


def weights_of(model):
    return [*model.coef_[0], *model.intercept_]


@pytest.mark.parametrize("rule", ["classic", "margin"])
def test_a_thousand_exercises_agree_with_fractions_at_every_step(rule):
    rng, ties = random.Random(rule), 0
    for _ in range(1000):
        rows, targets, start, rate = exercise(rng)
        margin = None if rule == "classic" else Fraction(rng.choice(["0", "0.1", "0.3", "1"]))
        batch, epochs = rng.choice([1, 1, 3, len(rows)]), rng.randint(1, 8)
        paper = list(by_hand.perceptron(rows, targets, start, rate, epochs, margin, batch))
        store = rng.choice([floats] * 4 + [lambda rows: sparse.csr_matrix(floats(rows))])
        options = {"rule": rule, "batch_size": batch, "max_iter": epochs}
        options["margin"] = None if margin is None else float(margin)
        model = fit(rows, targets, start, rate, store, **options)
        assert steps_of(model) == [(float(s), up, list(map(float, w))) for s, up, w in paper]
        scores = [by_hand.dot(paper[-1][2], [*row, 1]) for row in rows]
        assert model.predict(store(rows)).tolist() == [1 if s >= 0 else -1 for s in scores]
        ties += any(abs(s) == (margin or 0) for s, _, _ in paper[1:])
    assert ties > 100


def test_average_and_pocket_are_the_books():
    rng = random.Random(0)
    for _ in range(200):
        rows, targets, start, rate = exercise(rng)
        average = fit(rows, targets, start, rate, rule="classic", keep="average", max_iter=4)
        path = [w for _, _, w in by_hand.perceptron(rows, targets, start, rate, 4)]
        path += path[-1:] * (average.n_iter_ * len(rows) - len(path))
        assert weights_of(average) == [float(sum(w) / len(path)) for w in zip(*path, strict=True)]
        pocket = fit(rows, targets, start, rate, rule="classic", keep="best", max_iter=4)
        best = min([start, *path], key=lambda w: by_hand.errors(w, rows, targets))
        assert weights_of(pocket) == list(map(float, best))


def test_many_classes_break_ties_as_whole_numbers_do():
    """From zero, a rate and a margin scaled alike only scale the weights."""
    rng = np.random.default_rng(0)
    for _ in range(100):
        X, y = rng.integers(-2, 3, (20, 2)).astype(float), np.arange(20) % 3
        tenth, whole = (
            Perceptron(rule="margin", margin=m, eta0=rate, keep="last", max_iter=5, **PAPER).fit(
                X, y
            )
            for m, rate in ((0.3, 0.1), (3, 1))
        )
        assert tenth.coef_.tolist() == (whole.coef_ / 10).tolist()
        assert pickle.loads(pickle.dumps(tenth)).predict(X).tolist() == whole.predict(X).tolist()


def test_an_exact_model_scores_other_rows_finely():
    X = floats([[0, 0], [0, 1], [1, 0], [1, 1]])
    model = Perceptron(rule="classic", init="zero").fit(X, [0, 0, 0, 1])
    other = np.random.default_rng(0).normal(size=(50, 2))
    expected = other @ [0.2, 0.1] - 0.3
    np.testing.assert_allclose(model.decision_function(other), expected, rtol=0, atol=1e-12)


def test_delta_rule():
    rng = random.Random(1)
    for _ in range(100):
        rows, targets, start, rate = exercise(rng)
        batch = rng.choice([1, len(rows)])
        paper = by_hand.perceptron(rows, targets, start, rate / 10, 3, batch=batch, delta=True)
        model = fit(rows, targets, start, rate / 10, rule="delta", batch_size=batch, max_iter=3)
        for (score, _, weights), found in zip(paper, steps_of(model), strict=True):
            np.testing.assert_allclose([found[0], *found[2]], floats([score, *weights]), atol=1e-12)


def test_delta_rule_reaches_least_squares():
    X, y = load_iris(return_X_y=True)
    model = Perceptron(rule="delta", scale="auto", batch_size="all", max_iter=5000).fit(X, y)
    expected = np.linalg.lstsq(np.c_[X, np.ones(150)], 2 * np.eye(3)[y] - 1)[0].T
    np.testing.assert_allclose(np.c_[model.coef_, model.intercept_], expected, atol=1e-5)


@pytest.mark.parametrize("store", [floats, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("columns", "density", "alpha"), [(6, 0.5, 2), (200, 0.05, 2), (9, 0.4, 1.5)]
)
def test_winnow(store, columns, density, alpha):
    rng = np.random.default_rng(columns)
    X = (rng.random((60, columns)) < density).astype(float)
    y = X[:, :3].any(axis=1) ^ (rng.random(60) < 0.05)
    path = list(by_hand.winnow(X.tolist(), y.tolist(), alpha, columns, 3))
    last, average = (
        Perceptron(rule="winnow", eta0=alpha, keep=keep, max_iter=3, steps=True).fit(store(X), y)
        for keep in ("last", "average")
    )
    assert [step["weights"][0] for step in last.steps_] == path
    assert last.intercept_.tolist() == [-columns]
    np.testing.assert_allclose(average.coef_[0], np.mean(path, axis=0))


@pytest.mark.filterwarnings("ignore:.*far outside its training range")
def test_voted_perceptron():
    rng = random.Random(2)
    for _ in range(100):
        rows, targets, start, rate = exercise(rng)
        model = fit(rows, targets, [0] * len(start), rate, rule="classic", keep="voted", max_iter=4)
        share = by_hand.voted(rows, targets, model.n_iter_)
        others = [[rng.randint(-3, 3) for _ in start[1:]] for _ in range(20)] + rows
        model.save("model")
        found = percep.load("model").decision_function(floats(others))
        assert found.tolist() == [share(row) for row in others]
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize("sizes", [(3, 2, 1), (2, 4, 3, 1), (2, 3, 3)])
def test_back_propagation(sizes):
    rng = np.random.default_rng(len(sizes))
    coefs = [rng.normal(size=shape) for shape in itertools.pairwise(sizes)]
    biases = [rng.normal(size=size) for size in sizes[1:]]
    X, y = rng.normal(size=(6, sizes[0])), np.arange(6) % max(sizes[-1], 2)
    model = MultilayerPerceptron(
        sizes[1:-1],
        "logistic",
        solver="delta",
        learning_rate_init=0.9,
        max_iter=1,
        steps=True,
        **PAPER,
    ).fit(X, y, coefs_init=coefs, intercepts_init=biases)
    layers = [np.c_[w.T, b].tolist() for w, b in zip(coefs, biases, strict=True)]
    for row, label, step in zip(X, y, model.steps_, strict=True):
        targets = [label] if sizes[-1] == 1 else np.eye(3)[label]
        activations, deltas, layers = by_hand.back_propagate(layers, row, targets, 0.9)
        for i, found in enumerate(step["layers"]):
            np.testing.assert_allclose(found["activations"], activations[i])
            np.testing.assert_allclose(found["deltas"], deltas[i])
            np.testing.assert_allclose(np.c_[found["weights"], found["bias"]], layers[i])
    np.testing.assert_allclose(model.coefs_[0].T, np.array(layers[0])[:, :-1])


@pytest.mark.parametrize("label", [0, 1, -1])
def test_an_exercise_may_have_one_row(label):
    model = Perceptron(rule="delta", eta0=0.5, init="zero", max_iter=1, steps=True)
    assert model.fit([[2.0]], [label]).coef_.tolist() == [[1 if label == 1 else -1]]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("early", [False, True])
@pytest.mark.parametrize("rows", [100, 150])
def test_network_has_the_attributes_of_scikit_learns(early, rows):
    X, y = (part[:rows] for part in load_iris(return_X_y=True))
    ours, theirs = (
        kind((5, 4), max_iter=4, early_stopping=early, random_state=0).fit(X, y)
        for kind in (MultilayerPerceptron, MLPClassifier)
    )
    for name in vars(theirs):
        if name.endswith("_"):
            assert (getattr(ours, name) is None) == (getattr(theirs, name) is None), name
    for name in ("n_layers_", "n_outputs_", "out_activation_", "t_"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert len(ours.loss_curve_) == 4
    assert ours.loss_ == ours.loss_curve_[-1] < ours.loss_curve_[0]
    if early:
        assert ours.best_validation_score_ == max(ours.validation_scores_)
    else:
        assert len(ours.partial_fit(X, y).loss_curve_) == 5


@pytest.mark.parametrize(
    ("loss", "ours"),
    [
        ("hinge", {"rule": "margin"}),
        ("perceptron", {"rule": "margin", "margin": 0}),
        ("squared_error", {"rule": "delta", "init": "zero"}),
    ],
)
def test_the_manuals_table_of_sgd_parameters(loss, ours):
    X, y = np.random.default_rng(0).normal(size=(60, 4)), np.arange(60) % 3
    shared = {"eta0": 0.01, "max_iter": 3, "penalty": "l2", "tol": None}
    theirs = SGDClassifier(loss, learning_rate="constant", shuffle=False, **shared).fit(X, y)
    model = Perceptron(keep="last", multiclass="ovr", **PAPER, **shared, **ours).fit(X, y)
    np.testing.assert_allclose(model.coef_, theirs.coef_)
