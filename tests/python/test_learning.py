"""What the parameters mean, against scikit-learn's classes and worked examples."""

import inspect
import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model
from sklearn.datasets import load_digits, load_iris
from sklearn.neural_network import MLPClassifier

import percep
from percep import MultilayerPerceptron, Perceptron

GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
AS_SCIKIT_LEARN = {"margin": 0, "eta0": 1, "keep": "last", "scale": "none", "multiclass": "ovr"}
X, y = load_iris(return_X_y=True)


def small_integers(classes):
    random = np.random.default_rng(classes)
    return random.integers(-4, 5, (120, 7)).astype(float), random.integers(0, classes, 120)


def both(rows, labels, parameters, **fitting):
    parameters = {"max_iter": 10, "tol": None, "shuffle": False} | parameters
    ours = Perceptron(**AS_SCIKIT_LEARN | parameters).fit(rows, labels, **fitting)
    return ours, linear_model.Perceptron(**parameters).fit(rows, labels, **fitting)


def test_it_takes_every_argument_of_scikit_learns():
    assert set(linear_model.Perceptron().get_params()) <= set(Perceptron().get_params())
    theirs = list(inspect.signature(linear_model.Perceptron.fit).parameters)
    assert list(inspect.signature(Perceptron.fit).parameters) == theirs


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("parameters", [{}, {"fit_intercept": False}, {"eta0": 0.25}], ids=str)
@pytest.mark.parametrize("weighted", [False, True])
def test_weights_equal_scikit_learns(classes, parameters, weighted):
    weights = np.arange(120) % 3 + 1.0 if weighted else None
    ours, theirs = both(*small_integers(classes), parameters, sample_weight=weights)
    assert np.array_equal(ours.coef_, theirs.coef_)
    assert np.array_equal(ours.intercept_, theirs.intercept_)
    assert ours.n_iter_ == theirs.n_iter_


@pytest.mark.parametrize("classes", [2, 3])
def test_starting_weights_equal_scikit_learns(classes):
    scores = 1 if classes == 2 else classes
    start = {
        "coef_init": np.arange(7.0 * scores).reshape(scores, 7),
        "intercept_init": -np.ones(scores),
    }
    ours, theirs = both(*small_integers(classes), {"max_iter": 1}, **start)
    assert np.array_equal(ours.coef_, theirs.coef_)
    assert np.array_equal(ours.intercept_, theirs.intercept_)


@pytest.mark.parametrize(
    "parameters",
    [
        {"penalty": "l2", "alpha": 0.01},
        {"penalty": "l1", "alpha": 0.01},
        {"penalty": "elasticnet", "alpha": 0.01, "l1_ratio": 0.3},
        {"class_weight": {0: 3}},
        {"class_weight": "balanced"},
    ],
    ids=str,
)
def test_penalties_and_class_weights_mean_the_same(parameters):
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(100, 5)), random.random(100) < 0.3
    parameters = {"max_iter": 3, "tol": None, "shuffle": False} | parameters
    ours = Perceptron(**AS_SCIKIT_LEARN, **parameters, precision="double").fit(rows, labels)
    theirs = linear_model.Perceptron(**parameters).fit(rows, labels)
    assert np.allclose(ours.coef_, theirs.coef_, atol=1e-5)


def test_the_classic_rule_follows_the_worked_example():
    model = Perceptron(rule="classic", eta0=1, init="zero", trace=True).fit(GATE, [0, 0, 0, 1])
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[2, 1]], [-3])
    assert [epoch["updates"] for epoch in model.history_] == [2, 3, 3, 2, 1, 0]
    assert (model.n_iter_, model.stop_) == (6, "converged")


def test_it_says_why_it_stopped():
    rows, labels = small_integers(2)
    assert Perceptron().fit(rows, labels).stop_ == "optimum"
    assert Perceptron(rule="margin").fit(rows, labels).stop_ == "max_epochs"
    assert Perceptron(rule="margin", tol=0.1).fit(rows, labels).stop_ == "tolerance"
    assert Perceptron(rule="margin", early_stopping=True).fit(rows, labels).stop_ == "validation"


def test_weights_are_in_the_units_of_x():
    model = Perceptron().fit(X * 100 + 7, y)
    expected = (X * 100 + 7) @ model.coef_.T + model.intercept_
    assert np.allclose(model.decision_function(X * 100 + 7), expected, atol=1e-4)


@pytest.mark.parametrize("kind", [Perceptron, MultilayerPerceptron])
def test_partial_fits_add_up_to_one_fit_even_through_pickles(kind):
    whole = kind(max_iter=6, alpha=0.01).fit(X, y)
    model = kind(alpha=0.01)
    for _ in range(6):
        model = pickle.loads(pickle.dumps(model.partial_fit(X, y)))
    assert np.array_equal(model.decision_function(X), whole.decision_function(X))


