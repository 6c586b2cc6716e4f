"""Features two at a time: each pair gives a model that works, or is refused with a reason."""

import itertools
import subprocess

import pytest

import generated
from command import PERCEP, predictions, run_json

FEATURES = [
    "--rule classic --scale auto --epochs 30",
    "--rule pa",
    "--batch 16",
    "--no-bias",
    "--keep best",
    "--l1 0.0001 --l2 0.0001",
    "--precision double",
    "--weight w",
    "--class-weight balanced",
    "--positive c0",
    "--validate 0.2",
    "--calibrate",
    "--sensitivity 0.8",
    "--hidden 8",
    "--stream",
    "--text note",
    "--categorical w",
    "--report page.html",
]
# What hidden layers cannot use.
LINEAR_ONLY = {"--rule", "--no-bias", "--l1"}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    frame = generated.table(400, 3)
    frame.insert(0, "w", [1, 2] * 200)
    frame.insert(0, "note", frame["label"].map({"c0": "calm", "c1": "restless"}))
    return generated.save(frame, tmp_path_factory.mktemp("pairs") / "rows.csv")


@pytest.mark.parametrize("first", FEATURES[:-1])
def test_each_pair_works_or_says_why_not(rows, first):
    for second in itertools.islice(FEATURES, FEATURES.index(first) + 1, None):
        options = f"{first} {second}".split()
        clash = {"--weight", "--categorical"} <= set(options) or (
            "--hidden" in options and LINEAR_ONLY & set(options)
        )
        result = subprocess.run(
            [PERCEP, "train", rows, *options, "-o", "model"],
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == (2 if clash else 0), (options, result.stderr)
        if clash:
            assert second.split()[0] in result.stderr
            continue
        assert len(predictions("model", rows)) == 400
        assert run_json("eval", "model", rows)["auc"] > 0.95, options
        assert run_json("cv", rows, *options, "--folds", 2)["auc"] > 0.9, options
        assert (
            run_json("train", rows, "--resume", "model", "--more-epochs", 1)["train_errors"] < 40
        ), options


LEARNERS = [
    "--curves",
    "--kernel rbf",
    "--auto",
    "--cross all",
    "--select 3",
    "--rule winnow --scale none",
    "--rule delta --scale auto --rate 0.01 --epochs 30",
    "--keep voted",
    "--multilabel",
    "--split blocks",
    "--epochs 1",
]


@pytest.mark.parametrize("first", LEARNERS)
def test_each_learner_works_with_each_feature_or_names_the_clash(first):
    frame = generated.table(200, 3)
    numbers = frame.select_dtypes("number")
    frame[numbers.columns] = numbers - numbers.min()  # Winnow takes no negative input.
    frame.insert(0, "w", [1, 2] * 100)
    frame.insert(0, "note", frame["label"].map({"c0": "calm", "c1": "restless"}))
    rows = generated.save(frame, "rows.csv")
    for second in [*LEARNERS[LEARNERS.index(first) + 1 :], *FEATURES]:
        options = f"{second} {first}".split()
        result = subprocess.run(
            [PERCEP, "train", rows, *options, "-o", "model"],
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode:
            assert result.returncode in (1, 2), (options, result.stderr)
            named = [word for word in options if word.startswith("--") and word in result.stderr]
            assert named, (options, result.stderr)
            continue
        assert run_json("eval", "model", rows)["accuracy"] > 0.8, options
