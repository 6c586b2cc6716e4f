"""Runs whose every weight can be worked out by hand, and the promises about stopping."""

import numpy as np
import pytest

from command import EXAMPLES, predictions, run, run_json, write_svmlight, write_table

TEXTBOOK = "--rate 1 --init zero --no-shuffle --scale none --keep last --precision double"
GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND = (GATE, [0, 0, 0, 1])
LINE = ([[1], [2], [3], [4]], [0, 0, 1, 1])
FIVE_POINTS = ([[2, 1], [1, 3], [-1, 1], [1, -3], [3, -1]], [1, 1, -1, -1, 1])


def train(problem, options, save=write_table):
    report = run_json("train", save("rows", *problem), *options.split(), "--trace", "-o", "model")
    return report, run_json("show", "model")


@pytest.mark.parametrize("save", [write_table, write_svmlight])
@pytest.mark.parametrize(
    ("problem", "options", "weights", "bias", "epochs", "updates"),
    [
        (AND, "--rule classic", [2, 1], -3, 6, "233210"),
        (AND, "--rule classic --rate 0.25 --init 0.5,-0.5,0.25", [0.5, 0.25], -0.75, 7, "3323210"),
        (AND, "--rule classic --batch all", [1, 1], -2, 6, "311210"),
        (AND, "--margin 0", [3, 2], -4, 9, "233223210"),
        (AND, "--margin 1 --batch all", [4, 4], -6, 18, "4141213"),
        (AND, "--margin 0 --keep average --epochs 2", [0.75, 0.375], -1.125, 2, "23"),
        (LINE, "--margin 0", [3], -7, 11, ""),
        (FIVE_POINTS, "--rule classic --batch all --no-bias --rate 0.5", [2, 1], 0, 5, "22110"),
    ],
)
def test_worked_examples(save, problem, options, weights, bias, epochs, updates):
    report, model = train(problem, f"{TEXTBOOK} {options}", save)
    assert (model["weights"], model["bias"], report["epochs"]) == ([weights], [bias], epochs)
    assert "".join(str(epoch["updates"]) for epoch in report["history"]).startswith(updates)


@pytest.mark.slow
@pytest.mark.parametrize(("rule", "epochs"), [("--margin 0", 275227), ("--rule classic", 276347)])
def test_sonar_converges_at_the_known_epoch(data, rule, epochs):
    options = f"{TEXTBOOK} {rule} --epochs 300000".split()
    report = run_json("train", data / "classics/sonar.csv", *options)
    assert (report["stop"], report["epochs"]) == ("converged", epochs)


@pytest.mark.parametrize(
    "problem",
    [
        AND,
        (GATE, [0, 1, 1, 1]),
        (GATE, [1, 1, 1, 0]),
        ([[100], [101], [102], [103]], [0, 0, 1, 1]),
        ([[1], [2], [3]], [0, 1, 2]),
    ],
)
def test_defaults_get_easy_problems_right_for_every_seed(problem):
    write_table("rows", *problem)
    for seed in range(50):
        report = run_json("train", "rows", "--seed", seed)
        assert (report["stop"], report["train_errors"]) == ("optimum", 0)


@pytest.mark.parametrize("rule", ["margin", "classic", "pa"])
def test_xor_never_converges(rule):
    report = run_json("train", EXAMPLES / "xor.csv", "--rule", rule)
    assert report["stop"] == "max_epochs"
    assert report["train_errors"] > 0


def test_only_the_classic_rule_points_to_separable():
    """With three classes, training does not decide the question itself."""
    iris = EXAMPLES / "iris.csv"
    assert "percep separable" in run("train", iris, "--rule", "classic").stdout
    assert "percep separable" not in run("train", iris).stdout


def test_updates_that_cancel_are_not_convergence():
    problem = ([[-1, 2], [1, -2], [1, 1]], [-1, -1, 1])
    report, model = train(problem, f"{TEXTBOOK} --rule classic --batch all --no-bias")
    assert (report["stop"], model["weights"]) == ("max_epochs", [[0, 0]])


def test_converged_waits_for_the_average():
    report, _ = train(LINE, f"{TEXTBOOK} --margin 0 --keep average")
    assert report["stop"] == "converged"
    assert report["epochs"] > 11  # where the last weights stop moving
    assert predictions("model", "rows") == ["0", "0", "1", "1"]


def test_a_model_of_one_answer_draws_a_warning():
    write_table("rows", [[0], [1]] * 10, [0] * 18 + [1, 1])
    assert "predicts '0' for every training row" in run("train", "rows").stderr


def test_positive_flips_the_weights():
    _, usual = train(AND, f"{TEXTBOOK} --margin 0")
    _, flipped = train(AND, f"{TEXTBOOK} --margin 0 --positive 0")
    assert flipped["weights"] == (-np.array(usual["weights"])).tolist()
    assert predictions("model", "rows") == ["0", "0", "0", "1"]


def test_classes_sort_as_numbers():
    report, _ = train(([[1], [2], [3]], [10, 9, -1]), "")
    assert report["classes"] == ["-1", "9", "10"]


def test_a_huge_mean_trains_as_well_as_a_small_one():
    labels = [int(i > 120) for i in range(1, 201)]
    small, _ = train(([[i] for i in range(1, 201)], labels), "")
    expected = predictions("model", "rows")
    huge, _ = train(([[1700000000 + i] for i in range(1, 201)], labels), "")
    assert huge["train_errors"] == small["train_errors"] <= 2
    assert predictions("model", "rows") == expected


def test_no_bias_passes_through_the_users_origin():
    _, model = train(([[10, 1], [12, 3], [11, 9], [13, 12]], [0, 0, 1, 1]), "--no-bias")
    assert model["bias"] == [0]
    assert predictions("model", "rows") == ["0", "0", "1", "1"]


def test_shown_weights_give_the_scores():
    run("train", EXAMPLES / "iris.csv", "-o", "model")
    model = run_json("show", "model")
    rows = np.loadtxt(EXAMPLES / "iris.csv", delimiter=",", skiprows=1, usecols=range(4))
    output = run("predict", "model", EXAMPLES / "iris.csv", "--scores").stdout.splitlines()
    scores = np.loadtxt(output[1:], delimiter=",", usecols=(1, 2, 3))
    assert output[0] == "prediction,score_setosa,score_versicolor,score_virginica"
    np.testing.assert_allclose(
        rows @ np.array(model["weights"]).T + model["bias"], scores, atol=1e-4
    )


def test_validation_returns_the_best_weights():
    options = "--validate 0.25 --keep last --patience 3 --epochs 500 --trace"
    report = run_json("train", EXAMPLES / "breast-cancer-train.csv", *options.split())
    errors = [epoch["validation_errors"] for epoch in report["history"]]
    assert report["stop"] == "validation"
    assert report["validation_errors"] == min(errors) == errors[-1]
    assert report["epochs"] == errors.index(min(errors)) + 1 + 3
