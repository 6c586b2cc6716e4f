"""Breaks each rule, reader and metric in turn, in a copy, and checks that a test notices."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COPY = ROOT / "build" / "mutant"

# A file under src/, text in it, what to put there, and the tests that should notice.
MUTATIONS = [
    ("objective/rule_classic.c", "row->mistaken ?", "row->margin <= 0 ?", "rules"),
    ("objective/rule_margin.c", "row->margin <=", "row->margin <", "rules"),
    ("objective/rule_pa.c", "reach < row->rate", "reach > 0", "rules"),
    ("objective/hinge.c", "rival < class", "rival > class", "rules"),
    ("learn/lazy_weights.c", "l1_owed += more", "l1_owed = more", "rules"),
    ("io/cells.c", "at[1] != *open", "at[1] != 0", "tables or formats"),
    ("io/formats/dialect.c", "? ',' : '.'", "? '.' : '.'", "tables or formats"),
    (
        "io/formats/svmlight.c",
        "(size_t)position, number",
        "(size_t)position + 1, number",
        "svmlight",
    ),
    ("io/formats/arff.c", "others[*next] < column", "others[*next] <= column", "formats"),
    ("io/formats/npy.c", "type.start[0] == '>'", "false", "formats"),
    ("io/formats/lines.c", "KIND_TEXT", "KIND_CATEGORY", "formats"),
    ("metrics/metrics.c", "right += table.of[k].right", "right = table.of[k].right", "metrics"),
    (
        "metrics/metrics.c",
        "right / table.of[k].actual",
        "right / table.of[k].predicted",
        "metrics",
    ),
    ("metrics/metrics.c", "2 * counts.right", "counts.right", "metrics"),
    ("metrics/metrics.c", "table.of[table.positive].actual", "table.of[0].actual", "metrics"),
    ("metrics/metrics.c", "table.of[!table.positive].actual", "table.of[1].actual", "metrics"),
    ("metrics/metrics.c", "table.of[table.positive].predicted", "table.of[1].actual", "metrics"),
    (
        "metrics/ranking.c",
        "tied[1] * (all->rows[0] + tied[0] / 2)",
        "tied[1] * all->rows[0]",
        "metrics",
    ),
    ("metrics/interval.c", "1.959963984540054", "1.5", "metrics"),
]


def tests_pass(selection: str) -> bool:
    subprocess.run(
        ["cmake", "--build", COPY / "build", "-t", "percep_command"],
        check=True,
        capture_output=True,
    )
    words = [
        sys.executable,
        "-m",
        "pytest",
        "-xq",
        "-m",
        "not slow",
        "-k",
        selection,
        ROOT / "tests/cli",
    ]
    environment = {**os.environ, "PERCEP_COMMAND": str(COPY / "build" / "percep")}
    return (
        subprocess.run(
            list(map(str, words)), env=environment, capture_output=True, check=False
        ).returncode
        != 1
    )


def main() -> int:
    for name, old, _, _ in MUTATIONS:
        if old not in (ROOT / "src" / name).read_text():
            sys.exit(f"{name} no longer holds: {old}")
    shutil.rmtree(COPY, ignore_errors=True)
    shutil.copytree(ROOT, COPY, ignore=shutil.ignore_patterns("build*", ".git"))
    subprocess.run(
        ["cmake", "-S", COPY, "-B", COPY / "build", "-G", "Ninja"], check=True, capture_output=True
    )
    survivors = 0
    for name, old, new, selection in MUTATIONS:
        path = COPY / "src" / name
        source = path.read_text()
        path.write_text(source.replace(old, new, 1))
        survived = tests_pass(selection)
        path.write_text(source)
        survivors += survived
        print("SURVIVED" if survived else "caught  ", name, new, flush=True)
    return survivors


if __name__ == "__main__":
    sys.exit(main())
