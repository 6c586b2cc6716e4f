"""Streams, several files, checkpoints and resumed runs."""

import os
import random
import resource
import subprocess
import time
from pathlib import Path

import pytest

import generated
from command import EXAMPLES, PERCEP, predictions, refusal, run, run_json, write

CANCER = EXAMPLES / "breast-cancer-train.csv"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """More rows than a stream keeps in memory; the last ones bring a new class and category."""
    folder, frame = tmp_path_factory.mktemp("large"), generated.table(120000, 20, 3)
    frame.loc[119990:, ["site", "label"]] = ["overseas", "rare"]
    frame.insert(0, "w", [0, 1, 2] * 40000)
    generated.save(frame, folder / "mixed.csv")
    generated.save(frame.sort_values("label", kind="stable"), folder / "sorted.csv")
    generated.save(generated.table(20000, 20, 3, seed=1).assign(w=1), folder / "test.csv")
    return folder


def accuracy(large, *options, **more):
    report = run_json("train", *options, "--epochs", 4, "-o", "model", **more)
    return report, run_json("eval", "model", large / "test.csv")["accuracy"]


@pytest.mark.parametrize("name", ["mixed.csv", "sorted.csv"])
def test_a_stream_learns_as_well_as_memory(large, name, tmp_path):
    _, in_memory = accuracy(large, large / "mixed.csv")
    report, streamed = accuracy(
        large, "-", "--stream", stdin=(large / name).read_bytes(), env={"TMPDIR": str(tmp_path)}
    )
    assert report["data"]["streamed"]
    assert report["classes"] == ["c0", "c1", "c2", "rare"]
    assert "site=overseas" in run_json("show", "model")["features"]
    assert streamed == pytest.approx(in_memory, abs=0.003)
    assert os.listdir() == ["model"]


def test_rows_sorted_by_class_learn_as_well_in_memory(large):
    assert accuracy(large, large / "sorted.csv")[1] == pytest.approx(
        accuracy(large, large / "mixed.csv")[1], abs=0.003
    )


def assert_streams_alike(*arguments):
    run("train", *arguments, "--epochs", 2, "-o", "held")
    report = run_json("train", *arguments, "--epochs", 2, "--stream", "-o", "streamed")
    assert report["data"]["streamed"]
    assert Path("streamed").read_bytes() == Path("held").read_bytes()


@pytest.mark.parametrize(
    "options",
    ["", "--rule classic", "--validate 0.1", "--calibrate --folds 2", "--weight w", "--hidden 4"],
)
def test_a_stream_gives_the_model_of_memory(large, options):
    assert_streams_alike(large / "mixed.csv", *options.split())


@pytest.mark.parametrize(("rows", "entries"), [(300_001, 2), (3001, 600)])
def test_sparse_rows_of_any_length_stream_alike(rows, entries):
    rng = random.Random(0)
    lines = [
        f"{i % 3} " + " ".join(f"{9 * j + i % 7}:{rng.random():.3f}" for j in range(entries)) + "\n"
        for i in range(210)
    ]
    assert_streams_alike(write("rows.svm", "".join(rng.choices(lines, k=rows))))


@pytest.mark.skipif("PERCEP_SANITIZED" in os.environ, reason="sanitizers reserve terabytes")
def test_a_file_too_large_for_memory_streams_by_itself(large):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (64 << 20, 64 << 20))

    arguments = ["train", *[large / "mixed.csv"] * 8, "--epochs", 1, "--threads", 2]
    result = run(*arguments, "-o", "streamed", preexec_fn=limit)
    assert "960,000 rows" in result.stdout
    assert "streams through a temporary file" in result.stderr
    run(*arguments, "-o", "held")
    assert Path("streamed").read_bytes() == Path("held").read_bytes()


def test_a_full_disk_is_a_clear_error(large):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    assert "TMPDIR" in refusal(
        "train", large / "mixed.csv", "--stream", "-o", "model", preexec_fn=limit
    )
    assert os.listdir() == []


