"""Exported headers, compiled for this machine."""

import re
from pathlib import Path

import numpy as np
import pytest

from command import EXAMPLES, refusal, run, write, write_svmlight, write_table
from exported import (
    SANITISED,
    STRICT,
    as_passed,
    call,
    compare_with_library,
    export,
    mixed_table,
    raw_inputs,
    read_csv,
    run_c,
    run_header,
    run_library,
    save_csv,
)

both_kinds = pytest.mark.parametrize("to", ["c", "c-int"])
MODELS = {
    "two classes": (2, []),
    "first class positive": (2, ["--positive", "c0", "--sensitivity", 0.99]),
    "four classes": (4, []),
    "no bias": (4, ["--no-bias", "--precision", "double", "--l2", 0.01]),
    "relu": (4, ["--hidden", "12,7"]),
    "tanh": (2, ["--hidden", "9", "--activation", "tanh"]),
    "logistic": (4, ["--hidden", "8,6", "--activation", "logistic"]),
}


def train(path, *options):
    run("train", path, "-o", "m.percep", *options)
    return "m.percep"


@both_kinds
@pytest.mark.parametrize("kind", MODELS)
def test_header_answers_as_the_library_does(to, kind):
    classes, options = MODELS[kind]
    model = train(mixed_table("train.csv", classes), *options)
    new = mixed_table("new.csv", classes, seed=2, regions=("north", "south", "east", "unseen"))
    compare_with_library(model, to, new)
    call("c++", "-x", "c++", "-fsyntax-only", *STRICT, "program.c")


@pytest.mark.parametrize(
    ("classes", "options"), [(2, ["--calibrate"]), (4, ["--calibrate"]), (4, ["--hidden", 6])]
)
def test_probabilities(classes, options):
    path = mixed_table("train.csv", classes)
    model = train(path, *options)
    report = export(model, "c")
    _, found = run_header(
        report, as_passed(report, raw_inputs(report, path)), function="probabilities"
    )
    np.testing.assert_allclose(found, run_library(model, path, "--proba")[1], atol=1e-4)


def test_missing_values_survive_fast_math():
    path = mixed_table("train.csv", 2)
    compare_with_library(train(path), "c", path, flags=["-O2", "-ffast-math"])


@both_kinds
@pytest.mark.parametrize(
    ("mean", "spread", "input_type"),
    [
        (5000, 10, "float"),
        (1.7e9, 30, "double"),
        (0, 1e60, "double"),
        (0, 1e-60, "double"),
        (0, 1e-16, "float"),
    ],
)
def test_columns_of_awkward_size(to, mean, spread, input_type):
    z = np.random.default_rng(0).normal(size=(200, 2))
    rows = np.column_stack([z * [spread, 1] + [mean, 0], np.full(200, 7)]).tolist()
    rows[5][0] = ""
    path = write_table("train.csv", rows, (z.sum(axis=1) > 0).astype(int))
    report = compare_with_library(train(path), to, path)
    assert report["input_type"] == (input_type if to == "c" else "int16_t")


@both_kinds
def test_whole_weights_keep_their_ties(to):
    path = EXAMPLES / "and.csv"
    model = train(path, "--rule", "classic", "--scale", "none", "--init", "1,1,-2")
    assert 0 in run_library(model, path)[1]
    assert compare_with_library(model, to, path)["differences"] == 0


