"""Signals: whole ones, windows of a recording, and their exported C."""

import io

import numpy as np
import pandas as pd
import pytest

import percep
from command import predictions, refusal, run, run_json, write
from exported import export, run_c, run_library


def bursts(rows, channels=1, length=80, seed=0, classes=2):
    """Noise with a burst at a random place, whose pitch gives the class."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    x = random.normal(size=(rows, channels, length)) / 2
    for signal, label in zip(x, labels, strict=True):
        start = random.integers(length - 30)
        signal[-1, start : start + 30] += 2 * np.sin(
            np.arange(30) * (0.4 + 0.5 * label) + 6 * random.random()
        )
    return x.round(3), labels


def save_ts(name, signals, labels):
    lines = [
        ":".join(
            [*(",".join(map(str, channel)).replace("nan", "?") for channel in signal), f"c{label}"]
        )
        for signal, label in zip(signals, labels, strict=True)
    ]
    return write(
        name, "# made up\n@problemName b\n@classLabel true c0 c1\n@data\n" + "\n".join(lines) + "\n"
    )


def save_ucr(name, x, labels):
    pd.DataFrame(x[:, 0], index=labels + 1).to_csv(name, sep="\t", header=False)
    return name


def test_filters_find_what_columns_cannot():
    train, test = save_ucr("a.tsv", *bursts(60)), save_ucr("b.tsv", *bursts(200, seed=1))
    run("train", train, "-o", "line")
    run("train", train, "--signal", "-o", "model")
    assert run_json("eval", "line", test)["accuracy"] < 0.7
    found = run_json("eval", "model", test, "--report", "page.html")
    assert found["accuracy"] > 0.97
    assert found["log_loss"] < 0.15
    assert run_json("cv", train, "--signal", "--sensitivity", 0.9)["auc"] > 0.97


def test_smooth_rows_draw_the_suggestion():
    x, labels = bursts(40)
    assert (
        "--signal"
        in run("train", save_ucr("a.tsv", x.cumsum(axis=2).cumsum(axis=2), labels)).stderr
    )
    assert "--signal" not in run("train", save_ucr("a.tsv", x, labels)).stderr


def test_every_front_end_gives_the_same_scores():
    x, labels = bursts(40, channels=3)
    np.save("x.npy", x)
    write("y.txt", "".join(f"c{label}\n" for label in labels))
    pd.DataFrame(x.reshape(40, -1)).add_prefix("s").assign(label=labels).to_csv(
        "t.csv", index=False
    )
    expected = percep.SignalPerceptron().fit(x, labels).decision_function(x)
    for path, options in [
        (save_ts("t.ts", x, labels), []),
        ("x.npy", ["--labels", "y.txt"]),
        ("t.csv", ["--channels", 3]),
    ]:
        run("train", path, *options, "-o", "model")
        np.testing.assert_allclose(run_library("model", path)[1][:, 0], expected, atol=1e-3)
        np.testing.assert_allclose(percep.load("model").decision_function(x), expected, atol=1e-3)


@pytest.mark.parametrize("isa", ["scalar", "sse2"])
def test_instruction_sets_and_threads_agree(isa):
    path = save_ts("t.ts", *bursts(37, channels=2))
    run("train", path, "-o", "model")
    arguments = ["predict", "model", path, "--scores"]
    assert run(*arguments, "--threads", 1, env={"PERCEP_ISA": isa}).stdout == run(*arguments).stdout


def test_unequal_lengths_and_gaps():
    def ragged(seed):
        x, labels = bursts(60, seed=seed)
        x[:, :, 7::19] = np.nan
        return [np.pad(row, ((0, 0), (0, i % 40))) for i, row in enumerate(x)], labels

    run("train", save_ts("a.ts", *ragged(0)), "-o", "model")
    assert run_json("eval", "model", save_ts("b.ts", *ragged(1)))["accuracy"] > 0.95
    assert percep.SignalPerceptron().fit(*ragged(0)).score(*ragged(1)) > 0.95


def test_odd_signals_get_an_answer_or_a_reason():
    run("train", save_ts("a.ts", *bursts(20, channels=2)), "-o", "model")
    assert len(predictions("model", save_ts("b.ts", np.ones((1, 2, 80)), [0]))) == 1
    assert "of a filter" in refusal("predict", "model", save_ts("b.ts", np.ones((1, 2, 3)), [0]))
    assert "2 channels" in refusal("predict", "model", save_ts("b.ts", np.ones((1, 3, 80)), [0]))
    assert "line 6" in refusal("train", save_ts("b.ts", [np.ones((2, 9)), np.ones((1, 9))], [0, 1]))
    tiny = np.array([[0, 1, 0], [1, 0, 1]] * 5)
    assert percep.SignalPerceptron().fit(tiny, [0, 1] * 5).score(tiny, [0, 1] * 5) == 1


def test_many_rows_learn_in_epochs():
    model = percep.SignalPerceptron().fit(*bursts(1600, length=40, classes=3))
    assert model.score(*bursts(200, length=40, seed=1, classes=3)) > 0.95


def recording(name, seed, telling=True, subjects=False):
    random = np.random.default_rng(seed)
    labels = np.repeat(random.permutation(np.arange(40) % 2), 150)
    drift = pd.Series(random.normal(size=6049)).rolling(50).sum().dropna().to_numpy()
    wave = np.sin(np.arange(6000) * (0.4 + 0.5 * labels * telling))
    frame = pd.DataFrame(
        {"x": wave + random.normal(size=6000) / 3, "y": drift, "label": labels}
    ).round(3)
    if subjects:
        frame.insert(0, "subject", [f"s{i // 1000}" for i in range(6000)])
    frame.to_csv(name, index=False)
    return name


def test_windows_stay_within_a_subject_and_give_their_start():
    run(
        "train",
        recording("a.csv", 0, subjects=True),
        "--window",
        60,
        "--group",
        "subject",
        "-o",
        "model",
    )
    test = recording("b.csv", 1, subjects=True)
    assert run_json("eval", "model", test)["accuracy"] > 0.97
    starts = pd.read_csv(io.StringIO(run("predict", "model", test, "--step", 100).stdout))["start"]
    assert starts.tolist() == [
        1000 * subject + 100 * i + 1 for subject in range(6) for i in range(10)
    ]


def test_overlapping_windows_do_not_leak():
    options = ["--window", 60, "--step", 10, "--folds", 3]
    assert run_json("cv", recording("a.csv", 0), *options)["auc"] > 0.97
    assert (
        np.mean(
            [run_json("cv", recording("a.csv", seed, False), *options)["auc"] for seed in range(3)]
        )
        < 0.62
    )


@pytest.mark.parametrize("to", ["c", "c-int"])
@pytest.mark.parametrize(("classes", "options"), [(2, []), (3, ["--select", 150])])
def test_exported_c_gives_the_librarys_scores(to, classes, options):
    run("train", save_ts("a.ts", *bursts(45, 2, classes=classes)), *options, "-o", "model")
    x, labels = bursts(12, 2, seed=1, classes=classes)
    report = export("model", to)
    fixed = to == "c-int"
    sample = "(int32_t)lround(i < 80 ? raw[i] * M_SCALE_0 - M_OFFSET_0"
    sample += " : raw[i] * M_SCALE_1 - M_OFFSET_1)"
    output = run_c(
        f"""#include "m.h"
        #include <math.h>
        #include <stdio.h>
        int main(void) {{
            double raw[160];
            {report["input_type"]} samples[160];
            {"int64_t" if fixed else "float"} scores[M_SCORES];
            while (fread(raw, sizeof raw, 1, stdin)) {{
                for (int i = 0; i < 160; i++)
                    samples[i] = {sample if fixed else "(float)raw[i]"};
                m_scores(samples, 80, scores);
                printf("%s", m_label(m_predict(samples, 80)));
                for (int k = 0; k < M_SCORES; k++)
                    printf(" %g", (double)scores[k] / {"M_SCORE_SCALE" if fixed else 1});
                puts("");
            }}
            return m_predict(samples, 81) != -1;
        }}
        """,
        "-fsanitize=address,undefined",
        stdin=x.tobytes(),
    )
    table = np.loadtxt(io.BytesIO(output), str)
    expected_labels, expected_scores = run_library("model", save_ts("b.ts", x, labels))
    assert table[:, 0].tolist() == expected_labels.tolist()
    np.testing.assert_allclose(
        table[:, 1:].astype(float), expected_scores, atol=0.03 if fixed else 2e-3
    )


def test_heartbeats_fit_a_small_chip(data):
    train, test = (data / "signals" / f"ECG5000_{part}.tsv.gz" for part in ("TRAIN", "TEST"))
    accuracies = []
    for options in [], ["--select", 600]:
        run("train", train, "--signal", *options, "-o", "model")
        accuracies.append(run_json("eval", "model", test)["accuracy"])
    assert accuracies[1] > accuracies[0] - 0.01 > 0.93
    assert export("model", "c-int")["flash_bytes"] < 29_000
