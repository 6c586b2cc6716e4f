"""Models move between Python, the command, C headers and ONNX."""

import subprocess

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from safetensors.numpy import load_file
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris, load_svmlight_file

import percep
from command import EXAMPLES, predictions, run, run_json, write, write_svmlight
from percep import MultilayerPerceptron, Perceptron

TRAIN, TEST = EXAMPLES / "breast-cancer-train.csv", EXAMPLES / "breast-cancer-test.csv"


def read(path):
    table = pd.read_csv(path)
    return table.drop(columns="diagnosis"), table["diagnosis"]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (Perceptron(), ""),
        (Perceptron(rule="classic", max_iter=9), "--rule classic --epochs 9"),
        (Perceptron(rule="pa", random_state=3, keep="best"), "--rule pa --seed 3 --keep best"),
        (Perceptron(penalty="l1", batch_size=8), "--l1 0.0001 --batch 8"),
        (Perceptron(calibrate=True, fit_intercept=False), "--calibrate --no-bias"),
        (Perceptron(class_weight={"malignant": 3}), "--class-weight Malignant=3"),
        (MultilayerPerceptron((8, 4), early_stopping=True), "--hidden 8,4 --validate 0.1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_python_and_the_command_learn_the_same_and_share_files(model, options):
    X, y = read(TRAIN)
    rows = read(TEST)[0]
    run("train", TRAIN, *options.split(), "-o", "command.percep")
    loaded = percep.load("command.percep")
    assert type(loaded) is type(model)
    assert np.array_equal(model.fit(X, y).decision_function(rows), loaded.decision_function(rows))
    model.save("python.percep")
    assert predictions("python.percep", TEST) == model.predict(rows).tolist()
    # A file records the chosen rate, but not how the weights started or what each fold chose.
    if "classic" not in options and "calibrate" not in options:
        again = clone(loaded).fit(X, y)
        assert np.array_equal(again.decision_function(rows), model.decision_function(rows))


def test_weights_are_those_that_show_prints():
    model = Perceptron().fit(*read(TRAIN))
    model.save("model.percep")
    shown = run_json("show", "model.percep")
    assert shown["features"] == model.feature_names_in_.tolist()
    assert (shown["weights"], shown["bias"]) == (model.coef_.tolist(), model.intercept_.tolist())


def test_scores_favour_the_second_class_whichever_is_positive():
    run("train", TRAIN, "--positive", "benign", "--sensitivity", "0.9", "-o", "model.percep")
    model, rows = percep.load("model.percep"), read(TEST)[0]
    assert model.predict(rows).tolist() == predictions("model.percep", TEST)
    assert np.array_equal(model.decision_function(rows) > 0, model.predict(rows) == "malignant")
    expected = rows.to_numpy() @ model.coef_[0] + model.intercept_
    assert np.allclose(model.decision_function(rows), expected, atol=1e-4)
    check_onnx(model, rows.to_numpy(), np.float64)


def write_patients():
    random = np.random.default_rng(0)
    lines = ["id,age,blood,smoker,ward,outcome"]
    for i in range(300):
        age, blood, smoker, ward = random.integers([20, 0, 0, 1], [80, 3, 2, 4])
        ill = age / 20 + blood + smoker + (ward == 2) + random.normal() > 4.3
        kind = ["Type A", "Type B", "?"][blood]
        lines.append(
            f"P{i},{age if i % 17 else '?'}, {kind.lower() if i % 7 == 0 else kind},"
            f"{['FALSE', 'TRUE'][smoker]},{ward},{['well', 'ill'][int(ill)]}"
        )
    return write("patients.csv", "\n".join(lines) + "\n")


def scores_of_the_command(model, path):
    run("predict", model, path, "--scores", "-o", "scores.csv")
    return pd.read_csv("scores.csv")["score"]


def test_a_model_with_categories_reads_the_frame_of_its_file():
    path = write_patients()
    run("train", path, "--categorical", "ward", "-o", "model.percep")
    scores = -percep.load("model.percep").decision_function(pd.read_csv(path))  # Sick sorts first.
    assert np.allclose(scores, scores_of_the_command("model.percep", path), atol=1e-5)


def test_the_command_reads_the_file_of_a_frame():
    path = write_patients()
    table = pd.read_csv(path, dtype={"smoker": str}).astype({"ward": "category"})
    model = Perceptron().fit(table.drop(columns=["id", "outcome"]), table["outcome"])
    model.save("model.percep")
    expected = scores_of_the_command("model.percep", path)
    assert np.allclose(model.decision_function(table), expected, atol=1e-5)


def test_text_gives_the_same_model_as_the_command():
    texts = [f"{word} offer number {i} for you" for i in range(40) for word in ("cheap", "lunch")]
    labels = ["spam", "ham"] * 40
    write("mail.tsv", "".join(f"{a}\t{b}\n" for a, b in zip(labels, texts, strict=True)))
    run("train", "mail.tsv", "-o", "command.percep")
    model = Perceptron().fit(texts, labels)
    scores = percep.load("command.percep").decision_function(texts)
    assert np.array_equal(model.decision_function(texts), scores)
    model.save("python.percep")
    assert predictions("python.percep", "-", stdin="cheap pills\nlunch today\n") == ["spam", "ham"]


def test_a_model_from_svmlight_reads_columns_by_index():
    X, y = load_iris(return_X_y=True)
    path = write_svmlight("iris.svm", X, y)
    run("train", path, "-o", "model.percep")
    model = percep.load("model.percep")
    rows = load_svmlight_file(path, zero_based=True, n_features=model.n_features_in_)[0]
    assert model.predict(rows).tolist() == list(map(int, predictions("model.percep", path)))


@pytest.mark.parametrize("classes", [[2, 10], [False, True], ["007", "7"], ["no", "yes"]], ids=str)
def test_a_loaded_model_has_its_classes_and_goes_on_learning(classes):
    X, y = np.arange(8.0)[:, None], np.repeat(classes, 4)
    model = Perceptron().partial_fit(X, y)
    model.save("model.percep")
    loaded = percep.load("model.percep")
    assert loaded.classes_.dtype == model.classes_.dtype
    assert loaded.classes_.tolist() == classes
    assert np.array_equal(loaded.partial_fit(X, y).coef_, model.partial_fit(X, y).coef_)


def test_safetensors_opens_a_model():
    model = Perceptron(scale="none").fit(*load_iris(return_X_y=True))
    model.save("model.percep")
    assert np.array_equal(load_file("model.percep")["layer0.dense"], model.coef_)


def test_bad_files_raise_the_usual_errors():
    with pytest.raises(FileNotFoundError):
        percep.load("absent.percep")
    with pytest.raises(ValueError, match="model"):
        percep.load(TRAIN)
    with pytest.raises(OSError, match="absent"):
        Perceptron().fit([[0], [1]], [0, 1]).save("absent/model.percep")


@pytest.mark.parametrize("model", [Perceptron(), MultilayerPerceptron(8)], ids=type)
def test_an_exported_header_gives_the_same_classes(model):
    X, y = load_iris(return_X_y=True)
    assert model.fit(X, y).export_c("iris.h", check=X) == model.export_c(name="iris", check=X)
    rows = ",".join("{" + ",".join(f"{x}f" for x in row) + "}" for row in X)
    write(
        "main.c",
        f'#include <stdio.h>\n#include "iris.h"\nconst float rows[][4] = {{{rows}}};\n'
        "int main(void) { for (int i = 0; i < 150; i++) puts(iris_label(iris_predict(rows[i]))); }",
    )
    subprocess.run(["cc", "main.c", "-o", "main", "-lm"], check=True)
    assert list(map(int, subprocess.check_output("./main").split())) == model.predict(X).tolist()


def check_onnx(model, rows, dtype):
    model.to_onnx("model.onnx", dtype=dtype)
    onnx.checker.check_model("model.onnx", full_check=True)
    session = onnxruntime.InferenceSession("model.onnx")
    labels, scores, *probabilities = session.run(None, {"X": rows.astype(dtype)})
    assert labels.tolist() == model.predict(rows).tolist()
    assert np.allclose(scores.squeeze(), model.decision_function(rows), atol=1e-3)
    assert len(probabilities) == hasattr(model, "predict_proba")
    if probabilities:
        assert np.allclose(probabilities[0], model.predict_proba(rows), atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("classes", [["a", "b", "c"], [7, 3, 7], [True, False, False]], ids=str)
@pytest.mark.parametrize(
    "model",
    [
        Perceptron(),
        Perceptron(calibrate=True, scale="none"),
        MultilayerPerceptron((9, 5), max_iter=30),
        MultilayerPerceptron(6, "tanh", max_iter=30, precision="double"),
        MultilayerPerceptron(6, "logistic", max_iter=30),
    ],
    ids=str,
)
def test_onnxruntime_gives_the_librarys_predictions(model, classes, dtype):
    X, y = load_iris(return_X_y=True)
    X[::7, 2] = np.nan
    check_onnx(model.fit(X, np.array(classes)[y]), X, dtype)


@pytest.mark.parametrize("size", [1, 50], ids=["unscaled", "scaled"])
@pytest.mark.parametrize("model", [Perceptron(), MultilayerPerceptron(5, max_iter=9)], ids=type)
def test_onnx_of_a_model_from_sparse_rows(model, size):
    rows = sparse.random(200, 3000, 0.005, random_state=0).toarray() * size
    rows[:, 5] = np.linspace(0.5, 1, 200) * size
    model.fit(sparse.csr_array(rows), np.arange(200) % 3)
    rows[::5, 4:7] = np.nan
    check_onnx(model, rows, np.float32)


def test_onnx_keeps_ties_and_large_offsets():
    tied = Perceptron(rule="classic", eta0=1, init="zero").fit([[-1], [0], [1]], [0, 1, 1])
    assert 0 in tied.decision_function([[-1], [0], [1]])
    check_onnx(tied, np.array([[-1], [0], [1]]), np.float32)
    times = 1700000000.0 + np.arange(10)[:, None]
    check_onnx(Perceptron().fit(times, np.arange(10) > 4), times, np.float64)


def test_exports_refuse_text():
    model = Perceptron().fit(["good day", "bad day"], [1, 0])
    for export in model.to_onnx, model.export_c:
        with pytest.raises(ValueError, match="text"):
            export()