@both_kinds
@pytest.mark.parametrize(("width", "size", "stride"), [(6, 9, 1), (200, 1, 1), (200, 50, 10**6)])
def test_svmlight(to, width, size, stride):
    random = np.random.default_rng(0)
    rows = random.random((300, width)) * size * (random.random((300, width)) < 5 / width)
    rows[:, 0] = random.random(300) * size
    labels = (rows @ random.normal(size=width) > 0).astype(int)
    text = write_svmlight("train.svm", rows.round(4), labels).read_text()
    path = write("train.svm", re.sub(r"(\d+):", lambda m: f"{int(m[1]) * stride}:", text))
    model = train(path)
    indices = [int(entry["name"]) // stride for entry in export(model, to)["inputs"]]
    raw = np.column_stack([np.zeros(300), rows.round(4)])[:, indices]
    compare_with_library(model, to, path, raw)


@both_kinds
def test_categories_alone_and_an_empty_column(to):
    rows = [[a, "", b, int(a == "x" or b == "q")] for a in "xyz" for b in "pq"] * 5
    path = save_csv("train.csv", [["a", "void", "b", "label"], *rows])
    compare_with_library(train(path, "--categorical", "a,void,b"), to, path)


@pytest.mark.parametrize("kind", ["four classes", "relu", "logistic"])
def test_no_input_overflows_a_sum(kind):
    classes, options = MODELS[kind]
    report = export(train(mixed_table("train.csv", classes), *options), "c-int")
    values = [-32768, -32767, -1, 0, 1, 2, 32767]
    every_mixture = np.stack(np.meshgrid(*[values] * 5), axis=-1).reshape(-1, 5)
    labels, _ = run_header(report, every_mixture.astype(np.int16), *SANITISED)
    assert len(set(labels)) > 1


def test_the_worst_input_of_a_wide_model_keeps_its_sign():
    path = write_table("train.csv", [[1] * 500, [-1] * 500] * 2, [1, 0] * 2)
    report = export(train(path), "c-int")
    extremes = np.array([[32767] * 500, [-32767] * 500], dtype=np.int16)
    assert list(run_header(report, extremes, *SANITISED)[0]) == ["1", "0"]


def test_a_bad_category_counts_as_unknown():
    report = export(train(mixed_table("train.csv", 2)), "c")
    rows = np.array([[0, code, 50, 0, 0] for code in (np.nan, -1, 3, 1e30, np.inf, -np.inf, 1)])
    _, scores = run_header(report, rows.astype(np.float32), *SANITISED)
    assert len(set(scores[:-1, 0])) == 1
    assert scores[-1] != scores[0]


HOSTILE = [
    *["a */ b /* c", 'say "hi"', "what??/", "back\\", "int", "a b", "a_b", "a-b", "a b 2"],
    *["%s%n$@", "größe", "体重", "身高", "\u202eevil", "two\nlines", "1st", "x" * 300, "x" * 301],
]


@both_kinds
def test_any_name_gives_valid_and_distinct_c(to):
    labels = [*HOSTILE, "\x1b[2J7", "<=50K", ">50K", "y" * 5000]
    rows = [
        [*((i + j) % 7 for j in range(len(HOSTILE))), HOSTILE[i % len(HOSTILE)], "fixed", label]
        for i, label in enumerate(labels * 3)
    ]
    rows[0][-2] = "other"
    path = save_csv("train.csv", [[*HOSTILE, "input", "to", "label"], *rows])
    model = train(path, "--categorical", "input", "--spelling", "exact", "--header", "yes")
    report = export(model, to)
    assert sorted(report["classes"]) == sorted(labels)
    expected = {entry["macro"]: j for j, entry in enumerate(report["inputs"])}
    for entry in report["inputs"][-2:]:
        expected |= {level["macro"]: code for code, level in enumerate(entry["levels"])}
    assert len(expected) == 2 * len(HOSTILE) + 4
    assert not any("__" in macro for macro in expected)
    checks = " || ".join(f"{macro} != {value}" for macro, value in expected.items())
    output = run_c(f"""#include "m.h"
        #include <stdio.h>
        int main(void) {{
            for (int k = 0; k < M_CLASSES; k++)
                printf("%s%c", m_label(k), 0);
            return {checks} || M_CLASS_LE_50K == M_CLASS_GT_50K ||
                   m_label(-1) || m_label(M_CLASSES);
        }}
        """)
    assert output.decode().split("\0")[:-1] == report["classes"]
    call("c++", "-x", "c++", "-fsyntax-only", *STRICT, "program.c")
    assert re.fullmatch(r"[ -~\n]*", Path("m.h").read_text())


@pytest.mark.parametrize(
    ("header", "options", "name"),
    [
        ("Tumour.h", [], "Tumour"),
        ("2 fast-v1.2.h", [], "model_2_fast_v1_2"),
        ("体重.h", [], "model"),
        ("m.h", ["--name", "__my */model"], "my_model"),
    ],
)
def test_name(header, options, name):
    assert export(train(EXAMPLES / "and.csv"), "c", *options, header=header)["name"] == name
    assert f"int {name}_predict(const float *inputs)" in Path(header).read_text()


def test_two_models_in_two_source_files():
    export(train(EXAMPLES / "and.csv"), "c", header="gate.h")
    export(train(EXAMPLES / "iris.csv"), "c-int", header="iris.h")
    includes = '#include "gate.h"\n#include "iris.h"\n#include "iris.h"\n#include <stdio.h>\n'
    write("other.c", includes + "int gate(const float *x) { return gate_predict(x); }\n")
    source = """int gate(const float *x);
        int main(void) {
            const float both[] = {1, 1};
            const double flower[] = {7.7, 2.6, 6.9, 2.3}, scales[] = IRIS_SCALES;
            int16_t inputs[IRIS_INPUTS];
            for (int j = 0; j < IRIS_INPUTS; j++)
                inputs[j] = IRIS_TO_FIXED(flower[j], scales[j]);
            printf("%s %s %d", gate_label(gate(both)), iris_label(iris_predict(inputs)),
                   IRIS_TO_FIXED(-99, scales[0]));
            return 0;
        }
        """
    assert run_c(includes + source, "other.c") == b"1 virginica -32767"


def test_self_test_notices_damage():
    path = EXAMPLES / "breast-cancer-train.csv"
    export(train(path), "c-int", "--check", path)
    write("m.h", re.sub(r"(m_bias1.*\n +)-?\d+", r"\g<1>900000000", Path("m.h").read_text()))
    source = '#include "m.h"\nint main(void) { return m_self_test() == 0; }\n'
    assert run_c(source) == b""


def test_check_counts_clipped_rows_and_warns():
    model = train(write_table("train.csv", [[1, 0], [0, 1]] * 5, "ab" * 5))
    new = write_table("new.csv", [[1, 0], [100, 50], [50, 100]], "aab")
    result = run("export", model, "--to", "c-int", "--check", new, "-o", "m.h")
    assert "1 of 3 predictions differs" in result.stdout
    assert "are in 2 rows" in result.stdout
    assert "differ on 1 of 3 rows" in result.stderr


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, ["--rule", "margin", "--positive", "c0"]),
        (2, ["--rule", "classic", "--no-bias"]),
        (4, ["--rule", "pa"]),
        (2, ["--rate", "0.05"]),
        (4, ["--rate", "0.05"]),
        (4, ["--rule", "classic"]),
        (4, ["--rule", "margin", "--multiclass", "ovr"]),
    ],
)
def test_learning_on_the_device_matches_more_training(classes, options):
    first, more = mixed_table("first.csv", classes, 1500), mixed_table("more.csv", classes, seed=3)
    model = train(first, *options, "--keep", "last", "--epochs", 1, "--no-shuffle")
    run("train", more, "--resume", model, "--epochs", 1, "-o", "more.percep")
    report = export(model, "c", "--learn")
    targets = [report["classes"].index(row[-1]) for row in read_csv(more)[1:]]
    output = run_c(
        """#include "m.h"
        #include <stdio.h>
        int main(void) {
            static float rows[300][M_INPUTS + 1], scores[M_SCORES], endless[M_INPUTS] = {INFINITY};
            size_t count = fread(rows, sizeof *rows, 300, stdin);
            int moves = 0;
            for (size_t i = 0; i < count; i++)
                moves += m_learn(rows[i], (int)rows[i][M_INPUTS]);
            if (m_learn(rows[0], M_CLASSES) != -1 || m_learn(endless, 0) != -1)
                return 1;
            for (size_t i = 0; i < count; i++) {
                m_scores(rows[i], scores);
                fwrite(scores, sizeof scores, 1, stdout);
            }
            return moves <= 0;
        }
        """,
        stdin=np.column_stack([raw_inputs(report, more), targets]).astype(np.float32).tobytes(),
    )
    expected = run_library("more.percep", more)[1].ravel()
    tolerance = 1e-5 * np.abs(expected).max()
    np.testing.assert_allclose(np.frombuffer(output, np.float32), expected, atol=tolerance)
    assert report["ram_bytes"] == 4 * (9 + 3 * ("classic" not in options)) * (
        classes if classes > 2 else 1
    )


