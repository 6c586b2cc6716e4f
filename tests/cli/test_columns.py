"""What each column is taken for, by what its values do in the whole file."""

import numpy as np
import pandas as pd
import pytest

from command import predictions, refusal, run, run_json, write
from generated import save

rng = np.random.default_rng(0)


def frame(rows=120, **columns):
    """Sorted by class, with two inputs that say nothing."""
    noise = np.random.default_rng(1).normal(size=(rows, 2)).round(3)
    label = np.where(np.arange(rows) < rows // 2, "sick", "well")
    return pd.DataFrame({**columns, "a": noise[:, 0], "b": noise[:, 1], "outcome": label})


def decided(table, *options):
    data = run_json("train", save(table, "t.csv"), *options, "-o", "model")["data"]
    return {**data, "left_out": {item["column"]: item["reason"] for item in data["left_out"]}}


@pytest.mark.parametrize(
    "values",
    [
        np.arange(120),
        np.arange(1, 121),
        np.arange(5001, 5121),
        rng.permutation(120) + 1,
        np.tile(np.arange(60), 2),
        np.sort(rng.choice(150, 120, replace=False)),
    ],
)
def test_a_counter_is_left_out_under_any_name(values):
    assert decided(frame(lfd=values))["left_out"] == {"lfd": "identifier"}


@pytest.mark.parametrize(
    "values",
    [
        np.arange(120) % 24,
        np.sort(rng.integers(20, 80, 120)),
        rng.integers(100_000, 450_000, 120),
        1_700_000_000 + np.arange(120),
    ],
)
def test_whole_measurements_stay(values):
    table = frame(level=values).assign(outcome=rng.choice(["sick", "well"], 120))
    assert decided(table)["numeric"] == 3


def test_a_counter_that_is_the_only_input_stays():
    assert decided(frame(x=np.arange(120)).drop(columns=["a", "b"]))["numeric"] == 1


@pytest.mark.parametrize("name", ["RID", "study_no", "who", "Tier"])
@pytest.mark.parametrize("spell", [int, lambda i: 1000 + 37 * i, lambda i: f"K{i:03}"])
def test_an_id_within_which_the_label_never_varies_is_the_group(name, spell):
    found = decided(frame(**{name: [spell(i // 5) for i in range(120)]}))
    assert (found["group"], found["left_out"]) == (name, {name: "identifier"})


@pytest.mark.parametrize("name", ["site_id", "movieId", "MGR_ID"])
def test_a_things_id_is_a_category(name):
    found = decided(frame(**{name: 700 + np.arange(120) % 9}))
    assert (found["categorical"], found.get("group")) == (1, None)


def test_the_coarser_id_is_the_group_and_ignoring_it_ends_that():
    table = frame(visit_id=np.arange(120) // 2, patient=np.arange(120) // 6)
    assert decided(table)["group"] == "patient"
    assert decided(table, "--ignore", "patient")["group"] == "visit_id"


def test_ids_whose_stem_is_the_class_are_no_groups():
    kinds = np.repeat(["ash", "box", "elm", "fir", "oak", "yew"], 20)
    table = frame(sample=[f"{kind}_{i}" for i, kind in enumerate(kinds)]).assign(outcome=kinds)
    assert "group" not in decided(table)


LONG = 80_000
LATE = np.arange(LONG) >= LONG - 20_000
MEASURED = rng.normal(50, 9, LONG).round(1)


@pytest.mark.parametrize("stream", [[], ["--stream"]])
@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (np.where(LATE, rng.choice(["red", "blue"], LONG), ""), "categorical"),
        (np.where(LATE, MEASURED.astype(str), "-"), "numeric"),
        (np.char.add("town", (np.arange(LONG) * 7919 % 39_001).astype(str)), "categorical"),
        (
            np.char.add(np.where(LATE, "V", ""), rng.integers(10, 99, LONG).astype(str)),
            "categorical",
        ),
    ],
)
def test_no_role_rests_on_the_first_rows(values, kind, stream):
    table = frame(LONG, late=values, padding="p" * 120).assign(outcome=rng.choice(["a", "b"], LONG))
    found = decided(table, "--epochs", 1, *stream)
    assert (found["left_out"], found[kind]) == (
        {"padding": "constant"},
        1 + 2 * (kind == "numeric"),
    )


def test_a_first_subject_may_fill_the_first_megabyte():
    subjects = np.maximum(np.arange(LONG) - 60_000, 0) // 1000
    table = frame(LONG, subject=subjects).assign(outcome=subjects % 2)
    assert decided(table, "--epochs", 1)["group"] == "subject"


def test_a_late_stray_word_is_an_error_at_its_line():
    table = frame(LONG, dose=np.where(np.arange(LONG) == 70_000, "lots", MEASURED.astype(str)))
    assert "line 70002" in refusal("train", save(table, "t.csv"))
    assert decided(table, "--missing", "lots")["missing"] == {"dose": 1}


@pytest.mark.parametrize("form", ["%a %b %d %H:%M:%S +0000 %Y", "%B %d, %Y at %I:%M %p"])
def test_dates_in_words_are_dates(form):
    dates = pd.date_range("2020-01-01", periods=120, freq="31h").strftime(form)
    assert decided(frame(made=dates))["left_out"] == {"made": "date"}


@pytest.mark.parametrize(
    "codes",
    [("0117", "117"), ("250.10", "250.1"), ("0e869983", "0e393922"), ("1" * 19, "1" * 18 + "2")],
)
def test_codes_stay_distinct(codes):
    table = frame().assign(outcome=list(codes) * 60)
    assert sorted(run_json("train", save(table, "t.csv"))["classes"]) == sorted(codes)


@pytest.mark.parametrize(
    ("cell", "meaning", "count"),
    [
        *[(mark, "", "missing") for mark in (".", "#NULL!", "None", "-", "-999", "9999")],
        ("<0.3", "0.3", "at_limit"),
        ("> 100", "100", "at_limit"),
        ("\u22124.5", "-4.5", None),
    ],
)
def test_a_cell_is_read_as_it_is_meant(cell, meaning, count):
    def table(text):
        return frame(dose=np.where(np.arange(120) % 7, MEASURED[:120].astype(str), text))

    run("train", save(table(meaning), "clean.csv"), "-o", "clean")
    found = decided(table(cell))
    assert not count or found[count] == {"dose": 18}
    scores = [
        run("predict", *pair, "--scores").stdout
        for pair in (("clean", "clean.csv"), ("model", "t.csv"))
    ]
    assert scores[0] == scores[1]
    assert not count or run_json("eval", "model", "t.csv")["data"][count] == {"dose": 18}


def test_missing_none_keeps_sentinels_and_marks():
    table = frame(dose=np.where(np.arange(120) % 7, MEASURED[:120], -999), area=["NA", "EU"] * 60)
    assert "--missing none" in run("train", save(table, "t.csv")).stdout
    assert "missing" not in decided(table, "--missing", "none")


def test_rows_without_a_label_are_left_out_and_counted():
    table = frame()
    run("train", save(table.drop([3, 50]), "clean.csv"), "-o", "clean")
    table.loc[[3, 50], "outcome"] = ["", "NA"]
    assert decided(table)["unlabelled"] == 2
    assert run_json("show", "model")["weights"] == run_json("show", "clean")["weights"]
    assert len(predictions("model", "t.csv")) == 120


@pytest.mark.parametrize("values", [[1] * 60 + [0] * 60, np.linspace(0, 1, 120).round(3)])
def test_an_input_that_gives_the_label_away_is_named(values):
    assert "'later' alone gives" in run("cv", save(frame(later=values), "t.csv")).stderr


@pytest.mark.parametrize(
    "names", [("ckd", "notckd"), ("died", "survived"), ("abnormal", "normal"), ("flu", "no flu")]
)
def test_the_event_is_positive(names):
    table = frame().assign(outcome=list(names) * 60)
    assert run_json("train", save(table, "t.csv"))["positive"] == names[0]


def test_a_threshold_aims_at_the_rarer_class_where_names_do_not_tell():
    path = save(frame().assign(outcome=["alpha", "beta", "beta"] * 40), "t.csv")
    assert run_json("train", path, "--sensitivity", 0.8)["positive"] == "alpha"


def test_single_quotes_are_quotes():
    path = write("t.csv", "'age','kind','y'\n" + "'4','a, b','no'\n'7','it''s','yes'\n" * 9)
    run("train", path, "-o", "model")
    assert run_json("show", "model")["features"] == ["age", "kind=a, b", "kind=it's"]


def test_stray_quotes_are_an_error_at_the_first():
    lines = [f"{i % 7},pipe,{i % 2}" for i in range(60)]
    lines[10], lines[40] = '3,"pipe,1', '3,pipe 2",0'
    assert "line 12" in refusal("train", write("t.csv", "\n".join(["x,item,y", *lines])))


def test_a_word_of_one_row_is_in_no_model(tmp_path):
    notes = [f"seen for {['cough', 'rash'][i % 2]} on day {i},{i % 2}" for i in range(40)]
    notes[4] = "Quibblesworth Quibblesworth had a cough,0"
    run("train", write("t.csv", "\n".join(["note,y", *notes])), "-o", "model", "--report", "r.html")
    for name in "model", "r.html":
        assert b"uibblesworth" not in (tmp_path / name).read_bytes()


def test_a_column_with_no_known_category_is_named():
    decided(frame(sex=["f", "m"] * 60))
    assert "'sex'" in run("predict", "model", save(frame(sex=[1, 2] * 60), "new.csv")).stderr
