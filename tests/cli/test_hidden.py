"""Hidden layers among the other features."""

import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import generated
from command import (
    EXAMPLES,
    PERCEP,
    predictions,
    refusal,
    run,
    run_json,
    write,
    write_table,
)

XOR = EXAMPLES / "xor.csv"


def rings(name="rings.csv", rows=600, columns=2, noise=0.0, seed=0):
    """A disc within a ring, which no line separates."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)).round(3)
    y = (np.hypot(x[:, 0], x[:, 1]) > 1.18) ^ (random.random(rows) < noise)
    return write_table(name, x.tolist(), np.where(y, "ring", "disc"))


def model_bytes(*options):
    run("train", *options, "-o", "model.percep")
    return Path("model.percep").read_bytes()


def test_xor_is_learnt_from_nearly_every_seed():
    errors = [
        run_json("train", XOR, "--hidden", 8, "--seed", seed)["train_errors"] for seed in range(100)
    ]
    assert errors.count(0) >= 98


@pytest.mark.parametrize(
    "options", [[], ["--stream"], ["--solver", "sgd"], ["--activation", "tanh"], ["--calibrate"]]
)
def test_a_bent_boundary_is_learnt(options):
    run("train", rings(), "--hidden", 32, *options, "-o", "model.percep")
    assert run_json("eval", "model.percep", rings("new.csv", seed=1))["accuracy"] > 0.93


def test_the_penalty_follows_the_noise_unless_given():
    def penalty(noise, *options):
        run("train", rings(noise=noise), "--hidden", 32, *options, "-o", "model.percep")
        return load_file("model.percep").get("penalty")

    assert penalty(0.3)[0, -1] > 2 * penalty(0)[0, -1] > 0
    assert penalty(0.3, "--l2", 0) is None


@pytest.mark.parametrize(("rows", "columns"), [(200, 20), (1500, 5)])
def test_noise_is_not_learnt(rows, columns):
    report = run_json("cv", rings(rows=rows, columns=columns, noise=0.5), "--hidden", 64)
    assert report["log_loss"] < np.log(2) + columns / rows / 2 + 0.01  # a linear fit's excess


def test_a_clinical_table_gets_the_log_loss_of_logistic_regression(data):
    table = data / "clinical/pbc.csv"
    linear = run_json("cv", table, "--calibrate")["log_loss"]
    assert run_json("cv", table, "--hidden", 16)["log_loss"] < 1.05 * linear


def test_the_average_is_that_of_the_epochs():
    def bias(*options):
        run(
            "train",
            rings(),
            "--hidden",
            5,
            "--rate",
            0.01,
            "--batch",
            50,
            *options,
            "-o",
            "model.percep",
        )
        return load_file("model.percep")["layer0.bias"]

    first, second = (bias("--keep", "last", "--epochs", epochs) for epochs in (1, 2))
    np.testing.assert_allclose(bias("--epochs", 2), 0.2 * first + 0.8 * second)


@pytest.mark.parametrize("seed", range(4))
def test_a_narrow_network_gets_enough_steps(seed):
    report = run_json("train", EXAMPLES / "iris.csv", "--hidden", 8, "--seed", seed)
    assert report["train_errors"] <= 5


def test_the_positive_class_may_be_the_first():
    run("train", XOR, "--hidden", 16, "--positive", 0, "-o", "model.percep")
    assert predictions("model.percep", XOR) == ["0", "1", "1", "0"]


def test_compare_finds_the_hidden_layer_and_passes_its_size_on():
    report = run_json("compare", rings(), "--hidden", 24, "--l1", 1e-6)
    network = next(result for result in report["results"] if result["name"] == "multilayer")
    assert network["accuracy"] > report["results"][0]["accuracy"] + 0.2
    assert network["command"][-2:] == ["--hidden", "24"]
    run(*network["command"][1:])


@pytest.mark.parametrize(
    "options", [[], ["--solver", "sgd"], ["--stream"], ["--validate", 0.2, "--patience", 50]]
)
def test_a_resumed_run_gives_the_same_bytes(options):
    common = [rings(), "--hidden", "9,5", "--batch", 64, "--class-weight", "balanced", *options]
    whole = model_bytes(*common, "--epochs", 7)
    run("train", *common, "--epochs", 3, "--checkpoint", "run.percep")
    assert model_bytes(*common, "--resume", "run.percep", "--epochs", 7) == whole


def test_the_thread_count_leaves_no_mark():
    lines = rings(rows=1000, columns=240).read_text().splitlines()
    kinds = ["kind"] + [f"k{i % 200}" for i in range(1000)]
    write("mixed.csv", "".join(f"{kind},{line}\n" for kind, line in zip(kinds, lines, strict=True)))
    common = ["mixed.csv", "--hidden", "100,40", "--epochs", 6]
    assert len({model_bytes(*common, "--threads", threads) for threads in (1, 2, 5)}) == 1


def test_validation_stops_and_returns_the_best_weights():
    common = [rings(columns=30, noise=0.2), "--hidden", 64, "--rate", 0.02, "--validate", 0.3]
    report = run_json("train", *common, "--epochs", 500, "--trace", "-o", "stopped.percep")
    errors = [epoch["validation_errors"] for epoch in report["history"]]
    assert report["stop"] == "validation"
    assert report["validation_errors"] == min(errors)
    run("train", *common, "--epochs", report["epochs"] - 1, "-o", "earlier.percep")
    stopped, earlier = (
        run("predict", model, "rings.csv", "--scores").stdout
        for model in ("stopped.percep", "earlier.percep")
    )
    assert stopped == earlier


def test_tolerance_stops_when_the_loss_levels_off():
    report = run_json("train", rings(), "--hidden", 16, "--tolerance", 0.01, "--epochs", 5000)
    assert report["stop"] == "tolerance"


def test_training_goes_on_with_a_new_class():
    lines = (EXAMPLES / "iris.csv").read_text().splitlines(keepends=True)
    run("train", write("two.csv", "".join(lines[:101])), "--hidden", 32, "-o", "two.percep")
    report = run_json(
        "train", EXAMPLES / "iris.csv", "--resume", "two.percep", "--more-epochs", 500
    )
    assert len(report["classes"]) == 3
    assert report["train_errors"] <= 5


@pytest.mark.parametrize("option", [["--rule", "pa"], ["--margin", 2], ["--l1", 1], ["--no-bias"]])
def test_options_of_linear_models_are_refused(option):
    assert option[0] in refusal("train", XOR, "--hidden", 4, *option, status=2)


def test_divergence_is_an_error():
    options = ["--hidden", "16,16", "--solver", "sgd", "--rate", 1e12]
    assert "lower --rate" in refusal("train", rings(), *options)


@pytest.mark.parametrize("megabytes", [100, 170, 220, 300, 380, 500])
def test_a_limit_on_memory_ends_in_a_model_or_a_message(megabytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))

    if subprocess.run([PERCEP, "--version"], preexec_fn=limit, check=False).returncode:
        pytest.skip("this build needs more address space to start")
    words = [PERCEP, "train", rings(columns=200), "--hidden", "300", "--epochs", "10"]
    result = subprocess.run(
        words, preexec_fn=limit, capture_output=True, text=True, timeout=60, check=False
    )
    assert result.returncode == 0 or (megabytes < 300 and "out of memory" in result.stderr)


def test_linear_models_do_not_load_openblas():
    def loads(*options):
        return "openblas" in run("train", XOR, *options, env={"LD_DEBUG": "files"}).stderr

    assert loads("--hidden", 2)
    assert not loads()


@pytest.mark.slow
def test_letter_reaches_94_per_cent(data):
    lines = (data / "classics/letter-recognition.data").read_text().splitlines(keepends=True)
    train = write("train.csv", "".join(lines[:16001]))
    test = write("test.csv", "".join(lines[:1] + lines[16001:]))
    run("train", train, "--label", "lettre", "--hidden", 128, "-o", "model.percep")
    assert run_json("eval", "model.percep", test)["accuracy"] >= 0.94


@pytest.mark.slow
def test_the_openmp_build_of_openblas_starts_no_thread_of_its_own():
    """OpenMP names each thread of a team, as it forms, on standard error."""
    folder = next(Path("/usr/lib").glob("*/openblas-openmp"), None)
    if not folder:
        pytest.skip("needs libopenblas0-openmp")
    rows = generated.save(generated.table(6000, 200), "rows.csv")
    env = {"LD_LIBRARY_PATH": str(folder), "OMP_NUM_THREADS": "4", "OMP_DISPLAY_AFFINITY": "true"}
    options = ["--hidden", 512, "--epochs", 2, "--threads", 2]
    errors = run("train", rows, *options, env=env | {"OMP_DISPLAY_ENV": "true"}).stderr
    assert "OPENMP DISPLAY" in errors
    assert "level 1 thread" not in errors
