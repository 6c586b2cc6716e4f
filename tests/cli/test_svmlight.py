"""svmlight and LIBSVM files."""

import pytest
from table_forms import learned, says, scores, train

from command import predictions, refusal, run, run_json, write

PLAIN = "1 1:5 2:1\n-1 2:3 7:0.5\n1 1:4\n-1\n"
sizes = pytest.mark.parametrize("repeats", [1, 35_000])


@sizes
def test_habits_change_nothing(repeats):
    expected = learned(write("plain", PLAIN * repeats))
    for text in [
        "1 2:1 1:5\n-1 7:0.5 2:3\n1 1:4\n-1\n",
        "# note\n1 1:5 2:1 # 9:9\n-1 2:3 7:0.5#x\n\n1 1:4\n-1 # none\n",
        "+1 qid:3 1:5 2:1\n-1 qid:3 2:3 7:.5\n1.0 qid:4 1:+4e0\n-1 qid:4\n",
        PLAIN.replace(" ", "\t"),
        PLAIN.replace(" ", "  ").replace("\n", " \r\n"),
        PLAIN.replace("\n", "\r"),
    ]:
        assert learned(write("other", text * repeats)) == expected, text


def test_a_long_preamble_does_not_hide_the_format():
    assert train(write("t", "# note\n" * 300 + "1\n" * 300 + PLAIN))["rows"] == 304


def test_an_index_is_the_same_in_every_file():
    options = ["--rule", "classic", "--no-bias"]
    train(write("t", "1 0:1 2:5\n-1 1:3\n"), *options)
    shown = run_json("show", "model.percep")
    weight = dict(zip(shown["features"], shown["weights"][0], strict=True))["2"]
    assert weight > 0
    assert float(scores(write("new", "1 2:5\n")).split(",")[-1]) == 5 * weight


@sizes
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 1:1 1:2", "twice"),
        ("1 1:x", "'1:x'"),
        ("1 1:inf", "'1:inf'"),
        ("1 -1:2", "'-1:2'"),
        ("1:1 2:2", "no label"),
        ("1 4294967297:1", "limit"),
    ],
)
def test_a_bad_line_is_refused(repeats, line, cause):
    message = refusal("train", write("t", PLAIN * repeats + line + "\n"))
    assert says(message, f"line {4 * repeats + 1}:", cause)


@pytest.mark.parametrize("text", ["1 1:0,5 2:1,5\n-1 2:2,5\n", "1 age:3 mass:2\n-1 age:5\n"])
def test_other_pairs_are_not_read_as_words(text):
    assert "line 1" in refusal("train", write("t", text * 2))


def test_narrower_and_wider_files_are_accepted():
    train(write("t", PLAIN))
    wider = run("predict", "model.percep", write("wide", "1 1:4 8:2 900:1\n"), "--scores")
    assert wider.stdout == scores(write("narrow", "1:4\n"))
    assert "ignored 2 values" in wider.stderr
    assert len(predictions("model.percep", write("bare", "1\n-1\n"))) == 2
    assert run_json("eval", "model.percep", "wide")["rows"] == 1
    assert run_json("cv", "t", "--folds", 2)["rows"] == 4


def test_memory_follows_the_indices_seen():
    path = write("t", "1 2000000000:1\n-1 1:1\n")
    train(path)
    assert predictions("model.percep", path) == ["1", "-1"]
    assert len(run_json("show", "model.percep")["features"]) == 2
