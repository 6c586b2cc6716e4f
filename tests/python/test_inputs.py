"""Every form of X and y gives the model that the plain form gives."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone

from percep import MultilayerPerceptron, Perceptron

random = np.random.default_rng(0)
X = random.integers(0, 9, (200, 6)).astype(float)
y = (X[:, 0] + random.normal(size=200) > X[:, 1]).astype(int)
NAMES = list("abcdef")
frames = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])


def long_indices(rows):
    matrix = sparse.csr_array(rows)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def mapped(rows):
    np.save("rows.npy", rows)
    return np.load("rows.npy", mmap_mode="r")


def unaligned(rows):
    return np.frombuffer(b"\0" + rows.tobytes(), offset=1).reshape(rows.shape)


FORMS = {
    **{t: lambda rows, t=t: rows.astype(t) for t in ("f4", "f2", "u1", "i1", "i8", ">f8", "O")},
    "fortran": np.asfortranarray,
    "strided": lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
    "reversed": lambda rows: rows[::-1].copy()[::-1],
    "unaligned": unaligned,
    "mapped": mapped,
    "lists": np.ndarray.tolist,
    "csr": sparse.csr_matrix,
    "csr of integers": lambda rows: sparse.csr_array(rows.astype(int)),
    "csr with long indices": long_indices,
    "csc": sparse.csc_array,
    "coo": sparse.coo_array,
    "pandas": pd.DataFrame,
    "nullable": lambda rows: pd.DataFrame(rows, columns=NAMES).astype("Int64"),
    "mixed": lambda rows: pd.DataFrame(rows, columns=NAMES).astype({"a": "i4", "b": "f4"}),
    "polars": lambda rows: pl.DataFrame(rows.astype(int), schema=NAMES),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_model(form):
    plain, rows = Perceptron().fit(X, y), FORMS[form](X)
    assert np.array_equal(Perceptron().fit(rows, y).coef_, plain.coef_)
    assert np.array_equal(plain.decision_function(rows), plain.decision_function(X))


@pytest.mark.parametrize("form", ["f4", "u1", "mapped", "csr", "csr with long indices"])
def test_values_are_not_copied(form):
    rows = FORMS[form](np.tile(X, (5, 200)))
    tracemalloc.start()
    Perceptron(max_iter=1).fit(rows, np.tile(y, 5)).predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * 1200 / 4


def test_repeated_sparse_entries_add_up():
    rows = sparse.random(300, 2000, 0.005, "csr", random_state=0).ceil() * 6
    halves = (np.repeat(rows.data / 2, 2), np.repeat(rows.indices, 2), rows.indptr * 2)
    labels = np.arange(300) % 2
    model = Perceptron(rule="margin", scale="none", eta0=1)
    expected = model.fit(rows, labels).coef_
    assert np.array_equal(model.fit(sparse.csr_array(halves, rows.shape), labels).coef_, expected)


@pytest.mark.parametrize("dtype", ["i8", "f4", "?"])
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_repeated_entries_are_scaled_as_their_sums(dtype, index_type):
    words = (500 ** np.random.default_rng(0).random(9000)).astype(int)
    rows = sparse.csr_array((np.ones(9000, dtype), words, np.arange(0, 9001, 30)), (300, 500))
    rows.indices, rows.indptr = rows.indices.astype(index_type), rows.indptr.astype(index_type)
    summed = sparse.csr_array(
        np.array([np.bincount(row, None, 500) for row in words.reshape(-1, 30)])
    )
    labels = np.arange(300) % 2
    assert np.array_equal(
        Perceptron().fit(rows, labels).coef_, Perceptron().fit(summed, labels).coef_
    )
    assert np.array_equal(rows.indices, words)


@pytest.mark.parametrize(
    "model",
    [
        Perceptron(penalty="l1", alpha=0.01, batch_size=4, max_iter=5),
        Perceptron(penalty="l1", alpha=0.01, batch_size=4, max_iter=5, scale="none"),
        MultilayerPerceptron((8,), max_iter=5, batch_size=16),
    ],
)
@pytest.mark.parametrize("stored", [0, np.nan])
def test_a_stored_zero_is_no_entry(model, stored):
    rows = sparse.random(500, 3000, 0.01, "csr", random_state=0) * 9
    clean = rows.copy()
    rows.data[::5], clean.data[::5] = stored, 0
    clean.eliminate_zeros()
    labels = np.arange(500) % 2
    expected = model.fit(clean, labels).decision_function(clean)
    assert np.array_equal(model.fit(rows, labels).decision_function(clean), expected)


def test_a_full_sparse_column_may_exceed_single_precision():
    rows = np.ceil(9 * sparse.random(200, 300, 0.02, random_state=0).toarray())
    labels = np.arange(200) % 2
    rows[:, 7] = 1e39 * (1 + labels)
    assert (
        Perceptron().fit(sparse.csr_array(rows), labels).score(sparse.csr_array(rows), labels) == 1
    )


def test_a_missing_number_counts_as_the_mean():
    model = Perceptron().fit(X, y)
    expected = model.decision_function([X.mean(axis=0)])
    for missing in (
        np.full((1, 6), np.nan),
        np.ma.masked_all((1, 6)),
        pd.DataFrame([[pd.NA] * 6], dtype="Float64"),
        pd.DataFrame([[None] * 6]),
        pl.DataFrame({name: [None] for name in NAMES}),
    ):
        assert np.allclose(model.decision_function(missing), expected, atol=1e-6)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([-1, 1], np.int8),
        np.array([-100, 100], np.int8),
        np.array([3, 10**12]),
        np.array([0, 2**64 - 1], np.uint64),
        np.array([2.0, 10.0]),
        np.array([False, True]),
        np.array(["", "a=b,c"]),
        np.array(["1", "1.0"]),
        np.array(["né", "否"], object),
        np.array([b"no", b"yes"]),
        np.array(["2020-01-01", "2021-01-01"], "M8[ns]"),
    ],
    ids=str,
)
def test_labels_keep_their_type(classes):
    model = Perceptron(class_weight={classes[1]: 2}).fit(X, classes[y])
    assert model.classes_.dtype == classes.dtype
    expected = Perceptron(class_weight={1: 2}).fit(X, y).predict(X)
    assert np.array_equal(model.predict(X), classes[expected])


@pytest.mark.parametrize("dtype", ["i2", "i4", "i8", "f4", "f8", "U5", "S3", "O"])
def test_a_thousand_classes_stay_apart(dtype):
    labels = np.random.default_rng(0).integers(-99, 999, 3000).astype(dtype)[::-1]
    classes, places = np.unique(labels, return_inverse=True)
    rows = sparse.eye(len(classes), format="csr")[places]
    model = Perceptron(max_iter=1, keep="last", fit_intercept=False).fit(rows, labels)
    assert np.array_equal(model.classes_, classes)
    assert np.array_equal(model.predict(rows), labels)


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ([0, 1, np.nan], "NaN"),
        (["a", "b", None], "missing"),
        (pd.Series(["a", "b", None], dtype="string"), "missing"),
        ([0.5, 1, 2], "continuous"),
        ([1, 1, 1], "one class"),
        ([0, 1], "inconsistent numbers of samples"),
    ],
)
def test_bad_labels_are_refused(labels, words):
    with pytest.raises(ValueError, match=words):
        Perceptron().fit(X[:3], labels)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (np.full((1, 6), np.inf), "infinity"),
        (np.ones((1, 5)), "X has 5 features, but Perceptron is expecting 6"),
        (np.ones(6), "Reshape your data"),
        (np.ones((0, 6)), "0 sample"),
        (["some text"], "X has 1 features"),
        ("some text", "one string"),
        (pd.DataFrame([["x"] * 6], columns=NAMES), "'x' where a number is needed"),
        (pd.DataFrame([[pd.Timestamp(0)] * 6], columns=NAMES), "where a number is needed"),
        (pd.DataFrame([[1j] * 6], columns=NAMES), "neither numbers nor strings"),
    ],
)
def test_bad_rows_are_refused(rows, words):
    with pytest.raises(ValueError, match=words):
        Perceptron().fit(X, y).predict(rows)


@frames
def test_columns_are_matched_by_name(frame):
    columns = dict(zip(NAMES, X.T, strict=True))
    model = Perceptron().fit(frame(columns), y)
    assert model.feature_names_in_.tolist() == NAMES
    shuffled = frame({"note": ["x"] * 200} | dict(reversed(columns.items())))
    assert np.array_equal(model.decision_function(shuffled), model.decision_function(X))
    with pytest.raises(ValueError, match=r"(lacks columns|has no column) .*'a'"):
        model.predict(frame({"z" if name == "a" else name: v for name, v in columns.items()}))
    assert not hasattr(model.fit(X, y), "feature_names_in_")


def test_one_column_is_matched_by_name_too():
    model = Perceptron().fit(pd.DataFrame({"age": X[:, 0]}), y)
    with pytest.raises(ValueError, match="lacks columns"):
        model.predict(pd.DataFrame({"height": X[:, 0]}))


@frames
def test_strings_are_categories(frame):
    colours = np.array(["blue", "green", "red"])[np.arange(200) % 3]
    model = Perceptron(rule="margin", scale="none", eta0=1).fit(
        frame({"a": X[:, 0], "colour": colours}), y
    )
    one_hot = np.column_stack([X[:, 0], np.eye(3)[np.arange(200) % 3]])
    np.testing.assert_allclose(model.coef_, clone(model).fit(one_hot, y).coef_, atol=1e-5)
    unknown = model.decision_function(frame({"a": [0, 0, 0], "colour": ["pink", None, "?"]}))
    assert np.allclose(unknown, model.intercept_)


def test_a_categorical_type_makes_numbers_categories():
    ward = np.arange(200) % 3
    rows = pd.DataFrame({"2": X[:, 0], "1": pd.Categorical(ward)})
    model = Perceptron().fit(rows, ward == 1)
    assert model.coef_.shape == (1, 4)
    assert model.score(rows.astype(float), ward == 1) == 1


def test_numbers_with_a_missing_mark_stay_numbers():
    numbers = np.where(np.arange(200) % 9, X[:, 0], np.nan)
    strings = ["?" if np.isnan(x) else str(x) for x in numbers]
    models = [Perceptron().fit(pd.DataFrame({"a": column}), y) for column in (numbers, strings)]
    assert np.array_equal(models[0].coef_, models[1].coef_)


def test_identifiers_are_left_out_with_a_warning():
    rows = pd.DataFrame({"patient": [f"P{i}" for i in range(200)], "a": X[:, 0]})
    with pytest.warns(UserWarning, match="left out column 'patient'") as caught:
        model = Perceptron().fit(rows, y)
    assert caught[0].filename == __file__
    assert np.array_equal(model.predict(rows), Perceptron().fit(X[:, :1], y).predict(X[:, :1]))


def reviews():
    words = ["the", "film", "plot", "was", "rather", "quite", "and", "its", "cast", "music"]
    choose = np.random.default_rng(1).choice
    return [" ".join([*choose(words, 6), ["dreadful", "wonderful"][label]]) for label in y]


@pytest.mark.parametrize("kind", [Perceptron, MultilayerPerceptron])
@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_a_list_of_strings_is_text(kind, form):
    model = kind().fit(form(reviews()), y)
    assert model.predict(form(["WONDERFUL music", "a dreadful film"])).tolist() == [1, 0]
    assert len(model.predict([None, "", "film"])) == 3


@frames
def test_text_beside_numbers_and_categories(frame):
    rows = {"review": reviews(), "length": X[:, 2], "kind": ["short", "long"] * 100}
    model = Perceptron().fit(frame(rows), y)
    new = {"kind": ["long"] * 2, "length": [3, 3], "review": ["so wonderful", "so dreadful"]}
    assert model.predict(frame(new)).tolist() == [1, 0]


def test_a_nul_is_refused_and_not_cut_off():
    with pytest.raises(ValueError, match="NUL"):
        Perceptron().fit(["a\0b", "c"], [0, 1])
