"""Curves, kernels and the automatic blend."""

import io
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from safetensors.numpy import load_file
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, pairwise

import percep
from command import EXAMPLES, predictions, refusal, run, run_json, write_table
from exported import compare_with_library, mixed_table, read_csv, save_csv

LEARNERS = ["--curves", "--kernel laplace", "--kernel rbf", "--kernel poly", "--auto"]


def bent_table(name, classes=2, rows=600, seed=0):
    """The mixed table, with labels that need a bend in one column and a product of two."""
    table = read_csv(mixed_table(name, 2, rows, seed))
    for row in table[1:]:
        dose, age, balance = float(row[0] or 0.002), float(row[2] or 50), float(row[4] or 0)
        inside = abs(age - 50) < 10 + 6 * np.sign((dose - 0.002) * balance)
        row[-1] = f"c{inside * (1 + (classes > 2 and row[3] == 'daily'))}"
    return save_csv(name, table)


def scores(model, path):
    return pd.read_csv(io.StringIO(run("predict", model, path, "--scores").stdout))["score"]


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_learns_what_a_line_cannot(learner):
    train, test = bent_table("a.csv"), bent_table("b.csv", seed=1)
    run("train", train, "-o", "line")
    errors = run_json("train", train, *learner.split(), "-o", "model")["train_errors"]
    assert run_json("eval", "line", test)["auc"] < 0.6
    assert run_json("eval", "model", test)["auc"] > 0.84
    assert run_json("eval", "model", train)["accuracy"] == pytest.approx(1 - errors / 600)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("learner", [*LEARNERS, "--curves --hidden 8"])
def test_exported_c_gives_the_librarys_scores(learner, classes):
    found = run_json("train", bent_table("a.csv", classes), *learner.split(), "-o", "model")
    test = bent_table("b.csv", classes, 200, seed=1)
    compare_with_library("model", "c", test)
    if "landmarks" in found:
        assert "--to c" in refusal("export", "model", "--to", "c-int", "-o", "m.h", status=2)
    else:
        compare_with_library("model", "c-int", test)


@pytest.mark.parametrize("learner", LEARNERS[:2] + LEARNERS[-1:])
def test_threads_and_streaming_leave_no_mark(learner):
    path = bent_table("a.csv", rows=1500)
    for number, options in enumerate([["--threads", 1], ["--threads", 3], ["--stream"]]):
        run("train", path, *learner.split(), *options, "-o", number)
    assert Path("0").read_bytes() == Path("1").read_bytes()
    np.testing.assert_allclose(scores(2, path), scores(0, path), atol=1e-3)


def test_curves_are_a_sum_that_can_be_read():
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, size=(5000, 2)).round(3)
    y = random.random(5000) < 1 / (1 + np.exp(2 - 2 * np.abs(x[:, 0])))
    path = write_table("t.csv", x.tolist(), y * 1)
    run("train", path, "--curves", "-o", "model", "--report", "page.html")
    assert np.abs(scores("model", path) - (2 * np.abs(x[:, 0]) - 2)).mean() < 0.2
    page = Path("page.html").read_text(encoding="utf-8")
    assert page.index("Curve of x1") < page.index("Curve of x2")
    reasons = pd.read_csv(io.StringIO(run("predict", "model", path, "--explain", 2).stdout))
    assert np.ptp(scores("model", path) - reasons["amount_1"] - reasons["amount_2"]) < 1e-4


def test_curves_in_onnx():
    x, y = make_moons(300, noise=0.2, random_state=0)
    x[::9, 0] = np.nan
    model = percep.Perceptron(curves=True).fit(x, y)
    session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString())
    found = session.run(["probabilities"], {"X": x.astype(np.float32)})[0]
    np.testing.assert_allclose(found, model.predict_proba(x), atol=1e-5)
    with pytest.raises(ValueError, match="export_c"):
        percep.KernelPerceptron().fit(x, y).to_onnx()


KERNELS = {
    "rbf": pairwise.rbf_kernel,
    "laplace": pairwise.laplacian_kernel,
    "poly": pairwise.polynomial_kernel,
}


@pytest.mark.parametrize("kernel", KERNELS)
def test_with_every_row_a_landmark_it_is_kernel_logistic_regression(kernel):
    x, y = make_moons(200, noise=0.3, random_state=0)
    values, vectors = np.linalg.eigh(KERNELS[kernel](x, gamma=0.7))
    features = vectors * np.sqrt(values.clip(0))
    expected = (
        LogisticRegression(C=2, tol=1e-8, max_iter=5000).fit(features, y).predict_proba(features)
    )
    model = percep.KernelPerceptron(kernel, 0.7, alpha=1 / 400, scale="none").fit(x, y)
    np.testing.assert_allclose(model.predict_proba(x), expected, atol=0.03)


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_dual_perceptron_is_the_textbooks(kernel):
    x, y = make_moons(60, noise=0.3, random_state=1)
    gram, alphas = KERNELS[kernel](x, gamma=1.5), np.zeros(60)
    for i in list(range(60)) * 7:
        if (gram[i] @ alphas + alphas.sum() >= 0) != y[i]:
            alphas[i] += 2 * y[i] - 1
    model = percep.KernelPerceptron(kernel, 1.5, rule="classic", max_iter=7).fit(x, y)
    np.testing.assert_allclose(model.decision_function(x), gram @ alphas + alphas.sum(), atol=1e-9)