def test_streams():
    model = train(EXAMPLES / "iris.csv")
    piped = run("export", model)
    assert piped.stdout.endswith("#endif\n")
    assert "Flash" in piped.stderr
    assert "Flash" in run("export", model, "-o", "model.h").stdout
    assert run("export", model, "-o", "model.h", "--quiet").stdout == ""
    assert Path("model.h").read_text() == piped.stdout


@pytest.mark.parametrize(
    ("training", "options", "status", "message"),
    [
        ([], ["--to", "c-int", "--learn"], 2, "--learn needs floating point"),
        (["--hidden", 3], ["--learn"], 2, "without hidden layers"),
        ([], ["--separator", ";"], 2, "only with --check"),
        ([], ["--check", EXAMPLES / "iris.csv"], 1, "dose"),
        (["--text", "region"], [], 1, "column 'region' is free text"),
    ],
)
def test_refusals(training, options, status, message):
    model = train(mixed_table("train.csv", 2), *training)
    assert message in refusal("export", model, "-o", "m.h", *options, status=status)
    assert not Path("m.h").exists()


def test_integers_need_to_know_the_size_of_sparse_inputs():
    model = train(write_svmlight("train.svm", 500 * np.eye(100), [0, 1] * 50), "--scale", "none")
    assert "use --to c" in refusal("export", model, "--to", "c-int", status=2)
    compare_with_library(model, "c", "train.svm", 500 * np.eye(100, 101, k=1))


