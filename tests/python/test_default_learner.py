"""The default learner on the kinds of data where a careless one goes wrong without a word."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.linear_model import Perceptron as PlainPerceptron
from sklearn.metrics import log_loss, recall_score, roc_auc_score

import generated
import percep
from percep import Perceptron


def logistic_rows(rows, columns=8, bias=0.0, strength=1.0, seed=0):
    rng = np.random.default_rng(seed)
    plane = np.random.default_rng(99).normal(size=columns) * strength
    X = rng.normal(size=(rows, columns))
    return X, (rng.random(rows) < expit(X @ plane + bias)).astype(int)


def plane_rows(rows, seed, plane=(1, -2, 0.5, 3, -1)):
    X = np.random.default_rng(seed).normal(size=(rows, len(plane)))
    return X, (X @ plane > 0).astype(int)


@pytest.mark.parametrize("classes", [2, 4])
def test_a_small_table_gets_the_optimum(classes):
    frame = generated.table(400, classes=classes).drop(columns="site")
    X, y = frame.drop(columns="label"), frame["label"]
    X = (X - X.mean()) / X.std(ddof=0)
    ours, peer = Perceptron().fit(X, y), LogisticRegression(tol=1e-10, max_iter=5000).fit(X, y)
    assert ours.stop_ == "optimum"
    np.testing.assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=2e-3)


def test_a_rare_outcome_is_ranked_as_logistic_regression_ranks_it():
    (X, y), (new_X, new_y) = (logistic_rows(6000, bias=-4, strength=0.3, seed=s) for s in (0, 1))
    ours, peer = (
        roc_auc_score(new_y, model.fit(X, y).decision_function(new_X))
        for model in (Perceptron(), LogisticRegression())
    )
    assert ours == pytest.approx(peer, abs=0.005)


@pytest.mark.parametrize("parameters", [{}, {"rule": "margin", "calibrate": True}])
def test_a_rare_harmless_flag_leaves_the_risk_alone(parameters):
    X, y = logistic_rows(3000, columns=3)
    flag = np.arange(3000) % 200 == 0
    model = Perceptron(**parameters).fit(np.column_stack([X, flag]), y)
    without, flagged = model.predict_proba([[0, 0, 0, 0], [0, 0, 0, 1]])[:, 1]
    assert abs(flagged - without) < 0.3


@pytest.mark.parametrize("rule", ["logistic", "margin"])
def test_a_wild_cell_is_named_and_leaves_the_other_rows_model(rule):
    X, y = logistic_rows(300)
    X[17, 2] = 9999
    with pytest.warns(UserWarning, match=r"row 18 .* 9999 in column '2'"):
        model = Perceptron(rule=rule).fit(X, y)
    others = Perceptron(rule=rule).fit(np.delete(X, 17, 0), np.delete(y, 17))
    np.testing.assert_allclose(model.coef_, others.coef_, atol=0.15 if rule == "margin" else 0.01)


def test_a_long_tail_is_not_wild(recwarn):
    X, y = logistic_rows(2000)
    Perceptron().fit(np.exp(X), y)
    assert not recwarn


@pytest.mark.parametrize("rule", ["logistic", "margin"])
def test_being_missing_has_a_weight(rule):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 3)), np.arange(600) % 2
    X[(y == 1) & (rng.random(600) < 0.8), 0] = np.nan
    assert Perceptron(rule=rule).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.85


@pytest.mark.parametrize("rule", ["logistic", "margin", "pa"])
@pytest.mark.parametrize("weight", [1 / 2000, 999.5])
def test_the_scale_of_weights_does_not_matter(rule, weight):
    X, y = logistic_rows(2000, bias=1)
    plain = Perceptron(rule=rule).fit(X, y)
    weighted = Perceptron(rule=rule).fit(X, y, sample_weight=np.full(2000, weight))
    assert np.mean(plain.predict(X) == weighted.predict(X)) > 0.98


def test_l1_gives_exact_zeros():
    X, y = logistic_rows(500, columns=4)
    X = np.column_stack([X, np.random.default_rng(5).normal(size=(500, 30))])
    model = Perceptron(penalty="l1", alpha=0.04).fit(X, y)
    assert np.sum(model.coef_[0, 4:] == 0) >= 27
    assert model.score(X, y) > 0.6


@pytest.mark.parametrize("rule", ["logistic", "margin"])
def test_later_categories_and_words_are_learned(rule):
    def frame(names):
        return pd.DataFrame({"x": np.arange(40) % 7, "kind": pd.Categorical(names * 20)})

    y = np.arange(40) % 2
    by_kind = Perceptron(rule=rule).partial_fit(frame(["a", "b"]), y)
    by_word = Perceptron(rule=rule).partial_fit(["red box", "big dog"] * 20, y)
    for _ in range(3):
        by_kind.partial_fit(frame(["c", "d"]), y)
        by_word.partial_fit(["quartz", "fjumpy"] * 20, y)
    assert by_kind.score(frame(["c", "d"]), y) == by_kind.score(frame(["a", "b"]), y) == 1
    assert by_word.predict(["quartz", "fjumpy", "red box", "big dog"]).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("rule", ["logistic", "margin"])
def test_a_row_at_a_time_learns_as_much_as_one_pass(rule):
    (X, y), (new_X, new_y) = plane_rows(1500, 0), plane_rows(3000, 1)
    scale, shift = [1, 100, 0.01, 10, 1000], [0, 500, 0, -50, 1e4]
    X, new_X = X * scale + shift, new_X * scale + shift
    model = Perceptron(rule=rule)
    for row, label in zip(X, y, strict=True):
        model.partial_fit([row], [label], classes=[0, 1])
    whole = Perceptron(rule=rule, max_iter=1).fit(X, y)
    assert model.score(new_X, new_y) > whole.score(new_X, new_y) - 0.02


@pytest.mark.parametrize("before", [15_000, 150_000])
def test_a_boundary_that_moves_is_followed(before):
    moved = (-2, 1, 3, -1, 0.5)
    pieces = [plane_rows(500, seed) for seed in range(before // 500)]
    pieces += [plane_rows(500, 1000 + seed, moved) for seed in range(30)]
    ours, peer = Perceptron(), PlainPerceptron()
    for X, y in pieces:
        ours.partial_fit(X, y)
        peer.partial_fit(X, y, classes=[0, 1])
    X, y = plane_rows(5000, 9999, moved)
    assert ours.score(X, y) > peer.score(X, y) - 0.03


def test_a_steady_stream_is_learned_as_well_as_by_fit():
    (X, y), (new_X, new_y) = logistic_rows(20_000), logistic_rows(20_000, seed=1)
    model = Perceptron()
    for first in range(0, 20_000, 100):
        model.partial_fit(X[first : first + 100], y[first : first + 100])
    peer = SGDClassifier("log_loss", average=True, random_state=0).fit(X, y)
    assert log_loss(new_y, model.predict_proba(new_X)) < 1.01 * log_loss(
        new_y, peer.predict_proba(new_X)
    )


def test_a_warm_start_sets_no_threshold_on_rows_that_it_has_seen():
    (X, y), (new_X, new_y) = (logistic_rows(n, 150, strength=0.2, seed=n) for n in (400, 20_000))
    model = Perceptron(sensitivity=0.95, warm_start=True).fit(X[:-1], y[:-1]).fit(X, y)
    assert recall_score(new_y, model.predict(new_X)) > 0.9


def test_a_threshold_survives_loading_cloning_and_partial_fit():
    X, y = logistic_rows(3000)
    Perceptron(specificity=0.97).fit(X, y).save("model")
    loaded = percep.load("model")
    for model in clone(loaded).fit(X, y), loaded.partial_fit(*logistic_rows(20, seed=1)):
        assert recall_score(y, model.predict(X), pos_label=0) == pytest.approx(0.97, abs=0.015)


def test_importances_are_free_of_units():
    X, y = logistic_rows(2000, columns=3, strength=2)
    noise = np.random.default_rng(3).normal(size=(2000, 3))
    X = np.column_stack([X * 1000, noise / 1000])
    expected = np.abs(LogisticRegression().fit(X / X.std(0), y).coef_[0])
    importances = Perceptron().fit(X, y).feature_importances_
    np.testing.assert_allclose(importances, expected / expected.sum(), atol=0.005)
    chosen = RFE(Perceptron(), n_features_to_select=2, importance_getter="feature_importances_")
    assert not chosen.fit(X, y).support_[3:].any()


def test_names_go_with_the_weights():
    frame = generated.table(200, columns=2)[["x0", "site", "x1", "label"]]
    model = Perceptron().fit(frame.drop(columns="label"), frame["label"])
    names = model.get_feature_names_out()
    assert names.tolist() == ["x0", "site=east", "site=north", "site=south", "site=west", "x1"]
    encoded = pd.get_dummies(frame, columns=["site"], prefix_sep="=")[names].astype(float)
    np.testing.assert_allclose(
        encoded @ model.coef_[0] + model.intercept_, model.decision_function(frame), atol=1e-4
    )
    assert len(model.feature_importances_) == 3


@pytest.mark.parametrize("rule", ["logistic", "margin"])
def test_weights_can_be_assigned_and_edited(rule):
    X, y = logistic_rows(200, columns=3)
    X = X * 10 + 5
    model = Perceptron(rule=rule).fit(X, y)
    model.coef_, model.intercept_ = [[1, 2, 3]], [-4]
    np.testing.assert_allclose(model.decision_function(X), X @ [1, 2, 3] - 4, atol=1e-3)
    model.coef_[0, 1] = 0
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(copy.decision_function(X), X @ [1, 0, 3] - 4, atol=1e-3)
    np.testing.assert_allclose(model.partial_fit(X[:1], y[:1]).coef_, [[1, 0, 3]], atol=0.3)
    model.coef_ = [[1, 2]]
    with pytest.raises(ValueError, match=r"coef_ needs the shape \(1, 3\)"):
        model.predict(X)


def test_weights_alone_make_a_model():
    model = Perceptron()
    model.classes_, model.coef_, model.intercept_ = np.array(["no", "yes"]), [[2, -1]], [0.5]
    assert model.predict([[1, 1], [0, 1]]).tolist() == ["yes", "no"]
    np.testing.assert_allclose(model.predict_proba([[1, 1]])[0, 1], expit(1.5), rtol=1e-6)
