"""Cross-validation: its folds, and that nothing leaks across them."""

from pathlib import Path

import numpy as np
import pytest

from command import EXAMPLES, predictions, refusal, run, run_json, write, write_table

TUMOURS = EXAMPLES / "breast-cancer-train.csv"


def write_visits(seed):
    """Features that identify the patient, and a label that is a coin toss per patient."""
    random = np.random.default_rng(seed)
    patient = random.permutation(np.repeat(range(60), 6))
    x = random.normal(size=(60, 80))[patient] + 0.1 * random.normal(size=(360, 80))
    y = random.permutation(60)[patient] % 2
    rows = [[f"p{i}", *row] for i, row in zip(patient, x.round(3).tolist(), strict=True)]
    path = write_table("visits.csv", rows, y)
    return write(path, path.read_text().replace("x1,", "patient,", 1))


def without_first_column(path):
    lines = path.read_text().splitlines(keepends=True)
    return write("anonymous.csv", "".join(line.split(",", 1)[1] for line in lines))


def test_labels_that_are_random_per_patient_score_chance():
    results = [run_json("cv", write_visits(seed), "--group", "patient") for seed in range(20)]
    for metric in ("accuracy", "auc"):
        assert np.mean([result[metric] for result in results]) == pytest.approx(0.5, abs=0.05)
        intervals = [result["intervals"][metric] for result in results]
        assert sum(low < 0.5 < high for low, high in intervals) >= 17
    assert run_json("cv", without_first_column(Path("visits.csv")))["accuracy"] > 0.95


def test_a_repeating_identifier_becomes_the_group():
    path = write_visits(0)
    assert "Grouped" in run("cv", path).stdout
    guessed, told = run_json("cv", path), run_json("cv", path, "--group", "patient")
    assert (guessed["groups"], guessed["auc"]) == (60, told["auc"])


def test_a_fold_is_predicted_as_if_it_were_another_file():
    """The sites differ in scale, gaps and categories, so anything fitted on both would show."""
    random = np.random.default_rng(1)
    sites = []
    for site in range(2):
        y = random.integers(2, size=150)
        x = (random.normal(size=(150, 3)) + y[:, None]) * [1, 1 + 4 * site, 1] + [0, 0, site]
        rows = x.round(3).astype(object)
        rows[random.random(150) < 0.3, 2] = ""
        ward = np.array(list("abcd"))[site + y + random.integers(2, size=150)]
        sites.append((np.c_[rows, ward].tolist(), y))
    rows = [[*row, f"s{site}"] for site in range(2) for row in sites[site][0]]
    write_table("both.csv", rows, np.r_[sites[0][1], sites[1][1]])
    expected = np.zeros((2, 2), dtype=int)
    for site in range(2):
        run("train", write_table("a.csv", *sites[site]), "-o", "m.percep", "--no-shuffle")
        guesses = predictions("m.percep", write_table("b.csv", *sites[1 - site]))
        np.add.at(expected, (sites[1 - site][1], np.array(guesses, dtype=int)), 1)
    result = run_json("cv", "both.csv", "--group", "x5", "--no-shuffle")
    assert (result["folds"], result["confusion"]) == (2, expected.tolist())


@pytest.mark.parametrize("options", [[], ["--calibrate"], ["--specificity", 0.7]])
def test_held_out_labels_reach_neither_weights_nor_threshold(options):
    """With more features than rows, a model that saw a row would get it right."""
    results = []
    for seed in range(8):
        x = np.random.default_rng(seed).normal(size=(100, 200)).round(2)
        results.append(run_json("cv", write_table("noise.csv", x.tolist(), [0, 1] * 50), *options))
    assert np.mean([result["accuracy"] for result in results]) == pytest.approx(0.5, abs=0.06)


def test_folds_mirror_the_classes():
    """Rows that are all alike get the majority's class, so a fold scores its share of them."""
    path = write_table("alike.csv", [[i % 2 * 1e-9] for i in range(100)], [1] * 10 + [0] * 90)
    result = run_json("cv", path, "--repeats", 3, "--scale", "none", "--rate", 0.1)
    assert result["fold_accuracy"] == [0.9] * 15
    assert (result["rows"], result["confusion"]) == (100, [[270, 0], [30, 0]])


def test_repeats_draw_new_folds_but_add_no_rows():
    once, often = run_json("cv", TUMOURS), run_json("cv", TUMOURS, "--repeats", 10)
    assert often["fold_accuracy"][:5] == once["fold_accuracy"] != often["fold_accuracy"][5:10]
    assert np.ptp(often["intervals"]["accuracy"]) > 0.7 * np.ptp(once["intervals"]["accuracy"])


def test_results_follow_the_seed_and_not_the_threads():
    def outcome(*options):
        return {**run_json("cv", TUMOURS, "--calibrate", *options), "seconds": 0}

    assert outcome("--threads", 1) == outcome("--threads", 4) != outcome("--seed", 1)


def test_stability_tells_signal_from_noise():
    random = np.random.default_rng(2)
    x = random.normal(size=(400, 12))
    y = (x[:, 3] + random.normal(size=400) < 0).astype(int)
    weights = run_json("cv", write_table("rows.csv", x.tolist(), y), "--repeats", 4)["stability"]
    assert weights[0]["feature"] == "x4"
    assert weights[0]["low"] < weights[0]["mean"] < weights[0]["high"] < 0
    assert sum(weight["low"] < 0 < weight["high"] for weight in weights) >= 9


def test_rows_of_weight_zero_are_no_rows():
    random = np.random.default_rng(3)
    y = random.integers(2, size=240)
    x = (random.normal(size=240) + y).round(3)
    rows = [[x[i], f"p{i // 4}", int(i >= 120)] for i in range(240)]
    options = ["--group", "x2", "--weight", "x3"]
    result = run_json("cv", write_table("rows.csv", rows, y), *options)
    assert (result["rows"], result["groups"]) == (120, 30)


def test_too_few_rows_or_groups():
    assert run_json("cv", write_table("four.csv", [[1], [2], [3], [4]], [0, 0, 1, 1]))["folds"] == 4
    assert "only one class" in refusal("cv", EXAMPLES / "and.csv")
    path = write_table("one.csv", [[i, "p"] for i in range(10)], [0, 1] * 5)
    assert "two groups" in refusal("cv", path, "--group", "x2")


def test_parkinsons_recordings_score_lower_by_patient(data):
    path, options = data / "biomedical/parkinson.data", ["--label", "status", "--repeats", 5]
    by_patient = run_json("cv", path, *options)
    by_row = run_json("cv", without_first_column(path), *options, "--split", "shuffle")
    assert by_patient["groups"] == 32
    assert by_patient["auc"] < 0.8 < 0.85 < by_row["auc"]


def test_eval_resamples_by_a_repeating_identifier():
    run("train", write_visits(0), "-o", "m.percep")
    guessed = run_json("eval", "m.percep", write_visits(1))
    told = run_json("eval", "m.percep", "visits.csv", "--group", "patient")
    assert (guessed["groups"], guessed["intervals"]) == (60, told["intervals"])