def test_json_needs_a_file():
    assert "-o FILE.h" in refusal("export", train(EXAMPLES / "and.csv"), "--json", status=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("biomedical/wdbc.csv", ["--label", 2, "--ignore", 1]),
        ("classics/adult-train.csv", []),
        ("classics/letter-recognition.data", ["--label", 1]),
        (
            "classics/letter-recognition.data",
            ["--label", 1, "--hidden", "64,32", "--epochs", 20],
        ),
    ],
)
def test_public_data(data, name, options):
    model = train(data / name, *options)
    names = [str(j + 1) for j in range(15)] if "adult" in name else None  # It has no header.
    compare_with_library(model, "c", data / name, names=names)
    report = compare_with_library(model, "c-int", data / name, names=names)
    assert report["differences"] <= 0.005 * report["rows"]


def test_a_self_test_holds_no_row_and_nan_is_missing():
    path = mixed_table("t.csv", 2)
    run("train", path, "-o", "model")
    export("model", "c", "--check", path)
    samples = Path("m.h").read_text(encoding="utf-8").split("m_samples")[1].split("}")[0]
    ages = np.array(re.findall(r"^ +\S+, \S+, (\S+)f,", samples, re.MULTILINE), float)
    known = [float(row[2]) for row in read_csv(path)[1:] if row[2]]
    assert len(ages) > 1
    assert np.abs(ages[:, None] - known).min() > 1e-5
    export("model", "c-int")
    main = "int main(void) { return M_TO_FIXED(NAN, 4) != M_MISSING; }"
    run_c(f'#include "m.h"\n#include <math.h>\n{main}\n')