def test_the_dual_perceptron_learns_xor_and_has_a_limit():
    options = ["--kernel", "poly", "--degree", 2, "--rule", "classic"]
    assert run_json("train", EXAMPLES / "xor.csv", *options, "-o", "model")["stop"] == "converged"
    assert predictions("model", EXAMPLES / "xor.csv") == [
        row[-1] for row in read_csv(EXAMPLES / "xor.csv")[1:]
    ]
    assert "4 training rows" in run("show", "model").stdout
    assert "up to 4000 rows" in refusal("train", bent_table("t.csv", rows=4001), *options, status=2)


def test_auto_gives_linear_data_a_plain_line():
    kinds = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        x = random.normal(size=(1000, 6))
        y = random.random(1000) < 1 / (1 + np.exp(-x[:, 0] + x[:, 1]))
        kinds.append(
            [
                trial["name"]
                for trial in percep.AutoPerceptron().fit(x, y).trials_
                if trial["weight"]
            ]
        )
    assert kinds.count(["linear"]) >= 4


def test_auto_holds_no_training_row():
    x, y = make_moons(400, noise=0.25, random_state=0)
    x = np.column_stack([x, x[:, 0] * x[:, 1]])
    soft = (x - x.mean(axis=0)) / x.std(axis=0)
    soft /= np.sqrt(1 + soft**2 / 9)
    path, gaps = write_table("t.csv", x.tolist(), y), {}
    for learner in "--kernel laplace", "--auto":
        count = run_json("train", path, *learner.split(), "-o", "model")["landmarks"]
        table = load_file("model")["kernel.single"].reshape(5, -1)
        gaps[learner] = pairwise.euclidean_distances(table[:3, :count].T, soft).min(axis=1)
    assert gaps["--kernel laplace"].max() < 1e-5 < 1e-4 < gaps["--auto"].min()


def test_auto_does_not_fall_back_to_the_worst_candidate(data):
    """Sonar's rows come in runs, and every candidate is too sure of itself on a run held out."""
    rows = np.loadtxt(data / "classics/sonar.csv", str, delimiter=",")
    trials = percep.AutoPerceptron().fit(rows[:, :-1].astype(float), rows[:, -1]).trials_
    assert [trial["name"] for trial in trials if trial["weight"]] == ["kernel"]


def test_auto_on_noise_stays_at_chance():
    random = np.random.default_rng(0)
    path = write_table(
        "t.csv", random.normal(size=(500, 8)).round(3).tolist(), random.integers(2, size=500)
    )
    assert run_json("cv", path, "--auto", "--folds", 3)["auc"] < 0.57


@pytest.mark.parametrize(
    "kind", [percep.KernelPerceptron, percep.AutoPerceptron, lambda: percep.Perceptron(curves=True)]
)
def test_python_saves_and_loads(kind):
    x, y = make_moons(600, noise=0.25, random_state=0)
    model = kind().fit(x[:400], y[:400], sample_weight=np.arange(400) % 3)
    assert log_loss(y[400:], model.predict_proba(x[400:])) < 0.27
    model.save("model")
    loaded = percep.load("model")
    assert type(loaded) is type(model)
    assert np.array_equal(loaded.predict_proba(x), model.predict_proba(x))
    assert loaded.fit(x, y).score(x, y) > 0.88


@pytest.mark.parametrize("learner", ["--curves", "--kernel rbf", "--auto"])
@pytest.mark.parametrize(
    "other",
    [
        "--sensitivity 0.9",
        "--class-weight balanced",
        "--precision double",
        "--select 4",
        "--positive c0",
        "--report p.html",
        "--rule pa",
        "--validate 0.2",
        "--hidden 16",
        "--no-bias",
    ],
)
def test_each_pair_works_or_says_why_not(learner, other):
    refused = {
        "--curves": "--no-bias",
        "--kernel rbf": "--validate --hidden",
        "--auto": "--rule --validate --hidden --no-bias",
    }[learner]
    arguments = [
        "train",
        bent_table("t.csv", rows=300),
        *learner.split(),
        *other.split(),
        "-o",
        "model",
    ]
    if other.split()[0] in refused.split():
        assert other.split()[0] in refusal(*arguments, status=2)
        return
    run(*arguments)
    assert run_json("eval", "model", "t.csv")["auc"] > 0.8
