"""Several ranks on this machine."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import generated
from command import EXAMPLES, PERCEP, run, run_json, write

pytestmark = pytest.mark.skipif(
    not (shutil.which("mpirun") and Path(PERCEP).with_name("libpercep_mpi.so").exists()),
    reason="needs Open MPI",
)
# Shared memory only, so that no rank needs a network.
MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader "
    "--mca mpi_yield_when_idle 1 -n"
)


def launch(ranks, *arguments):
    words = [*MPIRUN.split(), ranks, PERCEP, "train", *arguments, "--mpi", "--json", "-o", "shared"]
    return subprocess.Popen(
        list(map(str, words)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def train(ranks, *arguments):
    job = launch(ranks, *arguments)
    output, errors = job.communicate(timeout=300)
    assert job.returncode == 0, errors
    return json.loads(output)


def assert_as_accurate_as_one_process(ranks, files, test):
    alone, report = run_json("train", *files, "-o", "alone"), train(ranks, *files)
    for key in ("rows", "features", "classes"):
        assert report[key] == alone[key]
    expected = run_json("eval", "alone", test)["accuracy"]
    assert run_json("eval", "shared", test)["accuracy"] >= expected - 0.005


@pytest.mark.parametrize("ranks", [2, 4])
def test_a_file_sorted_by_class(ranks):
    generated.save(generated.table(30000, classes=3).sort_values("label"), "rows.csv")
    assert_as_accurate_as_one_process(
        ranks, ["rows.csv"], generated.save(generated.table(20000, classes=3, seed=1), "test.csv")
    )


def test_many_files_of_one_class_each():
    frame = generated.table(24000, classes=3).sort_values("label")
    files = [generated.save(frame[i * 3000 : (i + 1) * 3000], f"{i}.csv") for i in range(8)]
    assert_as_accurate_as_one_process(
        2, files, generated.save(generated.table(20000, classes=3, seed=1), "test.csv")
    )


@pytest.mark.parametrize(
    "lines", [generated.sentences, lambda rows, seed=0: generated.sparse_lines(rows, 300, 3, seed)]
)
def test_text_and_sparse_rows(lines):
    write("test", "".join(lines(5000, seed=1)))
    assert_as_accurate_as_one_process(2, [write("rows", "".join(lines(20000)))], "test")


def test_ranks_without_rows():
    report = train(4, EXAMPLES / "and.csv")
    assert (report["rows"], report["stop"]) == (4, "optimum")


def test_a_full_batch_is_exact():
    generated.save(generated.table(5000, classes=3).round(), "rows.csv")
    options = [
        "rows.csv",
        "--rule=margin",
        "--batch",
        "all",
        "--scale",
        "none",
        "--rate",
        1,
        "--precision",
        "double",
    ]
    run("train", *options, "-o", "alone")
    train(3, *options)
    for key in ("weights", "bias"):
        np.testing.assert_array_equal(
            run_json("show", "shared")[key], run_json("show", "alone")[key]
        )


def test_a_team_resumes_exactly():
    generated.save(generated.table(5000), "rows.csv")
    train(2, "rows.csv", "--epochs", 4)
    four = Path("shared").read_bytes()
    train(2, "rows.csv", "--epochs", 2, "--checkpoint", "two")
    train(2, "rows.csv", "--epochs", 4, "--resume", "two")
    assert Path("shared").read_bytes() == four


def test_a_bad_line_ends_the_job():
    lines = generated.table(20000).to_csv(index=False).splitlines(keepends=True)
    lines[19321] = "oops" + lines[19321]
    job = launch(3, write("rows.csv", "".join(lines)))
    assert "line 19322" in job.communicate(timeout=300)[1]
    assert job.returncode == 1
    assert os.listdir() == ["rows.csv"]


def test_a_dead_rank_ends_the_job():
    job = launch(
        2,
        generated.save(generated.table(5000), "rows.csv"),
        "--epochs",
        10**9,
        "--rule=margin",
        "--checkpoint",
        "state",
    )
    while not Path("state").exists() and job.poll() is None:
        time.sleep(0.01)
    subprocess.run(["pkill", "-KILL", "--newest", "--parent", str(job.pid)], check=True)
    assert "signal 9" in "".join(job.communicate(timeout=300))
    assert job.returncode != 0
    assert not Path("shared").exists()
    assert run_json("show", "state")["stop"] == "unfinished"


def test_crosses_and_a_hashed_category():
    random = np.random.default_rng(0)
    site, day, hour = random.integers([150_000, 4, 4], size=(900_000, 3)).T
    rows = (f"s{s},d{d},h{h},{(d + h) % 2}\n" for s, d, h in zip(site, day, hour, strict=True))
    path = write("rows.csv", "site,day,hour,label\n" + "".join(rows))
    found = train(2, path, "--cross", "day:hour", "--categorical", "site", "--epochs", 1)
    assert found["rows"] == 900_000
    assert b"(hashed " in Path("shared").read_bytes()
    assert run_json("eval", "shared", path)["accuracy"] == 1
