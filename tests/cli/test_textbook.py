"""The command as an answer key, and the textbook's other rules beside the rest of the product."""

import re
from pathlib import Path

import numpy as np
import pytest

from command import EXAMPLES, predictions, refusal, run, run_json, write, write_table

AND, XOR = EXAMPLES / "and.csv", EXAMPLES / "xor.csv"
PAPER = ["--rule", "classic", "--rate", 0.1, "--init", "zero"]
LEARNERS = {
    "delta": ["--rule", "delta"],
    "winnow": ["--rule", "winnow"],
    "voted": ["--rule", "classic", "--keep", "voted"],
    "voted-single": ["--rule", "margin", "--keep", "voted"],
    "pocket": ["--rule", "classic", "--keep", "best"],
    "network": ["--rule", "delta", "--hidden", 3],
}


def test_and_at_a_tenth():
    report = run_json("train", AND, *PAPER, "-o", "model")
    model = run_json("show", "model")
    assert (report["epochs"], report["stop"]) == (6, "converged")
    assert (model["weights"], model["bias"]) == ([[0.2, 0.1]], [-0.3])
    assert predictions("model", AND) == ["0", "0", "0", "1"]


def test_a_book_where_zero_is_negative():
    """Worked with `y = 1 if w·x + b > 0 else 0`, AND ends at 2, 1 and -2."""
    run("train", AND, *PAPER, "--positive", 0, "-o", "model")
    model = run_json("show", "model")
    assert (model["weights"], model["bias"]) == ([[-0.2, -0.1]], [0.2])


def test_table_of_steps():
    lines = [
        line.split() for line in run("train", AND, *PAPER, "--steps", "--quiet").stdout.splitlines()
    ]
    table = lines[
        lines.index(["epoch", "row", "a", "b", "target", "score", "verdict", "w1", "w2", "b"]) + 1 :
    ]
    assert len(table) == 1 + 24
    assert table[0] == ["start", "0", "0", "0"]
    assert table[4] == ["1", "4", "1", "1", "+1", "-0.1", "wrong", "0.1", "0.1", "0"]
    assert table[-1] == ["6", "4", "1", "1", "+1", "0", "right", "0.2", "0.1", "-0.3"]


def test_steps_name_the_rows_of_a_shuffled_stream():
    iris = EXAMPLES / "iris.csv"
    options = ["--rule", "classic", "--shuffle", "--stream", "--epochs", 1, "--steps"]
    steps = run_json("train", iris, *options)["steps"]
    rows = [line.split(",") for line in iris.read_text().splitlines()]
    assert sorted(step["row"] for step in steps) == list(range(1, 151))
    for step in steps:
        *inputs, label = rows[step["row"]]
        assert (step["inputs"], step["target"]) == (list(map(float, inputs)), label)


def test_report_has_a_frame_for_each_update():
    run("train", AND, *PAPER, "--steps", "--report", "page.html")
    moments = re.findall(r'class="moment".*?>(.*?)<', Path("page.html").read_text())
    assert moments[:3] == ["the start", "after epoch 1, row 1", "after epoch 1, row 4"]
    assert len(moments) == 1 + 11 + 1


def test_a_long_table_says_where_it_ends():
    output = run("train", XOR, *PAPER, "--steps", "--epochs", 30000).stdout
    shown = len(re.findall(r"^\d+ .*(?:right|wrong)", output, re.MULTILINE))
    assert f"ends here, {120000 - shown:,} steps before" in output


def test_back_propagation_on_one_row():
    """Han, Kamber and Pei's worked example, which rounds to three places."""
    write("row.csv", "x1,x2,x3,label\n1,0,1,1\n")
    start = "0.2,0.4,-0.5,-0.4,-0.3,0.1,0.2,0.2,-0.3,-0.2,0.1"
    options = ["--rule", "delta", "--hidden", 2, "--rate", 0.9, "--epochs", 1, "--steps"]
    (step,) = run_json("train", "row.csv", *options, "--init", start)["steps"]
    hidden, output = step["layers"]
    assert hidden["activations"] + output["activations"] == pytest.approx(
        [0.332, 0.525, 0.474], abs=1e-3
    )
    assert hidden["deltas"] + output["deltas"] == pytest.approx(
        [-0.0087, -0.0065, 0.1311], abs=1e-4
    )
    assert output["weights"][0] + output["bias"] == pytest.approx([-0.261, -0.138, 0.218], abs=1e-3)


