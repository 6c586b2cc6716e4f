"""Crosses, progressive validation and Vowpal Wabbit's format."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import exported
import generated
import percep
from command import PERCEP, predictions, refusal, run, run_json, write, write_table


def events(rows=3000, seed=0, levels=6):
    """The label is a property of the pair, and of neither column alone."""
    random = np.random.default_rng(seed)
    user, item = random.integers(levels, size=(2, rows))
    return pd.DataFrame(
        {
            "shopper": [f"u{i}" for i in user],
            "price": random.normal(size=rows).round(3),
            "item": [f"i{i}" for i in item],
            "label": (user + item) % 2,
        }
    )


def as_vw(frame, name):
    lines = (
        f"{2 * label - 1} |user {user} |price p:{price} |item {item}\n"
        for user, price, item, label in frame.to_numpy()
    )
    return write(name, "".join(lines))


@pytest.mark.parametrize("cross", ["shopper:item", "all"])
def test_a_cross_learns_a_pair(cross):
    train, test = generated.save(events(), "a.csv"), generated.save(events(seed=1), "b.csv")
    assert run_json("cv", train)["auc"] < 0.56
    run("train", train, "--cross", cross, "-o", "model")
    assert run_json("eval", "model", test)["accuracy"] == 1
    shown = run_json("show", "model")
    weights = dict(zip(shown["features"], shown["weights"][0], strict=True))
    assert weights["shopper:item=u2:i3"] > 1 > -1 > weights["shopper:item=u2:i4"]
    reasons = pd.read_csv(io.StringIO(run("predict", "model", test, "--explain", 1).stdout))
    assert set(reasons["reason_1"]) == {"shopper:item"}
    assert "floating point" in refusal("export", "model", "--to", "c-int", "-o", "m.h", status=2)


@pytest.mark.parametrize("table", ["two classes", "four classes", "hashed", "numbers"])
def test_exported_crosses_score_as_the_library_does(table):
    path, options = exported.mixed_table("t.csv", 4 if table == "four classes" else 2), []
    if table == "hashed":
        path = generated.save(events(300, levels=40), "t.csv")
    if table == "numbers":
        options = ["--ignore", "region,smoker", "--curves"]
    run("train", path, "--cross", "all", *options, "-o", "model")
    exported.compare_with_library("model", "c", path)


def test_words_are_crossed_with_a_category():
    """What "cheap" says of a message depends on the shop."""

    def messages(seed):
        random = np.random.default_rng(seed)
        shop, cheap = random.integers(2, size=(2, 600))
        words = [" ".join(random.choice(list("abcdefghijklmnop"), 4)) for _ in shop]
        text = [
            f"it is {['dear', 'cheap'][c]} {more}" for c, more in zip(cheap, words, strict=True)
        ]
        frame = pd.DataFrame({"shop": np.array(["x", "y"])[shop], "review": text})
        return generated.save(frame.assign(label=shop ^ cheap), f"{seed}.csv")

    run("train", messages(0), "--cross", "review:shop", "-o", "model")
    assert run_json("eval", "model", messages(1))["accuracy"] > 0.98
    assert run_json("cv", "0.csv")["accuracy"] < 0.6
    assert "shop:review" in run("predict", "model", "1.csv", "--explain", 1).stdout
    assert "not with words" in refusal("train", "0.csv", "--cross", "review:review", status=2)


def test_products_of_numbers_are_those_of_the_standardised_columns():
    random = np.random.default_rng(0)
    x = random.uniform(size=(500, 3)) * [1, 30, 5]
    y = (x[:, 0] - 0.5) * (x[:, 2] - 2.5) + random.normal(size=500) / 4 > 0
    products = PolynomialFeatures(interaction_only=True, include_bias=False).fit_transform(
        StandardScaler().fit_transform(x)
    )
    expected = LogisticRegression(tol=1e-8).fit(products, y).decision_function(products)
    for cross in "all", [(0, 1), (2, 0), (1, 2)]:
        model = percep.Perceptron(cross=cross, penalty="l2", alpha=1 / 500).fit(x, y)
        np.testing.assert_allclose(model.decision_function(x), expected, atol=0.01)
        assert model.coef_.shape == (1, len(model.get_feature_names_out())) == (1, 6)


def test_many_pairs_are_hashed():
    frame = events(1500, levels=200)
    frame = pd.concat([frame] * 3).assign(price=np.arange(4500) % 7)
    found = run_json(
        "train",
        generated.save(frame, "t.csv"),
        "--cross",
        "shopper:item",
        "--categorical",
        "shopper,item",
    )
    assert found["features"] < 10_000 < 200 * 200
    assert found["train_errors"] < 0.1 * 4500


def test_too_many_pairs_are_refused():
    path = write_table(
        "t.csv", np.random.default_rng(0).normal(size=(20, 100)).tolist(), [0, 1] * 10
    )
    assert "4950 pairs" in refusal("train", path, "--cross", "all", status=2)
    assert "pairs such as" in refusal("train", path, "--cross", "x1", status=2)


def test_progressive_validation_scores_each_row_before_learning_it():
    frame = events(4000)
    path = generated.save(frame, "t.csv")
    assert run_json("train", path, "--epochs", 1, "--cross", "all")["progressive"]["accuracy"] > 0.9
    frame["label"] = np.random.default_rng(5).integers(2, size=4000)
    frame["item"] = [f"i{i % 2000}" for i in range(4000)]
    found = run_json(
        "train", generated.save(frame, "t.csv"), "--epochs", 1, "--categorical", "item"
    )
    assert found["progressive"]["accuracy"] < 0.54 < 0.6 < 1 - found["train_errors"] / 4000
    assert found["progressive"]["log_loss"] > 0.68


@pytest.mark.parametrize("cross", ["user:item", "all"])
def test_namespaces_are_crossed(cross):
    run("train", as_vw(events(), "a.vw"), "--cross", cross, "-o", "model")
    assert run_json("eval", "model", as_vw(events(seed=1), "b.vw"))["accuracy"] == 1


def test_each_spelling_of_a_line_gives_the_same_model():
    plain = "1 |a x:2 y:1\n-1 |a x:-1 |b z\n1 2 |b z:0.5\n-1 |a y:3\n"
    fancy = (
        "1 1.0 'first |a:2 x y:0.5\r\n\n-1 tag|a x:-1\t|b z:1\n1 2 0 t|b z:.25 z:.25\n-1 |a y y y"
    )
    scores = []
    for text in plain, fancy:
        run("train", write("t.vw", text), "-o", "model")
        scores.append(
            run("predict", "model", write("u.vw", "|a x y |b z\n'tag |b z\n"), "--scores").stdout
        )
    assert scores[0] == scores[1]
    run("train", write("t.vw", plain.replace("1 2 |", "1 |")), "-o", "model")
    assert run("predict", "model", "u.vw", "--scores").stdout != scores[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1:0.5:0.2 |a x", "contextual bandits"),
        ("1,3 |a x", "several labels"),
        ("1 1 0.5 |a x", "base"),
        ("1 |a x:high", "colon"),
        ("|a x", "no label"),
        ("1 x", "no '|'"),
    ],
)
def test_other_forms_are_refused_by_name(line, cause):
    message = refusal("train", write("t.vw", "1 |a x\n-1 |a y\n1 |a x\n" + line + "\n"))
    assert cause in message
    assert "line 4" in message


def test_a_table_parted_by_bars_stays_a_table():
    found = run_json(
        "train", write("t.txt", "1 | 2.5 | yes\n2 | 1.5 | no\n3 | 0.5 | no\n7 | 4 | yes\n")
    )
    assert found["classes"] == ["no", "yes"]


def test_a_pipe_is_answered_line_by_line():
    run("train", write("t.vw", "1 |a x\n-1 |a y\n" * 5), "-o", "model")
    assert predictions("model", "-", stdin="|a y\n|a x\n") == ["-1", "1"]
    with subprocess.Popen(
        [PERCEP, "predict", "model", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        print("|a x", file=child.stdin, flush=True)
        assert [child.stdout.readline(), child.stdout.readline()] == ["prediction\n", "1\n"]


def test_a_file_of_labels_may_be_one_hot():
    x = np.random.default_rng(0).normal(size=(60, 3))
    np.save("x.npy", x)
    np.save("y.npy", np.eye(3)[x.argmax(axis=1)])
    run("train", "x.npy", "--labels", "y.npy", "-o", "model")
    assert np.mean(np.array(predictions("model", "x.npy"), int) == x.argmax(axis=1)) > 0.9
    np.save("y.npy", (x > 0) * 1)
    assert run_json("train", "x.npy", "--labels", "y.npy")["class_counts"] == list((x > 0).sum(0))
