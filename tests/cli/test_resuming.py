"""Going on from a model: what it notices, and what it must not measure on rows that it has seen."""

import numpy as np
import pytest

import generated
from command import run, run_json, write, write_table


def noise(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)).round(3), rng.integers(0, 2, rows)


@pytest.mark.parametrize("rule", ["logistic", "margin"])
def test_a_corrected_column_among_many_is_noticed(rule):
    rows, labels = noise(60, 100)
    rows[:, 0] = 10 * labels - 5
    run("train", write_table("wrong.csv", rows, labels), "--rule", rule, "-o", "model")
    rows[:, 0] *= -1
    found = run_json("train", write_table("right.csv", rows, labels), "--resume", "model")
    assert found["train_errors"] == 0


def test_a_corrected_second_text_is_noticed():
    def table(words):
        lines = [f"the same old words,{words[i % 2]} today,{i % 2}\n" for i in range(60)]
        return write("notes.csv", "first,second,label\n" + "".join(lines))

    run("train", table(["sunny", "bleak"]), "--text", "first,second", "-o", "model")
    assert run_json("train", table(["bleak", "sunny"]), "--resume", "model")["train_errors"] == 0


@pytest.mark.parametrize("rule", ["logistic", "margin"])
def test_validation_after_a_line_is_added_is_not_on_rows_that_were_learned(rule):
    rows, labels = noise(301, 400)
    options = ["--rule", rule, "--validate", "0.3"]
    run("train", write_table("old.csv", rows[1:], labels[1:]), *options, "-o", "model")
    found = run_json("train", write_table("new.csv", rows, labels), "--resume", "model")
    assert found["validation_errors"] > 30


@pytest.mark.parametrize("rule", ["logistic", "margin"])
def test_resuming_with_validation_gives_the_straight_runs_bytes(rule, tmp_path):
    data = generated.save(generated.table(600), "rows.csv")
    options = ["--rule", rule, "--validate", "0.2"]
    run("train", data, *options, "--epochs", "40", "-o", "straight")
    run("train", data, *options, "--epochs", "2", "-o", "start")
    run("train", data, "--resume", "start", "--epochs", "40", "-o", "resumed")
    run("train", data, "--resume", "resumed", "-o", "again")
    straight = (tmp_path / "straight").read_bytes()
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "again").read_bytes() == straight


@pytest.mark.parametrize("command", ["cv", "compare"])
def test_folds_warn_once_of_a_model_that_finds_no_one(command):
    rows, _ = noise(400, 2)
    data = write_table("rare.csv", rows, np.random.default_rng(1).random(400) < 0.04)
    assert run(command, data).stderr.count("predicts 'False' for every") == 1
