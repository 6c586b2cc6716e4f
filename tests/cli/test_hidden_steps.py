"""Back-propagation against finite differences and against a plain NumPy network."""

import numpy as np
import pytest
from safetensors.numpy import load_file

from command import run, run_json, write, write_svmlight

UNITS = {
    "relu": (lambda x: np.maximum(x, 0), lambda y: y > 0),
    "tanh": (np.tanh, lambda y: 1 - y * y),
    "logistic": (lambda x: 1 / (1 + np.exp(-x)), lambda y: y * (1 - y)),
}
PLAIN = ["--scale", "none", "--no-shuffle"]
DOUBLE = ["--precision", "double"]


def table(rows, columns, classes, levels=0):
    """Writes data.csv. Gives the encoded rows, their classes and their weights."""
    random = np.random.default_rng(rows)
    x = random.integers(-96, 97, (rows, columns)) / 64
    y, weights = np.arange(rows) % classes, random.integers(1, 5, rows) / 2
    codes = np.arange(rows) // 2 % max(levels, 1)
    header = [f"x{j}" for j in range(columns)] + ["kind"] * bool(levels) + ["weight", "label"]
    lines = [header] + [
        [*x[i], *[f"level{codes[i]:03}"] * bool(levels), weights[i], y[i]] for i in range(rows)
    ]
    write("data.csv", "".join(",".join(map(str, line)) + "\n" for line in lines))
    return np.hstack([x, np.eye(levels)[codes]]) if levels else x, y, weights


def trained(*options, env=None):
    """The weights, inputs by outputs, and the bias of each layer in turn."""
    run("train", *options, "-o", "model.percep", env=env)
    file, arrays = load_file("model.percep"), []
    for i in range(sum(name.startswith("layer") and "bias" in name for name in file)):
        parts = [file[f"layer{i}.dense"].T] if f"layer{i}.dense" in file else []
        parts += [file[f"layer{i}.sparse"]] if f"layer{i}.sparse" in file else []
        arrays += [np.vstack(parts).astype(float), file[f"layer{i}.bias"][0]]
    return arrays


def start(*options):
    return trained(*options, "--epochs", 1, "--rate", 1e-300)


def forward(arrays, x, activation):
    """The input of each layer, and the logarithms of the probabilities."""
    inputs = [x]
    for weights, bias in zip(arrays[:-2:2], arrays[1:-2:2], strict=True):
        inputs.append(UNITS[activation][0](inputs[-1] @ weights + bias))
    scores = inputs[-1] @ arrays[-2] + arrays[-1]
    if scores.shape[1] == 1:
        scores = np.hstack([0 * scores, scores])
    return inputs, scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)


def gradients(arrays, x, y, weights, activation):
    inputs, logs = forward(arrays, x, activation)
    errors = (np.exp(logs) - np.eye(logs.shape[1])[y]) * weights[:, None]
    errors, found = errors[:, -len(arrays[-1]) :], []
    for layer, below in zip(arrays[-2::-2], inputs[::-1], strict=True):
        found = [below.T @ errors, errors.sum(axis=0), *found]
        errors = errors @ layer.T * UNITS[activation][1](below)
    return found


def descend(arrays, rows, activation, solver, batch, *, l2=0.01, rate=0.01, lazy=False):
    """Two epochs, as docs/hidden-layers.md describes them."""
    x, y, weights = rows
    means, squares = [0 * a for a in arrays], [0 * a for a in arrays]
    batches = [slice(first, first + batch) for first in range(0, len(y), batch)]
    for step, part in enumerate(batches * 2, 1):
        found = gradients(arrays, x[part], y[part], weights[part] / weights.mean(), activation)
        for i, (w, m, v) in enumerate(zip(arrays, means, squares, strict=True)):
            at = x[part].any(axis=0) if lazy and i == 0 else slice(None)
            g = ((found[i] + (w.ndim == 2) * l2 * len(y[part]) * w) / batch)[at]
            if solver == "sgd":
                m[at] = 0.9 * m[at] + g
                w[at] -= rate * m[at]
            else:
                m[at], v[at] = 0.9 * m[at] + 0.1 * g, 0.999 * v[at] + 0.001 * g * g
                corrected = rate * np.sqrt(1 - 0.999**step) / (1 - 0.9**step)
                w[at] -= corrected * m[at] / (np.sqrt(v[at]) + 1e-8)
    return arrays


def assert_close(ours, expected, tolerance):
    for a, b in zip(ours, expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=0, atol=tolerance)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("activation", UNITS)
