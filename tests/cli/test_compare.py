"""`percep compare`."""

import shlex

import pytest

from command import EXAMPLES, run, run_json

TUMOURS = EXAMPLES / "breast-cancer-train.csv"


@pytest.mark.parametrize("path", [TUMOURS, EXAMPLES / "iris.csv"])
def test_each_result_is_the_cv_of_its_command(path):
    results = run_json("compare", path, "--seed", 3)["results"]
    names = {"classic", "batch", "pocket", "averaged", "margin", "passive-aggressive"}
    assert names < {result["name"] for result in results}
    assert len({tuple(result["fold_accuracy"]) for result in results}) > 3
    for result in results:
        alone = run_json("cv", *result["command"][2:])
        for key in ("confusion", "fold_accuracy", "intervals"):
            assert result[key] == alone[key]


@pytest.mark.parametrize(
    ("options", "metric"),
    [
        ([], "log_loss"),
        (["--metric", "auc"], "auc"),
        (["--class-weight", "balanced"], "balanced_accuracy"),
    ],
)
def test_the_printed_command_trains_the_best(options, metric):
    found = run_json("compare", TUMOURS, *options)
    rated = [result for result in found["results"] if result.get(metric) is not None]
    best = (min if metric == "log_loss" else max)(rated, key=lambda result: result[metric])
    words = shlex.split(run("compare", TUMOURS, *options).stdout.splitlines()[-1])
    assert (found["best"], words[:-2]) == (best["name"], best["command"])
    run(*words[1:])
    assert run_json("eval", words[-1], EXAMPLES / "breast-cancer-test.csv")["accuracy"] > 0.9