@pytest.mark.parametrize(
    "options", [[], ["--rule", "classic"], ["--rule", "delta"], ["--margin", 1]]
)
def test_xor_is_explained(options):
    output = run("train", XOR, *options).stdout
    assert "no line separates the classes" in output
    assert "--hidden" in output


def test_too_few_epochs_are_told_from_xor():
    assert "with enough --epochs" in run("train", AND, *PAPER, "--epochs", 2).stdout
    assert "separates" not in run("train", AND, *PAPER).stdout


def disjunction(classes=2):
    rows = (np.random.default_rng(0).random((200, 8)) < 0.25).astype(int)
    labels = np.where(rows[:, 0] | rows[:, 1], 1, 0)
    labels[:6] ^= 1
    if classes == 3:
        rows[:, :3] = np.eye(3)[labels := np.arange(200) % 3]
    return write_table("rows.csv", rows.tolist(), labels)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("options", LEARNERS.values(), ids=LEARNERS)
def test_streams_folds_saving_and_resuming(options, classes):
    rows = disjunction(classes)
    run("train", rows, *options, "--epochs", 12, "-o", "whole")
    run("train", rows, *options, "--epochs", 12, "--stream", "-o", "streamed")
    run("train", rows, *options, "--epochs", 1, "-o", "part")
    run("train", rows, "--resume", "part", "--epochs", 12, "-o", "resumed")
    scores = [
        run("predict", name, rows, "--scores").stdout for name in ("whole", "streamed", "resumed")
    ]
    assert scores[0] == scores[1] == scores[2]
    assert run_json("cv", rows, *options, "--epochs", 12)["accuracy"] > 0.8


@pytest.mark.parametrize("name", ["delta", "winnow", "network"])
def test_export(name):
    rows = disjunction()
    run("train", rows, *LEARNERS[name], "--epochs", 5, "-o", "model")
    assert (
        " 0 of 200 predictions differ"
        in run("export", "model", "--check", rows, "-o", "model.h").stdout
    )


@pytest.mark.parametrize("to", ["c", "c-int"])
@pytest.mark.parametrize("start", ["zero", "0.3,-0.1,0.2", "0.7,0.6,-0.1"])
@pytest.mark.parametrize("gate", ["0001", "1000", "0010"])
def test_a_row_on_the_boundary_keeps_its_class_in_an_export(gate, start, to):
    write_table("gate.csv", [[0, 0], [0, 1], [1, 0], [1, 1]], gate)
    run("train", "gate.csv", "--rule", "classic", "--init", start, "-o", "model")
    report = run("export", "model", "--to", to, "--check", "gate.csv", "-o", "model.h").stdout
    assert " 0 of 4 predictions differ" in report


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--rule winnow --rate 0.5", "above 1"),
        ("--rule winnow --no-bias", "threshold"),
        ("--rule winnow --batch all", "--batch"),
        ("--rule winnow --init zero", "weights of 1"),
        ("--rule winnow --init 1,1,2", "minus the threshold"),
        ("--rule delta --keep voted", "at every row"),
        ("--rule classic --keep voted --l2 0.1", "at every row"),
        ("--hidden 2 --steps", "needs --rule delta"),
        ("--hidden 2 --rule delta --solver adam", "plain steps"),
        ("--hidden 2 --rule delta --init 1,2,3", "needs 9 numbers"),
        ("--hidden 600 --rule delta --steps", "up to 1000 weights"),
    ],
)
def test_refusals(options, reason):
    assert reason in refusal("train", AND, *options.split(), status=2)


def test_refusals_of_data_and_exports():
    assert "'sepal_length' has 5.1" in refusal("train", EXAMPLES / "iris.csv", "--rule", "winnow")
    run("train", AND, *LEARNERS["voted"], "-o", "voted")
    assert "--keep average" in refusal("export", "voted")
    run("train", AND, *LEARNERS["winnow"], "-o", "winnow")
    assert "--rule winnow" in refusal("export", "winnow", "--learn", status=2)
