"""However rows are laid out, and whichever kernel that leads to, predictions are the same."""

import numpy as np
import pytest
from scipy import sparse

from percep import MultilayerPerceptron, Perceptron

orders = pytest.mark.parametrize("order", "CF")


def problem(rows, columns, classes):
    random = np.random.default_rng(columns)
    X = random.normal(3, 2, (rows, columns))
    return X, np.arange(rows) % classes


@pytest.mark.filterwarnings("ignore:the model predicts")
@pytest.mark.parametrize("columns", [2, 9, 40, 300])
@pytest.mark.parametrize("classes", [2, 3, 21])
@pytest.mark.parametrize("precision", ["single", "double"])
def test_scores_are_those_of_the_weights_in_any_order(columns, classes, precision):
    X, y = problem(4321, columns, classes)
    model = Perceptron(max_iter=2, precision=precision).fit(X, y)
    expected = (X @ model.coef_.T + model.intercept_).squeeze()
    scores = model.decision_function(X)
    np.testing.assert_allclose(scores, expected, atol=1e-4 if precision == "single" else 1e-11)
    labels = scores >= 0 if classes == 2 else scores.argmax(axis=1)
    for rows in X, np.asfortranarray(X):
        np.testing.assert_array_equal(model.decision_function(rows), scores)
        np.testing.assert_array_equal(model.predict(rows), labels)
    for part in slice(1), slice(5, 8), slice(100, 133):
        np.testing.assert_array_equal(model.decision_function(X[part].copy("F")), scores[part])


@pytest.mark.parametrize(
    "model",
    [Perceptron(calibrate=True), MultilayerPerceptron(hidden_layer_sizes=(9, 5), max_iter=2)],
    ids=["calibrated", "hidden"],
)
@pytest.mark.parametrize("offset", [0, 1.7e9], ids=["plain", "timestamps"])
def test_probabilities_are_the_same_in_any_order(model, offset):
    X, y = problem(500, 6, 3)
    X[:, 1] += offset + y
    X[::7, 2] = np.nan
    model.fit(X, y)
    one_by_one = np.vstack([model.predict_proba(row[None]) for row in X])
    np.testing.assert_array_equal(model.predict_proba(X), one_by_one)
    np.testing.assert_array_equal(model.predict_proba(np.asfortranarray(X)), one_by_one)


@orders
def test_a_model_of_sparse_rows_takes_dense_ones(order):
    X = sparse.random(300, 200, 0.02, "csr", random_state=0)
    model = Perceptron().fit(X, np.arange(300) % 2)
    expected = X @ model.coef_[0] + model.intercept_
    np.testing.assert_allclose(model.decision_function(X.toarray(order)), expected, atol=1e-4)


def counts(rows, seed):
    """Six columns are in most rows, and so are standardised; the others stay sparse."""
    random = np.random.default_rng(seed)
    shares = np.where(np.arange(400) % 70 == 3, 0.9, 0.04)
    return random.integers(1, 30, (rows, 400)) * (random.random((rows, 400)) < shares)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize("form", [sparse.csr_array, np.asarray, np.asfortranarray])
def test_scaled_sparse_rows_score_as_the_weights_say(classes, precision, form):
    X = counts(600, 0).astype(float)
    model = Perceptron(precision=precision).fit(sparse.csr_array(X), np.arange(600) % classes)
    rows = counts(5000, 1).astype(float)
    rows[::9] = 0
    filled = rows.copy()
    rows[1::5, 73], filled[1::5, 73] = np.nan, X[:, 73].mean()
    rows[2::5, 74], filled[2::5, 74] = np.nan, 0
    expected = (filled @ model.coef_.T + model.intercept_).squeeze()
    np.testing.assert_allclose(model.decision_function(form(rows)), expected, atol=1e-4)


@pytest.mark.parametrize("dtype", ["i1", "i4", "u8", ">i8", "i8"])
@pytest.mark.parametrize("last", [5, 255, 256, -1])
@pytest.mark.parametrize("form", [sparse.csr_array, np.asarray, np.asfortranarray])
def test_whole_numbers_keep_their_values(dtype, last, form):
    X = counts(100, 0)
    model = Perceptron().fit(sparse.csr_array(X * 9.0), np.arange(100) % 2)
    X[-1, 3] = last
    X = X.astype(dtype.lstrip(">") if form is sparse.csr_array else dtype)
    np.testing.assert_array_equal(
        model.decision_function(form(X)), model.decision_function(form(X.astype(float)))
    )


@orders
@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(("row", "column"), [(0, 1), (70, 0), (99, 3)])
def test_infinity_is_refused_by_row(order, classes, row, column):
    X, y = problem(100, 4, classes)
    model = Perceptron().fit(X, y)
    X[row, column] = -np.inf
    with pytest.raises(ValueError, match=f"row {row + 1} contains infinity"):
        model.predict(np.asarray(X, order=order))


@orders
@pytest.mark.parametrize("first_changed", [0, 100_000])
def test_a_change_of_unit_is_noticed(order, first_changed):
    X, _ = problem(200_000, 4, 2)
    model = Perceptron(max_iter=1).fit(X[:500], X[:500, 0] > 3)
    X[first_changed:, 2] *= 1000
    with pytest.warns(UserWarning, match="column '2' has values such as") as caught:
        model.predict(np.asarray(X, order=order))
    assert len(caught) == 1


@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "f4", ">i8", "U5", "S3", "O", "M8[D]"])
def test_labels_of_any_size_are_written(dtype):
    X = np.linspace(-1, 1, 10_000)[:, None]
    X += np.sign(X)
    y = (X[:, 0] > 0).astype(int).astype(dtype)
    predicted = Perceptron().fit(X, y).predict(X)
    assert predicted.dtype == y.dtype
    np.testing.assert_array_equal(predicted, y)