def test_several_files_are_one_data_set():
    frame = generated.table(900)
    run("train", generated.save(frame, "whole.csv"), "-o", "whole")
    generated.save(frame[:500], "a.csv")
    generated.save(frame[500:][frame.columns[::-1]], "b.csv")
    run("train", "a.csv", "b.csv", "-o", "parts")
    assert Path("whole").read_bytes() == Path("parts").read_bytes()
    assert predictions("parts", "a.csv", "b.csv") == predictions("whole", "whole.csv")


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--keep best",
        "--l1 0.001 --l2 0.01",
        "--batch 7 --rule pa",
        "--validate 0.2",
        "--rule classic",
        "--calibrate",
    ],
)
@pytest.mark.parametrize("rest", ["--epochs 4", "--epochs 2", "--more-epochs 2"])
def test_two_epochs_and_two_more_are_four(options, rest):
    run("train", CANCER, *options.split(), "--epochs", 4, "-o", "four")
    run("train", CANCER, *options.split(), "--epochs", 2, "--checkpoint", "two")
    run("train", CANCER, "--resume", "two", *rest.split(), "-o", "resumed")
    assert Path("resumed").read_bytes() == Path("four").read_bytes()


@pytest.mark.parametrize("stream", [[], ["--stream"]])
def test_a_large_run_resumes_exactly(large, stream):
    rows = [large / "mixed.csv", *stream]
    run("train", *rows, "--epochs", 4, "-o", "four")
    run("train", *rows, "--epochs", 2, "-o", "two")
    run("train", *rows, "--resume", "two", "--epochs", 4, "-o", "resumed")
    assert Path("resumed").read_bytes() == Path("four").read_bytes()


def test_kill_9_never_spoils_a_checkpoint():
    generated.save(generated.table(3000), "rows.csv")
    arguments = [PERCEP, "train", "rows.csv", "--epochs", "3000", "--quiet"]
    subprocess.run([*arguments, "-o", "straight"], check=True)
    moments, resume = random.Random(0), []
    for _ in range(12):
        with subprocess.Popen([*arguments, "--checkpoint", "state", *resume]) as process:
            while not Path("state").exists() and process.poll() is None:
                time.sleep(0.001)
            time.sleep(moments.uniform(0, 0.03))
            process.kill()
        resume = ["--resume", "state"]
    subprocess.run([*arguments, *resume, "-o", "resumed"], check=True)
    assert Path("resumed").read_bytes() == Path("straight").read_bytes()


def test_a_finished_model_goes_on_with_new_rows_and_classes():
    lines = (EXAMPLES / "iris.csv").read_text().splitlines(keepends=True)
    run("train", write("two.csv", "".join(lines[:1] + lines[51:])), "--epochs", 5, "-o", "old")
    report = run_json(
        "train", EXAMPLES / "iris.csv", "--resume", "old", "--epochs", 40, "-o", "new"
    )
    assert (report["classes"], report["epochs"]) == (["setosa", "versicolor", "virginica"], 45)
    assert run_json("eval", "new", EXAMPLES / "iris.csv")["accuracy"] > 0.94
    assert "cannot change" in refusal(
        "train", "two.csv", "--resume", "old", "--scale", "none", status=2
    )


def test_rerunning_a_finished_job_changes_nothing():
    job = ["train", CANCER, "--epochs", 3, "--checkpoint", "state"]
    run(*job, "-o", "first")
    run(*job, "--resume", "state", "-o", "again")
    assert Path("first").read_bytes() == Path("again").read_bytes()


def test_new_labels_or_settings_set_a_converged_model_learning_again():
    run("train", EXAMPLES / "and.csv", "--keep", "last", "-o", "and")
    write("nor.csv", "a,b,label\n0,0,1\n0,1,0\n1,0,0\n1,1,0\n")
    run("train", "nor.csv", "--resume", "and", "-o", "nor")
    assert predictions("nor", "nor.csv") == ["1", "0", "0", "0"]
    run("train", EXAMPLES / "and.csv", "--resume", "and", "--margin", 10, "-o", "wide")
    scores = run_json("predict", "wide", EXAMPLES / "and.csv", "--scores")["predictions"]
    assert min(abs(row["score"]) for row in scores) > 10


def test_the_same_rows_are_known_however_they_are_stored(large):
    run("train", large / "mixed.csv", "--stream", "--epochs", 1, "-o", "one")
    assert run_json("train", large / "sorted.csv", "--resume", "one", "--epochs", 2)["epochs"] == 2


@pytest.mark.parametrize("option", ["--validate 0.3", "--init random"])
def test_resuming_refuses_what_would_mislead(option):
    run("train", CANCER, "--validate", 0.2, "-o", "model")
    assert option.split()[0] in refusal(
        "train", CANCER, "--resume", "model", *option.split(), status=2
    )
