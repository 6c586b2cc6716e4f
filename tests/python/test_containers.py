"""One table, in every format and kind of frame."""

import gzip
import io
import resource
import zipfile
from decimal import Decimal

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import generated
from command import predictions, refusal, run, run_json, write
from percep import Perceptron


@pytest.fixture(scope="module")
def table():
    frame = generated.table(300, columns=3)
    frame.loc[::9, "x1"] = np.nan
    frame.insert(0, "nr_of_line", np.arange(300))
    frame.insert(1, "seen", pd.date_range("2021-03-01", periods=300).date)
    return frame


def scores(path, *options):
    run("train", path, *options, "-o", "model")
    return pd.read_csv(io.StringIO(run("predict", "model", path, *options, "--scores").stdout))[
        "score"
    ]


WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="openpyxl"),
    "titled.xlsx": lambda frame, path: frame.to_excel(
        path, index=False, startrow=2, startcol=1, engine="xlsxwriter"
    ),
    "jsonl": lambda frame, path: frame.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("ending", WRITERS)
def test_every_format_gives_the_same_scores(table, ending):
    WRITERS[ending](table, f"t.{ending}")
    np.testing.assert_allclose(
        scores(f"t.{ending}"), scores(generated.save(table, "t.csv")), atol=1e-5
    )


FRAMES = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.astype(object),
    "decimals": lambda frame: frame.assign(x0=[Decimal(str(x)) for x in frame["x0"]]),
    "polars": pl.from_pandas,
    "polars categories": lambda frame: pl.from_pandas(frame).cast({"site": pl.Categorical}),
    "pyarrow": pa.Table.from_pandas,
    "pyarrow slices": lambda frame: pa.concat_tables(
        [(whole := pa.Table.from_pandas(frame))[:77], whole[77:]]
    ),
    "duckdb": lambda frame: duckdb.sql("select * replace (x0::decimal(12, 3) as x0) from frame"),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_every_frame_gives_the_files_scores(table, kind):
    X = table.drop(columns="label")
    with pytest.warns(UserWarning, match="left out column '(nr_of_line|seen)'"):
        model = Perceptron().fit(FRAMES[kind](X), table["label"])
    assert model.feature_names_in_.tolist() == X.columns.tolist()
    found = model.decision_function(FRAMES[kind](X[X.columns[::-1]]))
    np.testing.assert_allclose(found, scores(generated.save(table, "t.csv")), atol=1e-5)


def test_a_numeric_frame_keeps_a_weight_for_each_column(table):
    X = table[["nr_of_line", "x0", "x2"]]
    with pytest.warns(UserWarning, match="nr_of_line"):
        model = Perceptron().fit(X, table["label"])
    expected = X.to_numpy() @ model.coef_[0] + model.intercept_
    np.testing.assert_allclose(model.decision_function(X.to_numpy()), expected, atol=1e-4)
    assert model.feature_importances_[0] == 0


@pytest.mark.parametrize("names", [[7, 3], [1, 0], [("a", "x"), ("a", "y")]])
def test_names_of_any_type_are_matched(table, names):
    X = table[["x0", "x2"]].set_axis(pd.Index(names), axis=1)
    model = Perceptron().fit(X, table["label"])
    assert np.array_equal(model.decision_function(X.iloc[:, ::-1]), model.decision_function(X))


def test_booleans_match_with_and_without_a_gap():
    whole, gappy = (
        pd.DataFrame({"flag": [True, False] * 20}),
        pd.DataFrame({"flag": [True, False] * 19 + [None, False]}),
    )
    for first, second in (whole, gappy), (gappy, whole):
        model = Perceptron().fit(first, [1, 0] * 20)
        assert model.predict(second)[:4].tolist() == [1, 0, 1, 0]
        model.save("model")
        assert predictions("model", write("t.csv", "flag\nTrue\nFALSE\n")) == ["1", "0"]


def test_a_sheet_is_chosen_by_name_and_formulas_need_their_values():
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    book.active.append(["=1+1", "a"])
    sheet = book.create_sheet("Data")
    for row in [["Trial export"], ["x", "y"], *[[i % 5, "ab"[i % 2]] for i in range(12)]]:
        sheet.append(row)
    book.save("t.xlsx")
    assert run_json("train", "t.xlsx", "--sheet", "data")["rows"] == 12
    assert "cell A2 has a formula with no value" in refusal("train", "t.xlsx")
    assert "'Data'" in refusal("train", "t.xlsx", "--sheet", "other", status=2)


def test_value_labels_and_declared_missing_values_are_honoured():
    frame = pd.DataFrame(
        {"arm": [1.0, 2] * 10, "age": [31.0, 40, 55, 62, 0] * 4, "y": [0.0, 1] * 10}
    )
    labels = {"arm": {1: "placebo", 2: "drug"}, "y": {0: "alive", 1: "dead"}}
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels=labels, missing_ranges={"age": [0]})
    found = run_json("train", "t.sav", "-o", "model")
    assert (found["classes"], found["data"]["missing"]) == (["alive", "dead"], {"age": 4})
    assert "arm=drug" in run_json("show", "model")["features"]


def test_genes_by_samples_are_transposed(table):
    frame = table[["x0", "x2", "label"]].rename(index=lambda i: f"GSM{i}").rename_axis("gene")
    frame.T.rename_axis("gene").to_csv("genes.tsv", sep="\t")
    frame.to_csv("samples.csv")
    assert scores("genes.tsv", "--transpose").equals(scores("samples.csv"))


def test_oranges_header_names_the_class_and_what_is_no_input():
    rows = "".join(f"{'ab'[i % 2]}\t{i % 3}\t{i % 7}\t{i % 4}\n" for i in range(30))
    found = run_json("train", write("t.tab", "y\tk\tx\tm\nd\td\tc\tc\nclass\t\t\tmeta\n" + rows))[
        "data"
    ]
    assert (found["label"], found["numeric"], found["categorical"]) == ("y", 1, 1)


def test_small_oddities_of_files_are_read():
    text = "x,y\n1,cat\n2,dog\n1e-400,cat\n3,do"
    assert run_json("train", write("t.gz", gzip.compress(text.encode()) + bytes(900)))["rows"] == 4
    assert "do" in run_json("train", write("t", text), "--encoding", "cp1258")["classes"]
    np.save("x.npy", np.array([[0.5], [1.5]] * 3, np.float16))
    np.save("y.npy", np.array([2**53, 2**53 + 1] * 3))
    assert len(run_json("train", "x.npy", "--labels", "y.npy")["classes"]) == 2


def bomb():
    pd.DataFrame({"x": [1], "y": [2]}).to_excel("plain.xlsx", engine="openpyxl")
    with (
        zipfile.ZipFile("plain.xlsx") as plain,
        zipfile.ZipFile("t", "w", zipfile.ZIP_DEFLATED) as out,
    ):
        for name in plain.namelist():
            out.writestr(name, b" " * (200 << 20) if "sheet1" in name else plain.read(name))


@pytest.mark.parametrize("make", [bomb, lambda: write("t", '{"a":' * 5000 + "1" + "}" * 5000)])
def test_input_past_a_limit_is_refused_in_little_memory(make):
    make()
    message = refusal(
        "train", "t", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (150 << 20,) * 2)
    )
    assert "limit" in message
