"""Exports a model, and uses the header from C as its own comments say to."""

import csv
import io
import subprocess
from pathlib import Path

import numpy as np

from command import run, run_json, write

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]
SANITISED = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
NUMPY_TYPES = {"float": np.float32, "double": np.float64, "int16_t": np.int16}


def call(*words, stdin=b""):
    result = subprocess.run(
        list(map(str, words)), input=stdin, capture_output=True, timeout=300, check=False
    )
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result


def run_c(source, *flags, stdin=b""):
    write("program.c", source)
    call("cc", "-std=c99", *STRICT, *flags, "program.c", "-o", "program", "-lm")
    return call("./program", stdin=stdin).stdout


def export(model, to, *options, header="m.h"):
    return run_json("export", model, "--to", to, "-o", header, *options)


def save_csv(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return name


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return [row for row in csv.reader(file) if row]


def mixed_table(name, classes, rows=300, seed=0, regions=("north", "south", "east")):
    """Numbers of unlike sizes, two categories, and gaps in both kinds."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(rows, 3))
    region, smoker = random.integers(len(regions), size=rows), random.integers(2, size=rows)
    features = np.column_stack([numbers, region == 1, smoker])
    labels = (features @ np.random.default_rng(1).normal(size=(5, classes))).argmax(axis=1)
    numbers = (numbers * [0.001, 15, 4000] + [0.002, 50, 0]).round(6)
    table = [["dose", "region", "age", "smoker", "balance", "label"]]
    for i, (dose, age, balance) in enumerate(numbers):
        cells = [dose, regions[region[i]], age, ["never", "daily"][smoker[i]], balance]
        table.append([*(x if random.random() > 0.05 else "" for x in cells), f"c{labels[i]}"])
    return save_csv(name, table)


def raw_inputs(report, path, names=None):
    """A CSV file as numbers: a category is its constant, -1 if unknown; a gap is NaN."""
    table = read_csv(path)
    names = names or table.pop(0)
    columns = []
    for entry in report["inputs"]:
        position = names.index(entry["name"])
        cells = [row[position].strip() for row in table]
        codes = {level["name"]: code for code, level in enumerate(entry.get("levels", []))}
        if "levels" in entry:
            columns.append([codes.get(cell, -1) if cell else np.nan for cell in cells])
        else:
            columns.append([np.nan if cell in ("", "?") else float(cell) for cell in cells])
    return np.array(columns, dtype=float).T


def as_passed(report, raw):
    if report["to"] == "c-int":
        offsets = [entry.get("offset", 0) for entry in report["inputs"]]
        scaled = (raw - offsets) * [entry.get("scale", 1) for entry in report["inputs"]]
        rounded = np.clip(np.trunc(scaled + np.copysign(0.5, scaled)), -32767, 32767)
        raw = np.where(np.isnan(raw), -32768, rounded)
    return np.ascontiguousarray(raw, dtype=NUMPY_TYPES[report["input_type"]])


def run_header(report, passed, *flags, function="scores"):
    """The labels that m.h predicts, and its scores or probabilities."""
    fixed = report["to"] == "c-int"
    count = "M_SCORES" if function == "scores" else "M_CLASSES"
    output = run_c(
        f"""#include "m.h"
        #include <stdio.h>
        int main(void) {{
            static {report["input_type"]} inputs[M_INPUTS];
            {"int32_t" if fixed else "float"} values[{count}];
            while (fread(inputs, sizeof inputs, 1, stdin)) {{
                m_{function}(inputs, values);
                printf("%d", m_predict(inputs));
                for (int k = 0; k < {count}; k++)
                    printf(" %.17g", (double)values[k] / {"M_SCORE_SCALE" if fixed else 1});
                puts("");
            }}
            return {"m_self_test()" if report.get("self_test_rows") else 0};
        }}
        """,
        *flags,
        stdin=passed.tobytes(),
    )
    table = np.loadtxt(io.BytesIO(output), ndmin=2)
    return np.array(report["classes"])[table[:, 0].astype(int)], table[:, 1:]


def run_library(model, path, flag="--scores"):
    rows = list(csv.reader(io.StringIO(run("predict", model, path, flag).stdout)))[1:]
    return np.array([row[0] for row in rows]), np.array([row[1:] for row in rows], dtype=float)


def gaps_to_a_tie(scores):
    if scores.shape[1] == 1:
        return np.abs(scores[:, 0])
    ordered = np.sort(scores, axis=1)
    return ordered[:, -1] - ordered[:, -2]


def compare_with_library(model, to, path, raw=None, names=None, flags=()):
    """Checks scores and classes, and that --check tells the truth. Returns the report."""
    report = export(model, to, "--check", path)
    raw = raw_inputs(report, path, names) if raw is None else raw
    labels, scores = run_header(report, as_passed(report, raw), *flags)
    expected_labels, expected_scores = run_library(model, path)
    tolerance = (2e-5 if to == "c" else 5e-3) * np.abs(expected_scores).max()
    np.testing.assert_allclose(scores, expected_scores, rtol=0, atol=tolerance)
    differing = labels != expected_labels
    assert not differing[gaps_to_a_tie(expected_scores) > 2 * tolerance].any()
    assert (report["rows"], report["differences"]) == (len(labels), differing.sum())
    assert report["self_test_rows"] > 0
    return report
