"""`percep separable`. Every proof is checked again here, in exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from command import EXAMPLES, refusal, run, run_json, write, write_svmlight, write_table


def exact_dot(a, b):
    return sum(Fraction(a[j]) * Fraction(b[j]) for j in np.flatnonzero(b))


def check_hyperplane(result, x, signs):
    weights, bias = result["weights"][0], result["bias"][0]
    if len(weights) < x.shape[1]:  # an indexed file lists only the indices that it has
        x = x[:, np.array(result["features"], dtype=int) - 1]
    least = min(
        int(sign) * (exact_dot(weights, row) + Fraction(bias))
        for row, sign in zip(x, signs, strict=True)
    )
    assert least > 0
    assert 0 < result["margin"] <= float(least) / np.hypot.reduce(np.abs(weights)) * (1 + 1e-12)


def check_witness(result, x, signs):
    rows = [entry["row"] - 1 for entry in result["witness"]]
    weights = np.array([entry["weight"] for entry in result["witness"]])
    assert weights.min() > 0
    sides = [signs[rows] != 0] if result["through_origin"] else [signs[rows] > 0, signs[rows] < 0]
    for side in sides:
        assert weights[side].sum() == pytest.approx(1, abs=1e-14)
    for column in x[rows].T:
        assert abs(exact_dot(weights * signs[rows], column)) <= 1e-15 * (weights @ np.abs(column))


def proven(path, x, positive, *options):
    result = run_json("separable", path, *options)
    check = check_hyperplane if result["separable"] else check_witness
    check(result, np.asarray(x, dtype=float), np.where(positive, 1, -1))
    assert result["through_origin"] == ("--no-bias" in options)
    assert not (result["through_origin"] and any(result.get("bias", [])))
    return result["separable"]


def verdict(x, y, *options, writer=write_table):
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=int)
    return proven(writer("rows.txt", x.tolist(), y), x, y > 0, *options)


def feasible(x, y, with_bias=True):
    points = np.where(y, 1, -1)[:, None] * np.c_[x, np.full(len(x), int(with_bias))]
    found = linprog(
        np.zeros(points.shape[1]), A_ub=-points, b_ub=-np.ones(len(x)), bounds=(None, None)
    )
    assert found.status in (0, 2)
    return found.status == 0


def coin_labels(random, rows):
    return np.r_[0, 1, random.integers(2, size=rows - 2)]


def test_and_has_the_textbook_bound():
    result = run_json("separable", EXAMPLES / "and.csv")
    assert (result["weights"], result["bias"]) == ([[2, 2]], [-3])
    assert result["margin"] == pytest.approx(8**-0.5)
    assert result["mistake_bound"] == 3 * 17


def test_xor_has_its_only_witness_and_points_to_hidden_layers():
    result = run_json("separable", EXAMPLES / "xor.csv")
    assert [(entry["row"], entry["weight"]) for entry in result["witness"]] == [
        (row, 0.5) for row in (1, 2, 3, 4)
    ]
    text = run("separable", EXAMPLES / "xor.csv").stdout
    assert "Not linearly separable" in text
    assert "--hidden" in text


def test_the_perceptron_keeps_within_the_bound():
    x = np.loadtxt(EXAMPLES / "iris.csv", delimiter=",", skiprows=1, usecols=range(4))
    path = write_table("two.csv", x[:100].tolist(), [0] * 50 + [1] * 50)
    trained = run_json("train", path, "--rule", "classic", "--init", "zero", "--trace")
    assert trained["stop"] == "converged"
    mistakes = sum(epoch["updates"] for epoch in trained["history"])
    assert 0 < mistakes <= run_json("separable", path)["mistake_bound"]


def test_one_class_against_the_rest():
    path = EXAMPLES / "iris.csv"
    x = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(4))
    names = np.loadtxt(path, delimiter=",", skiprows=1, usecols=4, dtype=str)
    found = [proven(path, x, names == name, "--positive", name) for name in np.unique(names)]
    assert found == [True, False, False]
    assert "--positive" in refusal("separable", path, status=2)
    assert "setosa" in refusal("separable", path, "--positive", "setoza", status=2)


@pytest.mark.parametrize("with_bias", [True, False])
@pytest.mark.parametrize("kind", ["normal", "grid", "decimal"])
def test_agrees_with_linear_programming(kind, with_bias):
    random = np.random.default_rng(1)
    found = []
    for _ in range(30):
        columns = random.integers(1, 14)
        x = random.normal(size=(2 * columns + random.integers(3), columns))
        x = {"normal": x, "grid": x.round().clip(-1, 1), "decimal": (x.round() + 7) / 10}[kind]
        y = coin_labels(random, len(x))
        found.append(verdict(x, y, *([] if with_bias else ["--no-bias"])))
        assert found[-1] == feasible(x, y, with_bias)
    assert set(found) == {True, False}


DISGUISES = {
    "scales": lambda x: x * 10.0 ** np.linspace(-100, 100, x.shape[1]),
    "offset": lambda x: x + 1.7e9,
    "constant": lambda x: np.c_[x, np.full(len(x), 0.1), np.zeros(len(x))],
    "repeated": lambda x: np.c_[x, x, -2 * x],
    "collinear": lambda x: np.c_[x, 0.3 * x[:, 0] + 1.7 * x[:, 1], x.sum(axis=1)],
    "15 digits": lambda x: np.char.mod("%.15g", np.c_[x, x.sum(axis=1) / 3]).astype(float),
    "skewed": lambda x: x[:, :1] + 1e-8 * x,
}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("seed", range(3))
def test_the_verdict_survives_awkward_columns_and_duplicate_rows(disguise, seed):
    random = np.random.default_rng(seed)
    x = np.tile(random.normal(size=(100, 6)), (2, 1))
    assert verdict(DISGUISES[disguise](x), x @ random.normal(size=6) > 0.2)
    assert not verdict(DISGUISES[disguise](x), np.tile(coin_labels(random, 100), 2))


@pytest.mark.parametrize("gap", [1e-6, 1e-9, 1e-12])
def test_a_hair_decides(gap):
    random = np.random.default_rng(2)
    x = random.normal(size=(200, 5))
    y = x[:, 0] > 0
    turn = np.linalg.qr(random.normal(size=(5, 5)))[0]
    for side in (1, -1):
        x[:100, 0] = np.where(y[:100], side * gap, -side * gap)
        assert verdict(x @ turn, y) == (side > 0)


def test_an_outlier_does_not_hide_the_other_rows():
    assert verdict([[1], [2], [3], [1e15]], [0, 0, 1, 1])
    assert not verdict([[1], [2], [3], [1e15]], [1, 0, 0, 1])


def test_rounding_is_admitted():
    path = write_table("close.csv", [[0], [1], [1 + 2**-52], [2]], [0, 0, 1, 1])
    assert "cannot decide" in refusal("separable", path)


def test_a_row_at_the_origin_defeats_a_hyperplane_through_it():
    x, y = [[0, 0], [1, 1], [2, 1]], [0, 1, 1]
    assert verdict(x, y)
    assert not verdict(x, y, "--no-bias")


def test_categories_and_missing_cells():
    path = write("mixed.csv", "dose,site,label\n1,a,0\n,a,1\n8,a,1\n3,b,0\n8,b,0\n,,1\n")
    x = [[1, 1, 0], [5, 1, 0], [8, 1, 0], [3, 0, 1], [8, 0, 1], [5, 0, 0]]
    assert proven(path, x, np.array([0, 1, 1, 0, 0, 1]) > 0)
    result = run_json("separable", path)
    assert (result["features"], result["filled"]) == (["dose", "site=a", "site=b"], 2)
    assert "2 missing numbers" in run("separable", path).stdout


@pytest.mark.parametrize("shape", [(40, 500), (1700, 2500)])
def test_wide_sparse_rows(shape):
    random = np.random.default_rng(3)
    x = sparse.random(*shape, density=20 / shape[1], random_state=random).toarray().round(2)
    y = coin_labels(random, len(x))
    assert verdict(x, y, writer=write_svmlight)
    x[5], y[5:8] = (x[6] + x[7]) / 2, [1, 0, 0]
    assert not verdict(x, y, writer=write_svmlight)


def test_a_hard_problem_past_the_limit_is_refused():
    random = np.random.default_rng(4)
    indices = np.arange(1, 1700, 100) + random.integers(100, size=(8000, 17))
    lines = (f"{i % 2} {':1 '.join(map(str, row))}:1\n" for i, row in enumerate(indices))
    assert "past the limit" in refusal("separable", write("large.txt", "".join(lines)))


def test_one_row_among_many_changes_the_verdict():
    random = np.random.default_rng(5)
    x = random.normal(size=(5000, 12)).round(4)
    scores = x @ random.normal(size=12)
    y = scores > 0
    assert verdict(x, y)
    y[np.argsort(scores)[2000]] = True
    assert not verdict(x, y)


def test_what_cannot_be_asked_is_refused():
    assert "one class" in refusal("separable", write_table("one.csv", [[1], [2]], [1, 1]))
    lines = (f"note number {i} says that all is well here,{i % 2}\n" for i in range(100))
    assert "free text" in refusal("separable", write("text.csv", "note,label\n" + "".join(lines)))


@pytest.mark.parametrize(
    ("name", "columns", "label", "expected"),
    [
        ("classics/sonar.csv", range(60), 60, True),
        ("biomedical/wdbc.data", range(2, 32), 1, True),
        ("classics/ionosphere.csv", range(34), 34, False),
        ("classics/banknote_authentication.csv", range(4), 4, False),
    ],
)
def test_known_verdicts(data, name, columns, label, expected):
    table = np.loadtxt(data / name, delimiter=",", dtype=str, skiprows=int("wdbc" in name))
    x, y = table[:, columns], table[:, label]
    assert verdict(x, y == max(y)) == expected
