"""The metrics of `eval` against scikit-learn's, on the same predictions."""

import csv
import io

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from command import refusal, run, run_json, write_table


def trained(classes, *options, rows=300, digits=0):
    """Rounded features make many rows alike, and so tie their scores."""
    random = np.random.default_rng(classes)
    for name in ("train.csv", "test.csv"):
        y = random.integers(classes + 1, size=rows) % classes
        x = (random.normal(size=(rows, 2)) + np.c_[y, y % 2]).round(digits)
        write_table(name, x.tolist(), y)
    run("train", "train.csv", "-o", "m.percep", *options)
    return x, y


def predicted(*options):
    text = run("predict", "m.percep", "test.csv", *options).stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}


@pytest.mark.parametrize("classes", [2, 5])
def test_rates_of_every_class(classes):
    _, y = trained(classes)
    guess, result = predicted()["prediction"], run_json("eval", "m.percep", "test.csv")
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(y, guess))
    assert result["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(y, guess))
    assert result["macro_f1"] == pytest.approx(metrics.f1_score(y, guess, average="macro"))
    assert result["confusion"] == metrics.confusion_matrix(y, guess).tolist()
    assert (result["baseline"], result["baseline_class"]) == (np.mean(y == 0), "0")
    expected = metrics.precision_recall_fscore_support(y, guess, zero_division=np.nan)
    for key, values in zip(["precision", "recall", "f1", "rows"], expected, strict=True):
        found = np.array([entry[key] for entry in result["per_class"]], dtype=float)
        assert found == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize("digits", [0, 6])
@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("options", [[], ["--positive", 0], ["--sensitivity", 0.9]])
def test_two_classes(options, positive, digits):
    _, y = trained(2, *options, digits=digits)
    table = predicted("--scores")
    assert (len(set(table["score"])) < 100) == (digits == 0)
    result = run_json("eval", "m.percep", "test.csv", "--positive", positive)
    truth, guess = y == positive, table["prediction"] == positive
    scores = table["score"] * (1 if positive != ("--positive" in options) else -1)
    assert result["positive"] == str(positive)
    assert result["auc"] == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1e-12)
    assert result["sensitivity"] == pytest.approx(metrics.recall_score(truth, guess))
    assert result["specificity"] == pytest.approx(metrics.recall_score(~truth, ~guess))
    assert result["precision"] == pytest.approx(metrics.precision_score(truth, guess))
    assert result["negative_predictive_value"] == pytest.approx(
        metrics.precision_score(~truth, ~guess)
    )


def test_auc_ranks_scores_that_single_precision_cannot_tell_apart():
    trained(2, "--precision", "double")
    random = np.random.default_rng(0)
    y = random.integers(2, size=500)
    x = 3 + 1e-10 * (random.normal(size=(500, 2)) + y[:, None])
    write_table("test.csv", x.tolist(), y)
    expected = metrics.roc_auc_score(y, x @ run_json("show", "m.percep")["weights"][0])
    assert run_json("eval", "m.percep", "test.csv")["auc"] == pytest.approx(expected, abs=1e-4)


def test_auc_of_more_rows_than_are_kept():
    trained(2)
    random = np.random.default_rng(0)
    y = random.integers(2, size=2_300_000, dtype=np.uint8)
    x = random.standard_normal((len(y), 2), dtype=np.float32) + y[:, None]
    np.save("x.npy", x)
    np.save("y.npy", y)
    result = run_json("eval", "m.percep", "x.npy", "--labels", "y.npy")
    expected = metrics.roc_auc_score(y, x @ run_json("show", "m.percep")["weights"][0])
    assert result["auc"] == pytest.approx(expected, abs=1e-5)
    # DeLong's variance, from the share of the other class that each row outranks.
    gap = 2**0.5 * stats.norm.ppf(expected)
    variance = 4 * np.var(stats.norm.cdf(gap + random.normal(size=100_000))) / len(y)
    assert np.ptp(result["intervals"]["auc"]) == pytest.approx(3.92 * variance**0.5, rel=0.15)


@pytest.mark.parametrize("classes", [2, 5])
def test_log_loss(classes):
    _, y = trained(classes, "--calibrate")
    table = predicted("--proba")
    shares = np.transpose([table[f"probability_{k}"] for k in range(classes)])
    expected = metrics.log_loss(y, shares / shares.sum(axis=1, keepdims=True))
    assert run_json("eval", "m.percep", "test.csv")["log_loss"] == pytest.approx(expected, 1e-5)


def test_independent_rows_get_wilsons_interval():
    trained(2)
    result = run_json("eval", "m.percep", "test.csv")
    right = int(np.trace(result["confusion"]))
    expected = stats.binomtest(right, 300).proportion_ci(method="wilson")
    assert result["intervals"]["accuracy"] == pytest.approx(list(expected))


def test_copies_of_a_patient_do_not_narrow_the_intervals():
    x, y = trained(2, digits=3)
    alone = run_json("eval", "m.percep", "test.csv")["intervals"]
    rows = [[*row, f"p{i}"] for i, row in enumerate(x.tolist())]
    write_table("copies.csv", rows * 9, list(y) * 9)
    result = run_json("eval", "m.percep", "copies.csv", "--group", "x3")
    assert result["groups"] == 300
    for metric, interval in result["intervals"].items():
        assert np.ptp(interval) == pytest.approx(np.ptp(alone[metric]), rel=0.15)


def test_rates_without_rows_are_null():
    x, y = trained(2)
    result = run_json("eval", "m.percep", write_table("one.csv", x[y == 0].tolist(), y[y == 0]))
    assert (result["sensitivity"], result["auc"], result["intervals"]["auc"]) == (None, None, None)
    assert result["specificity"] == result["accuracy"]


def test_unknown_labels_count_as_wrong():
    x, y = trained(2)
    guess = predicted()["prediction"]
    y[:30] = 7
    path = write_table("test.csv", x.tolist(), y)
    assert run_json("eval", "m.percep", path)["accuracy"] == pytest.approx(np.mean(y == guess))
    assert "30 rows" in run("eval", "m.percep", path).stderr
    write_table("test.csv", x.tolist(), y + 10)
    assert "no label matches" in refusal("eval", "m.percep", path)