def test_a_warm_start_goes_on():
    model = Perceptron(max_iter=3, warm_start=True).fit(X, y).fit(X, y)
    assert model.n_iter_ == 3
    assert np.array_equal(model.coef_, Perceptron(max_iter=6).fit(X, y).coef_)
    with pytest.raises(ValueError, match="keep cannot change"):
        model.set_params(keep="last").fit(X, y)


def test_batches_equal_scikit_learns_partial_fit():
    rows, labels = small_integers(3)
    ours = Perceptron(**AS_SCIKIT_LEARN, shuffle=False)
    theirs = linear_model.Perceptron(shuffle=False)
    for batch in np.split(np.arange(120), [1, 2, 50]):
        for model in ours, theirs:
            model.partial_fit(rows[batch], labels[batch], classes=[0, 1, 2])
    assert np.array_equal(ours.coef_, theirs.coef_)


@pytest.mark.parametrize("kind", [Perceptron, MultilayerPerceptron])
def test_a_class_may_first_appear_in_a_later_batch(kind):
    names = np.array(["m", "z", "a"])[y]
    model = kind().partial_fit(X[:100], names[:100])
    for _ in range(60):
        model.partial_fit(X, names)
    assert model.classes_.tolist() == ["a", "m", "z"]
    assert model.score(X, names) > 0.9


def test_sparse_features_may_first_appear_in_a_later_batch():
    rows, labels = sparse.eye(3000, format="csr"), np.arange(3000) % 2
    model = Perceptron(keep="last", fit_intercept=False).partial_fit(rows[:10], labels[:10])
    assert model.partial_fit(rows, labels).score(rows, labels) == 1


def test_a_failed_fit_leaves_the_model_as_it_was():
    model = Perceptron().fit(X, y)
    before = model.predict(X)
    with pytest.raises(ValueError, match="infinity"):
        model.fit([[np.inf], [1]], ["a", "b"])
    assert np.array_equal(model.predict(X), before)


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"eta0": -1}, "eta0"),
        ({"max_iter": 2.5}, "max_iter takes a whole number"),
        ({"keep": "--all"}, "keep takes average.last.best.voted, not '--all'"),
        ({"keep": "it's --rate"}, "not 'it's --rate'"),
        ({"rule": "classic", "margin": 1}, "^margin does not apply to rule classic"),
        ({"penalty": "l3"}, "penalty takes"),
        ({"shuffle": "no"}, "shuffle takes True or False"),
        ({"class_weight": {7: 2}}, "class_weight names"),
        ({"class_weight": {0: -1}}, "class_weight takes"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": -1}, "random_state"),
    ],
    ids=str,
)
def test_a_wrong_parameter_is_named(parameters, words):
    with pytest.raises(ValueError, match=words):
        Perceptron(**parameters).fit(X, y)


def test_a_model_that_predicts_one_class_draws_a_warning():
    with pytest.warns(UserWarning, match="for every training row"):
        Perceptron().fit(np.ones((9, 1)), [0] * 8 + [1])


def test_only_verbose_prints(capsys):
    Perceptron().fit(X, y)
    assert capsys.readouterr() == ("", "")
    Perceptron(verbose=1).fit(X, y)
    assert "150" in capsys.readouterr().out


def test_hidden_layers_learn_digits():
    rows, labels = load_digits(return_X_y=True)
    model = MultilayerPerceptron((64,)).fit(rows[::2], labels[::2])
    assert model.score(rows[1::2], labels[1::2]) > 0.94


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("labels", [y, y == 1], ids=["three", "two"])
def test_a_step_with_hidden_layers_equals_scikit_learns(labels):
    parameters = {
        "solver": "sgd",
        "momentum": 0,
        "alpha": 2,
        "learning_rate_init": 0.05,
        "batch_size": 150,
    }
    ours = MultilayerPerceptron((5, 4), "tanh", **parameters, scale="none", precision="double")
    theirs = MLPClassifier((5, 4), "tanh", **parameters)
    for model in ours, theirs:
        model.partial_fit(X, labels, classes=np.unique(labels))
    theirs.coefs_, theirs.intercepts_ = ours.coefs_, ours.intercepts_
    for model in ours, theirs:
        model.partial_fit(X, labels)
    assert np.allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


def test_separable_gives_a_hyperplane():
    verdict = percep.separable(X, y, positive=0)
    assert verdict
    assert verdict.positive == 0
    scores = X @ verdict.weights + verdict.bias
    assert np.array_equal(scores > 0, y == 0)
    assert verdict.margin == pytest.approx(abs(scores).min() / np.linalg.norm(verdict.weights))


def test_not_separable_gives_a_witness():
    rows, labels = X[50:], y[50:]
    verdict = percep.separable(rows, labels)
    assert not verdict
    means = [np.average(rows, axis=0, weights=verdict.witness * (labels == k)) for k in (1, 2)]
    assert np.allclose(*means)


def test_separable_through_the_origin():
    assert percep.separable([[1], [2]], ["a", "b"])
    assert not percep.separable([[1], [2]], ["a", "b"], fit_intercept=False)