def test_gradients_match_finite_differences(activation, classes):
    x, y, weights = table(24, 3, classes, levels=3)
    weights = weights * np.where(y == 1, 3, 1)
    options = ["data.csv", "--hidden", "5,4", "--activation", activation, *PLAIN, *DOUBLE]
    options += ["--weight", "weight", "--class-weight", "1=3", "--l2", 0.1, "--batch", "all"]
    options += ["--solver", "sgd", "--momentum", 0]
    before, after = start(*options), trained(*options, "--epochs", 1, "--rate", 1)

    def loss():
        entropy = -forward(before, x, activation)[1][np.arange(len(y)), y]
        return np.average(entropy, weights=weights) + 0.05 * sum((w * w).sum() for w in before[::2])

    for array, moved in zip(before, after, strict=True):
        for at in np.ndindex(array.shape):
            value = array[at]
            array[at] = value + 1e-6
            above = loss()
            array[at] = value - 1e-6
            below = loss()
            array[at] = value
            assert value - moved[at] == pytest.approx((above - below) / 2e-6, abs=1e-8)


@pytest.mark.parametrize("solver", ["adam", "sgd"])
@pytest.mark.parametrize(
    ("rows", "columns", "classes", "levels", "hidden", "batch", "activation"),
    [
        (30, 2, 2, 3, "1", 1, "tanh"),
        (50, 0, 3, 5, "17,1,3", 7, "logistic"),
        (450, 350, 19, 0, "130", 200, "relu"),  # blocks of columns, slices and bands
        (600, 9, 2, 150, "150,70", 256, "tanh"),  # blocks of outputs
        (2048, 3, 3, 4, "6", 2048, "logistic"),  # a batch in portions
        (2600, 3, 2, 4, "6", 1500, "relu"),
    ],
)
def test_steps_match_numpy(solver, rows, columns, classes, levels, hidden, batch, activation):
    data = table(rows, columns, classes, levels)
    options = ["data.csv", "--hidden", hidden, "--activation", activation, "--solver", solver]
    options += ["--weight", "weight", "--l2", 0.01, "--batch", batch, *PLAIN, *DOUBLE]
    expected = descend(start(*options), data, activation, solver, batch)
    assert_close(trained(*options, "--epochs", 2, "--rate", 0.01), expected, 1e-8)


@pytest.mark.parametrize("classes", [2, 20])
@pytest.mark.parametrize("activation", UNITS)
@pytest.mark.parametrize("instructions", ["scalar", "sse2", "avx2", "best"])
def test_single_precision_follows_numpy(instructions, activation, classes):
    data = table(100, 20, classes, 4)
    options = ["data.csv", "--hidden", "20,9", "--activation", activation, "--solver", "sgd"]
    options += ["--weight", "weight", "--l2", 0.01, "--batch", 40, *PLAIN]
    expected = descend(start(*options), data, activation, "sgd", 40, rate=0.1)
    ours = trained(*options, "--epochs", 2, "--rate", 0.1, env={"PERCEP_ISA": instructions})
    assert_close(ours, expected, 2e-6)


@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_only_the_used_of_many_sparse_features_move(solver):
    random = np.random.default_rng(0)
    x = (random.random((300, 1500)) < 0.02) * random.integers(1, 9, (300, 1500)) / 8
    x[np.arange(1500) % 300, np.arange(1500)] = 1
    y = np.arange(300) % 3
    options = [write_svmlight("data.svm", x, y), "--hidden", 20, "--solver", solver]
    options += ["--l2", 0.01, "--batch", 32, *PLAIN, *DOUBLE]
    rows = np.hstack([np.zeros((300, 1)), x]), y, np.ones(300)  # there is no index 0
    expected = descend(start(*options), rows, "relu", solver, 32, lazy=True)
    assert_close(trained(*options, "--epochs", 2, "--rate", 0.01), expected, 1e-8)
    assert "layer0.dense" not in load_file("model.percep")


@pytest.mark.parametrize("classes", [2, 4])
def test_the_trace_and_the_probabilities_are_those_of_the_weights(classes):
    x, y, _ = table(40, 3, classes)
    options = ["data.csv", "--ignore", "weight", "--hidden", 6, "--epochs", 3, *PLAIN, *DOUBLE]
    logs = forward(trained(*options), x, "relu")[1]
    last = run_json("train", *options, "--trace")["history"][-1]
    assert last["loss"] == pytest.approx(-logs[np.arange(40), y].mean())
    assert last["errors"] == (logs.argmax(axis=1) != y).sum()
    lines = run("predict", "model.percep", "data.csv", "--proba").stdout.splitlines()[1:]
    printed = [line.split(",")[-classes:] for line in lines]
    np.testing.assert_allclose(np.array(printed, dtype=float), np.exp(logs), atol=1e-5)
