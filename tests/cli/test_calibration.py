"""Probabilities and thresholds, judged on new rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from command import EXAMPLES, refusal, run, run_json, write_table


def draw(name, random, rows, shares, features=4, distance=1.5):
    """Gaussian classes. Returns the labels and their true probabilities."""
    means = distance * np.eye(len(shares), features, -1)
    y = random.choice(len(shares), size=rows, p=shares)
    x = random.normal(size=(rows, features)) + means[y]
    write_table(name, x.round(4).tolist(), y)
    return y, softmax(x @ means.T - (means**2).sum(axis=1) / 2 + np.log(shares), axis=1)


def probabilities(*options):
    run("train", "train.csv", "-o", "m.percep", "--calibrate", *options)
    run("predict", "m.percep", "test.csv", "--proba", "-o", "out.csv")
    table = pd.read_csv("out.csv")
    return table["prediction"].to_numpy(), table.filter(like="probability_").to_numpy()


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.93, 0.07), (0.8, 0.15, 0.05)])
@pytest.mark.parametrize("options", [[], ["--class-weight", "balanced"], ["--rule", "pa"]])
def test_probabilities_are_near_the_true_ones(shares, options):
    random = np.random.default_rng(0)
    draw("train.csv", random, 3000, shares)
    y, truth = draw("test.csv", random, 3000, shares)
    guesses, found = probabilities(*options)
    assert found.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (found.argmax(axis=1) == guesses).all()
    found /= found.sum(axis=1, keepdims=True)
    assert log_loss(y, found) < 1.04 * log_loss(y, truth)


@pytest.mark.parametrize("shares", [(0.8, 0.2), (0.7, 0.2, 0.1)])
@pytest.mark.parametrize("epochs", [5, 10])
def test_resuming_does_not_calibrate_twice(shares, epochs):
    random = np.random.default_rng(5)
    for name in ("train.csv", "test.csv"):
        draw(name, random, 300, shares)
    whole = probabilities("--epochs", epochs)[1]
    run("train", "train.csv", "-o", "start.percep", "--calibrate", "--epochs", 5)
    rerun = ["--resume", "start.percep", "--checkpoint", "state.percep", "--epochs", epochs]
    assert probabilities(*rerun)[1] == pytest.approx(whole)


def test_a_model_that_memorised_noise_is_not_confident():
    random, confidence = np.random.default_rng(1), []
    for _ in range(6):
        for name in ("train.csv", "test.csv"):
            draw(name, random, 200, (0.5, 0.5), features=300, distance=0)
        confidence.append(probabilities()[1].max(axis=1).mean())
    assert np.mean(confidence) < 0.6


def test_a_threshold_moves_predictions_and_not_probabilities():
    random = np.random.default_rng(2)
    for name in ("train.csv", "test.csv"):
        draw(name, random, 500, (0.7, 0.3))
    plain, eager = probabilities(), probabilities("--sensitivity", 0.95)
    assert eager[1] == pytest.approx(plain[1], abs=1e-5)
    assert eager[0].sum() > 1.5 * plain[0].sum()


@pytest.mark.parametrize("features", [4, 60])
@pytest.mark.parametrize("goal", ["sensitivity", "specificity"])
def test_a_threshold_meets_its_goal_on_average(goal, features):
    random, reached = np.random.default_rng(3), []
    for _ in range(30):
        draw("train.csv", random, 200, (0.6, 0.4), features)
        run("train", "train.csv", "-o", "m.percep", f"--{goal}", 0.9)
        model = run_json("show", "m.percep")
        weights, bias = model["weights"][0], model["bias"][0]
        lead = 1.5 * weights[0] + bias if goal == "sensitivity" else -bias
        reached.append(norm.cdf(lead / np.linalg.norm(weights)))
    assert np.mean(reached) == pytest.approx(0.91, abs=0.025)


def test_a_goal_that_too_few_rows_cannot_show_draws_a_warning():
    draw("train.csv", np.random.default_rng(4), 60, (0.7, 0.3))
    assert "too few" in run("train", "train.csv", "--sensitivity", 0.99).stderr
    assert "warning" not in run("train", "train.csv", "--sensitivity", 0.8).stderr


def test_what_cannot_apply_is_refused():
    iris = EXAMPLES / "iris.csv"
    assert "two classes" in refusal("train", iris, "--sensitivity", 0.9, status=2)
    run("train", iris, "--rule", "margin", "-o", "m.percep")
    assert "--calibrate" in refusal("predict", "m.percep", iris, "--proba", status=2)


def test_adult_is_within_three_percent_of_logistic_regression(data):
    paths = [data / f"classics/adult-{part}.csv" for part in ("train", "test")]
    train, test = (pd.read_csv(path, header=None, comment="|") for path in paths)
    table = pd.concat([train, test])
    y = table.pop(14).str.contains(">")
    x = pd.get_dummies(table).to_numpy(dtype=float)
    x = StandardScaler().fit(x[: len(train)]).transform(x)
    peer = LogisticRegression(max_iter=1000).fit(x[: len(train)], y[: len(train)])
    expected = log_loss(y[len(train) :], peer.predict_proba(x[len(train) :]))
    run("train", paths[0], "-o", "m.percep", "--calibrate")
    found = run_json("eval", "m.percep", paths[1])["log_loss"]
    assert found < 1.03 * expected
