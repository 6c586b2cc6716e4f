"""Rows that come through a pipe: one true pass, checkpoints, prompt answers and hashing."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from command import PERCEP, predictions, refusal, run, run_json, write

HEADER = "visit,shopper,item,price,label\n"


def lines(first, count, shoppers=(0, 6), form="{0},u{1},i{2},{3},{4}\n"):
    """The label is a property of the pair, and of neither column alone."""
    random = np.random.default_rng(first)
    users, items = random.integers(*shoppers, size=count), random.integers(6, size=count)
    rows = zip(
        range(first, first + count), users, items, random.random(count).round(2), strict=True
    )
    return "".join(form.format(*row, (row[1] + row[2]) % 2) for row in rows)


def start(*arguments):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([PERCEP, *map(str, arguments)], text=True, **pipes)


def feed(process, text, rows):
    """Returns once the process says that it has learned so many rows."""
    process.stdin.write(text)
    process.stdin.flush()
    for line in process.stderr:
        if f" {rows} rows, each scored" in line:
            return
    pytest.fail("the process ended")


@pytest.mark.parametrize(
    ("header", "form"),
    [(HEADER, "{0},u{1},i{2},{3},{4}\n"), ("", "{4} |shopper u{1} |item i{2} |price p:{3}\n")],
    ids=["csv", "vw"],
)
def test_an_endless_stream_leaves_a_checkpoint_that_knows_late_categories(header, form):
    options = ["--epochs", 1, "--cross", "shopper:item", "--checkpoint", "run.percep"]
    with start("train", "-", *options) as process:
        feed(process, header + lines(1, 2000, form=form), 2000)
        feed(process, lines(2001, 2000, (6, 12), form), 4000)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    test = write("test", header + lines(9000, 500, (0, 12), form))
    assert run_json("eval", "run.percep", test)["accuracy"] == 1
    assert run_json("show", "run.percep")["epochs"] == 1
    assert not list(Path().glob(".percep*"))


def test_a_long_pipe_is_one_pass_with_no_copy_on_disk():
    padding = "x" * 300
    text = "note," + HEADER + lines(1, 240_000, form=padding + ",{0},u{1},i{2},{3},{4}\n")
    text += f"{padding},0,u1,i1,0.5,\n" + f"{padding},0,u99,i99,0.5,late\n" * 50
    options = ["--epochs", 1, "--stream", "--cross", "all", "--ignore", "note", "-o", "m.percep"]
    found = run_json("train", "-", *options, stdin=text, env={"TMPDIR": "/nonexistent"})
    assert (found["rows"], found["epochs"], found["classes"]) == (240_050, 1, ["0", "1", "late"])
    assert found["class_counts"][2] == 50
    assert sum(found["class_counts"]) == 240_050
    assert found["progressive"]["accuracy"] > 0.99
    assert "train_errors" not in found
    assert run_json("eval", "m.percep", write("t.csv", HEADER + lines(7, 300)))["accuracy"] == 1
    broken = text + "too,short\n"
    assert "line 240053" in refusal("train", "-", *options, stdin=broken)


def test_a_short_pipe_gives_the_model_of_its_file():
    path = write("t.csv", HEADER + lines(1, 3000))
    run("train", path, "--epochs", 1, "-o", "file.percep")
    run("train", "-", "--epochs", 1, "-o", "pipe.percep", stdin=path.read_text())
    assert Path("pipe.percep").read_bytes() == Path("file.percep").read_bytes()


def test_a_table_is_answered_a_line_at_a_time():
    run("train", write("t.csv", HEADER + lines(1, 2000)), "--cross", "all", "-o", "m.percep")
    with start("predict", "m.percep", "-") as process:
        process.stdin.write("item,price,shopper\n")
        process.stdin.flush()
        time.sleep(0.6)  # Past the wait for a sample, so that the header stands alone.
        for row, answers in ("i1,0.5,u2\n", ["prediction\n", "1\n"]), ("i3,0.1,u5\n", ["0\n"]):
            process.stdin.write(row)
            process.stdin.flush()
            assert [process.stdout.readline() for _ in answers] == answers
        process.stdin.close()
        assert process.wait() == 0


def test_resuming_crosses_keeps_old_pairs_and_learns_new_ones():
    run("train", write("a.csv", HEADER + lines(1, 2000)), "--cross", "all", "-o", "a.percep")
    later = lines(3000, 2000, (6, 9)).replace(",i0,", ",i6,")
    run("train", write("b.csv", HEADER + later), "--resume", "a.percep", "-o", "b.percep")
    assert [run_json("eval", "b.percep", path)["accuracy"] for path in ("a.csv", "b.csv")] == [1, 1]


def test_a_category_of_very_many_values_is_hashed():
    """The last values come after those that keep their names, and still teach their labels."""
    random = np.random.default_rng(0)
    sites = np.concatenate(
        [np.tile(np.arange(140_000), 3), np.repeat(np.arange(140_000, 140_100), 20)]
    )
    labels = np.where(sites < 140_000, random.integers(2, size=len(sites)), sites % 2)
    text = "".join(
        f"s{site},{i % 7},{label}\n"
        for i, (site, label) in enumerate(zip(sites, labels, strict=True))
    )
    path = write("t.csv", "site,day,label\n" + text)
    assert (
        "'site' has over 131072 values"
        in run("train", path, "--epochs", 1, "-o", "m.percep").stderr
    )
    assert b"s140050" not in Path("m.percep").read_bytes()
    new = write("new.csv", "site,day\n" + "".join(f"s{140_000 + i},1\n" for i in range(100)))
    assert predictions("m.percep", new) == ["0", "1"] * 50
    assert "'site' is hashed" in refusal("export", "m.percep", "-o", "m.h")


def test_many_identifiers_are_still_left_out():
    text = "".join(f"k{i * 7919 % 1_000_003},{i % 7},{i % 3 % 2}\n" for i in range(200_000))
    result = run("train", write("t.csv", "key,day,label\n" + text), "--epochs", 1)
    assert "key (identifier)" in result.stdout
    assert "hashed" not in result.stderr
