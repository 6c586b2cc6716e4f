"""What a prediction study reports, against scikit-learn and statsmodels."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics

import generated
import percep
from command import refusal, run, run_json, write_table


def patients(rows=600, seed=0):
    frame = generated.table(rows, 3, seed=seed)
    flips = np.random.default_rng(seed).random(rows) < 0.15
    frame["label"] = ((frame["label"] == "c1") ^ flips).astype(int)
    return frame


def expected_figures(truth, risk):
    odds = np.log(risk / (1 - risk))
    return {
        "auc": metrics.roc_auc_score(truth, risk),
        "average_precision": metrics.average_precision_score(truth, risk),
        "brier": metrics.brier_score_loss(truth, risk),
        "log_loss": metrics.log_loss(truth, risk),
        "calibration_slope": sm.Logit(truth, sm.add_constant(odds)).fit(disp=0).params.iloc[1],
        "calibration_intercept": sm.GLM(truth, np.ones(len(odds)), sm.families.Binomial(), odds)
        .fit()
        .params.iloc[0],
    }


def predicted(*arguments):
    return pd.read_csv(io.StringIO(run("predict", *arguments).stdout))


def test_figures_are_those_of_the_out_of_fold_predictions():
    frame = patients()
    found = run_json(
        "cv", generated.save(frame, "t.csv"), "-o", "folds.csv", "--proba", "--by", "site"
    )
    folds = pd.read_csv("folds.csv")
    assert folds["row"].tolist() == list(range(1, 601))
    assert folds["label"].equals(frame["label"])
    for name, value in expected_figures(folds["label"], folds["probability_1"]).items():
        assert found[name] == pytest.approx(value, abs=1e-4), name
        assert found["intervals"][name][0] < value < found["intervals"][name][1]
    assert {group["value"]: group["auc"] for group in found["subgroups"]} == pytest.approx(
        {
            site: metrics.roc_auc_score(own["label"], own["probability_1"])
            for site, own in folds.groupby("site")
        }
    )


def test_python_gives_the_commands_figures():
    frame = patients()
    command = run_json("cv", generated.save(frame, "t.csv"))
    found = percep.cross_validate(percep.Perceptron(), frame.drop(columns="label"), frame["label"])
    assert found["auc"] == pytest.approx(command["auc"], abs=1e-4)
    assert metrics.roc_auc_score(frame["label"], found["predictions"]["score"]) == pytest.approx(
        found["auc"]
    )


def test_two_models_are_compared_on_the_same_rows():
    train, test = generated.save(patients(), "a.csv"), patients(2000, seed=1)
    run("train", train, "-o", "full")
    run("train", train, "--ignore", "x0,x1,x2", "-o", "poor")
    generated.save(test, "b.csv")
    aucs = [
        metrics.roc_auc_score(test["label"], predicted(model, "b.csv", "--scores")["score"])
        for model in ("full", "poor")
    ]
    gap = run_json("eval", "full", "b.csv", "--against", "poor")["difference"]["auc"]
    assert gap["value"] == pytest.approx(aucs[0] - aucs[1], abs=1e-6)
    assert 0 < gap["low"] < gap["value"] < gap["high"]
    assert run_json("eval", "full", "b.csv", "--against", "full")["difference"]["auc"]["value"] == 0


def check_odds_ratios(frame, label):
    run("train", generated.save(frame, "t.csv"), "--label", label, "--l2", 0, "-o", "model")
    shown = run_json("show", "model")
    assert "odds_ratios_caveat" not in shown
    ratios = pd.DataFrame(shown["odds_ratios"])
    columns = pd.get_dummies(frame.drop(columns=label), prefix_sep="=", dtype=float)[
        ratios["feature"]
    ]
    theirs = sm.Logit(frame[label], sm.add_constant(columns)).fit(disp=0)
    errors = theirs.bse.to_numpy()[1:]
    assert np.abs((np.log(ratios["value"]) - theirs.params.to_numpy()[1:]) / errors).max() < 0.1
    np.testing.assert_allclose(np.log(ratios["high"] / ratios["low"]) / 2 / 1.96, errors, rtol=0.03)
    return ratios


def test_odds_ratios_have_a_named_reference_level():
    frame = patients()
    assert set(check_odds_ratios(frame, "label")["reference"].dropna()) == {frame["site"].mode()[0]}
    run("train", "t.csv", "-o", "model")
    assert "penalty" in run_json("show", "model")["odds_ratios_caveat"]


@pytest.mark.parametrize("name", ["pbc", "flchain_2y", "rotterdam_2y"])
def test_odds_ratios_of_real_studies(data, name):
    frame = pd.read_csv(data / "clinical" / f"{name}.csv").dropna()
    check_odds_ratios(frame, frame.columns[-1])


def test_separation_makes_odds_ratios_unfit():
    frame = patients()
    frame.loc[frame["site"] == "west", "label"] = 1
    run("train", generated.save(frame, "t.csv"), "--l2", 0, "-o", "model")
    assert "separat" in run_json("show", "model")["odds_ratios_caveat"]


def test_reasons_are_weights_times_distances_from_the_mean():
    frame = patients().drop(columns="site")
    run("train", generated.save(frame, "t.csv"), "-o", "model")
    inputs = frame.drop(columns="label")
    amounts = (inputs - inputs.mean()) * run_json("show", "model")["weights"][0]
    found = predicted("model", "t.csv", "--explain", 1)
    assert found["reason_1"].tolist() == amounts.abs().idxmax(axis=1).tolist()
    np.testing.assert_allclose(found["amount_1"].abs(), amounts.abs().max(axis=1), atol=1e-4)


def leaky_noise(kind, random):
    if kind == "time":
        drift = pd.DataFrame(random.normal(size=(1700, 9))).rolling(100).mean().dropna().to_numpy()
        return write_table(
            "t.csv", drift[:, 1:].round(5).tolist(), (drift[:, 0] > np.median(drift[:, 0])) * 1
        )
    x, y = random.normal(size=(200, 30)).round(3), random.integers(2, size=200)
    order = random.permutation(np.repeat(range(200), 4))
    rows = x[order].tolist()
    if kind == "groups":
        rows = [[f"patient{i}", *(x[i] + random.normal(size=30) / 20).round(3)] for i in order]
    return write_table("t.csv", rows, y[order])


@pytest.mark.parametrize("learner", [[], ["--hidden", 32]], ids=["linear", "hidden"])
@pytest.mark.parametrize("kind", ["time", "copies", "groups"])
def test_noise_stays_near_chance(kind, learner):
    aucs = [
        run_json("cv", leaky_noise(kind, np.random.default_rng(seed)), *learner)["auc"]
        for seed in range(3)
    ]
    assert np.mean(aucs) < 0.6


def test_shuffled_folds_would_flatter_rows_in_time_order():
    path = leaky_noise("time", np.random.default_rng(0))
    assert run_json("cv", path, "--hidden", 32, "--split", "shuffle")["auc"] > 0.8


def test_a_table_sorted_by_class_is_shuffled():
    path = generated.save(patients().sort_values("label"), "t.csv")
    assert (
        run_json("cv", path)["confusion"] == run_json("cv", path, "--split", "shuffle")["confusion"]
    )


def test_later_rows_are_tested_on_earlier_ones():
    frame = patients()
    frame.insert(
        0,
        "day",
        pd.Timestamp("2020-01-01")
        + pd.to_timedelta(np.random.default_rng(0).permutation(600), "D"),
    )
    run("cv", generated.save(frame, "t.csv"), "--time", "day", "-o", "folds.csv")
    folds = pd.read_csv("folds.csv")
    days = frame["day"].iloc[folds["row"] - 1].groupby(folds["fold"].to_numpy())
    assert (days.max().to_numpy()[:-1] < days.min().to_numpy()[1:]).all()
    assert days.min().iloc[0] > frame["day"].min()


def test_columns_are_selected_inside_each_fold():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(80, 1500)).round(2), np.arange(80) % 2
    assert (
        run_json("cv", write_table("t.csv", x.tolist(), random.permutation(y)), "--select", 10)[
            "auc"
        ]
        < 0.68
    )
    x[:, 7] += 3 * y
    run("train", write_table("t.csv", x.tolist(), y), "--select", 1, "-o", "model")
    assert run_json("show", "model")["features"] == ["x8"]
    assert "--l1" in refusal("train", "-", "--select", 1, stdin="1 1:1 2:1\n0 3:1\n", status=2)


def test_selection_on_the_colon_genes(data):
    folder = data / "biomedical"
    found = run_json(
        "cv", folder / "alon_inputs.csv", "--labels", folder / "alon_outputs.csv", "--select", 20
    )
    assert 0.83 < found["auc"] < 0.93
