"""Runs the `percep` command as a user would. PERCEP_COMMAND names another build of it."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
PERCEP = str(Path(os.environ.get("PERCEP_COMMAND", ROOT / "build" / "percep")).resolve())


def run(*arguments, status=0, stdin=None, env=None, **more):
    """Checks the exit status, and returns the finished process with its output as text."""
    result = subprocess.run(
        [PERCEP, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
        capture_output=True,
        env={**os.environ, **(env or {})},
        timeout=600,
        check=False,
        **more,
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    assert result.returncode == status, result.stderr
    return result


def run_json(*arguments, **more):
    return json.loads(run(*arguments, "--json", **more).stdout)


def refusal(*arguments, status=1, **more):
    """The message of a run that must fail."""
    return run(*arguments, status=status, **more).stderr


def predictions(model, *arguments, **more):
    rows = csv.DictReader(io.StringIO(run("predict", model, *arguments, **more).stdout))
    return [row["prediction"] for row in rows]


def write(name, text):
    path = Path(name)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def write_table(name, rows, labels):
    """A CSV file with the header x1, x2, ..., label."""
    header = [f"x{j + 1}" for j in range(len(rows[0]))] + ["label"]
    lines = [header] + [[*row, label] for row, label in zip(rows, labels, strict=True)]
    return write(name, "".join(",".join(map(str, line)) + "\n" for line in lines))


def write_svmlight(name, rows, labels):
    lines = (
        " ".join([str(label)] + [f"{j + 1}:{x}" for j, x in enumerate(row) if x])
        for row, label in zip(rows, labels, strict=True)
    )
    return write(name, "\n".join(lines) + "\n")
