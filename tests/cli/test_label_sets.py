"""Several labels a row."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score

import percep
from command import predictions, refusal, run, run_json, write

NAMES = ["ache", "cough", "fever", "rash"]


def sets(rows=300, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 5)).round(3)
    odds = 2 * x[:, :4] + x[:, 4:] - 1.5
    return x, (random.random((rows, 4)) < 1 / (1 + np.exp(-odds))).astype(int)


def frame(x, y=None):
    labels = {} if y is None else dict(zip(NAMES, y.T, strict=True))
    return pd.DataFrame(x, columns=list("abcde")).assign(**labels)


def lists(y):
    return [[name for name, has in zip(NAMES, row, strict=True) if has] for row in y]


def arff(x, y, relation, labels_first=False):
    inputs = [f"@attribute {name} numeric\n" for name in "abcde"]
    labels = [f"@attribute {name} {{0,1}}\n" for name in NAMES]
    table = frame(x, y)[[*NAMES, *"abcde"]] if labels_first else frame(x, y)
    head = "".join(labels + inputs if labels_first else inputs + labels)
    return f"@relation {relation}\n{head}@data\n{table.to_csv(header=False, index=False)}"


def in_form(form, x, y):
    """The arguments that read these rows from a file of one form."""
    if form == "columns":
        return [write("a.csv", frame(x, y).to_csv(index=False)), "--label", "ache-rash"]
    if form in (";", ",", "|", "python"):
        cells = [str(own) if form == "python" else form.join(own) for own in lists(y)]
        return [write("a.csv", frame(x).assign(label=cells).to_csv(index=False)), "--multilabel"]
    if form == "jsonl":
        text = frame(x).assign(label=lists(y)).to_json(orient="records", lines=True)
        return [write("a.jsonl", text), "--multilabel"]
    if form == "outside":
        write("y.csv", frame(x, y)[NAMES].to_csv(index=False))
        return [write("a.csv", frame(x).to_csv(index=False)), "--labels", "y.csv"]
    if form == "mulan":
        labels = "".join(f'<label name="{name}"></label>' for name in NAMES)
        write("a.xml", f'<labels xmlns="http://mulan.sourceforge.net/labels">{labels}</labels>')
        return [write("a-train.arff", arff(x, y, "r"))]
    return [write("a.arff", arff(x, y, f"'r: -C {form}'", form > 0))]


@pytest.mark.parametrize(
    "form", ["columns", ";", ",", "|", "python", "jsonl", "outside", "mulan", 4, -4]
)
def test_each_form_gives_the_model_that_python_does(form):
    x, y = sets()
    run("train", *in_form(form, x, y), "-o", "m.percep")
    expected = percep.Perceptron().fit(x, y).predict_proba(x)
    loaded = percep.load("m.percep")
    assert list(loaded.classes_) == NAMES
    np.testing.assert_allclose(loaded.predict_proba(x), expected, atol=1e-5)


@pytest.mark.parametrize("count", [2, 4])
def test_each_label_is_a_logistic_regression(count):
    x, y = sets()
    model = percep.Perceptron(penalty="l2", alpha=0, precision="double").fit(x, y[:, :count])
    expected = [LogisticRegression(C=1e9, tol=1e-9).fit(x, own) for own in y.T[:count]]
    np.testing.assert_allclose(model.coef_, [own.coef_[0] for own in expected], atol=1e-3)
    chances = np.column_stack([own.predict_proba(x)[:, 1] for own in expected])
    np.testing.assert_allclose(model.predict_proba(x), chances, atol=1e-3)
    scores = model.decision_function(x)
    np.testing.assert_allclose(scores, x @ model.coef_.T + model.intercept_, atol=1e-9)
    np.testing.assert_array_equal(model.predict(x), scores >= 0)


def test_metrics_agree_with_scikit_learn():
    run("train", *in_form("columns", *sets()), "-o", "m.percep")
    x, y = sets(seed=1)
    path = in_form("columns", x, y)[0]
    found = run_json("eval", "m.percep", path, "--report", "page.html")
    table = pd.read_csv(io.StringIO(run("predict", "m.percep", path, "--proba").stdout))
    guess = table["prediction"].str.get_dummies(";")[NAMES].to_numpy()
    first = table.filter(like="probability_").to_numpy().argmax(1)
    assert found["micro_f1"] == pytest.approx(f1_score(y, guess, average="micro"))
    assert found["macro_f1"] == pytest.approx(f1_score(y, guess, average="macro"))
    assert found["accuracy"] == pytest.approx(accuracy_score(y, guess))
    assert found["precision_at_1"] == pytest.approx(y[np.arange(len(y)), first].mean())
    assert [row["f1"] for row in found["per_class"]] == pytest.approx(
        f1_score(y, guess, average=None)
    )
    as_json = json.loads(run("predict", "m.percep", path, "--json").stdout)["predictions"]
    assert [row["prediction"] for row in as_json] == lists(guess)
    assert percep.evaluate(percep.load("m.percep"), frame(x), y)["micro_f1"] == found["micro_f1"]
    assert "micro F1" in Path("page.html").read_text()
    random = np.random.default_rng(0)
    draws = [
        f1_score(y[i], guess[i], average="micro") for i in random.integers(300, size=(200, 300))
    ]
    assert found["intervals"]["micro_f1"] == pytest.approx(
        np.quantile(draws, [0.025, 0.975]), abs=0.015
    )


def test_the_threshold_beats_even_odds_on_rare_labels():
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 10))
    y = random.random((4000, 10)) < 1 / (1 + np.exp(3 - x))
    model = percep.Perceptron().fit(x[:2000], scipy.sparse.csr_matrix(y[:2000]))
    even = f1_score(y[2000:], model.predict_proba(x[2000:]) > 0.5, average="micro")
    assert f1_score(y[2000:], model.predict(x[2000:]).toarray(), average="micro") > even + 0.1


def test_cross_validation_does_not_flatter_noise():
    x, y = np.random.default_rng(0).normal(size=(150, 100)), sets(150)[1]
    found = percep.cross_validate(percep.Perceptron(), x, y)
    assert found["precision_at_1"] < y.mean(0).max() + 0.1
    assert run_json("cv", *in_form(";", *sets()))["micro_f1"] > 0.65


def test_svmlight_and_marked_lines_need_no_option():
    write("a.svm", "1,3 1:1 3:1\n2 2:1\n 4:1\n1 1:1\n3 3:1\n" * 20)
    run("train", "a.svm", "-o", "m.percep")
    assert predictions("m.percep", "a.svm")[:5] == ["1;3", "2", "", "1", "3"]
    lines = "__label__a __label__b red ball\n__label__a red cube\nblue ball __label__b\n"
    run("train", write("a.txt", lines * 20), "-o", "m.percep")
    assert predictions("m.percep", "-", stdin="red ball\nred cube\n") == ["a;b", "a"]
    assert run_json("eval", "m.percep", "a.txt")["micro_f1"] == 1


def test_several_labels_are_never_read_as_one_in_silence():
    x, y = sets()
    for form in ";", ",", "python":
        assert "--multilabel" in refusal("train", in_form(form, x, y)[0])
    assert len(run_json("train", in_form(";", x, y)[0], "--spelling", "exact")["classes"]) > 4
    assert "--label 6-9" in run("train", write("b.arff", arff(x, y, "r"))).stderr
    late = write("late.svm", "1 1:1\n2 2:1\n" * 100_000 + "1,2 1:1 2:1\n")
    assert "line 200001: the line has several labels" in refusal("train", late)
    run("train", write("one.svm", "1 1:1\n2 2:1\n"), "-o", "m.percep")
    assert "predicts one a row" in refusal("eval", "m.percep", write("two.svm", "1,2 1:1\n"))


def test_classes_that_hold_a_comma_are_not_lists():
    classes = ["Smith, J", "Smith, A", "Jones, A", "Jones, J"]
    table = frame(sets()[0]).assign(label=classes * 75)
    assert len(run_json("train", write("a.csv", table.to_csv(index=False)))["classes"]) == 4


def test_training_goes_on_with_a_new_label():
    x, y = sets(600)
    run("train", *in_form(";", x, y * [1, 1, 0, 0]), "-o", "m.percep")
    run("train", *in_form(";", x, y), "--resume", "m.percep", "-o", "more.percep")
    assert run_json("eval", "more.percep", "a.csv")["macro_f1"] > 0.65
    model = percep.Perceptron()
    for first in range(0, 600, 100):
        model.partial_fit(x[first : first + 100], y[first : first + 100])
    assert f1_score(y, model.predict(x), average="micro") > 0.65


def test_unsuitable_options_are_refused():
    arguments = in_form("columns", *sets())
    for options in ["--hidden", "4"], ["--rule", "classic"], ["--sensitivity", "0.9"]:
        assert "several labels a row" in refusal("train", *arguments, *options, status=2)
    assert "needs 0 or 1" in refusal("train", "a.csv", "--label", "e-rash")
    with pytest.raises(ValueError, match="MultiLabelBinarizer"):
        percep.Perceptron().fit([[0], [1]], [["a"], ["a", "b"]])


@pytest.mark.slow
def test_it_beats_tuned_logistic_regression_on_four_public_sets(data):
    scores = []
    for name in "emotions", "yeast", "bibtex", "goemotions":
        train, test = (
            next((data / "multilabel" / name).glob(f"*{part}.*")) for part in ("train", "test")
        )
        options = ["--label", 2, "--multilabel"] if name == "goemotions" else []
        run("train", train, *options, "-o", "m.percep")
        scores.append(100 * run_json("eval", "m.percep", test)["micro_f1"])
    assert np.mean(scores) > np.mean([64.3, 64.5, 48.7, 55.8]) + 0.5
