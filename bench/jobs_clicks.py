"""One pass over click logs, from file to model, beside Vowpal Wabbit on its own format."""

import sys
from functools import partial
from pathlib import Path

import pandas as pd

import peers
from harness import CACHE, PERCEP, Contest, Job, Side, command, public_data


def files(name: str) -> tuple[Path, Path]:
    """The table four times over, so that starting the peer's interpreter counts for little.

    Repeated rows would flatter any score, so none is given. docs/large-data.md has the log losses.
    """
    table, lines = CACHE / f"{name}.csv", CACHE / f"{name}.vw"
    if not lines.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        frame = pd.concat([pd.read_csv(public_data(f"clicks/{name}-train.csv.gz"), dtype=str)] * 4)
        frame.to_csv(table, index=False)
        text = frame.pop("target").map(lambda label: "1" if label == "1" else "-1")
        for letter, column in zip("abcdefghijklmnop", frame, strict=False):
            text += f" |{letter} " + frame[column]
        lines.write_text("\n".join(text) + "\n")
    return table, lines


def one_pass(name: str, own_format: bool, pairs: bool) -> Contest:
    table, lines = files(name)
    options = ["--cross", "all"] * pairs
    ours = [lines if own_format else table, "--epochs", 1, *options]
    theirs = ["-d", lines, "--loss_function", "logistic", *["-q", "::", "-b", 22] * pairs]
    return Contest(
        Side(
            "Percep",
            partial(command, PERCEP, "train", *ours, "-o", CACHE / "clicks.percep"),
        ),
        [
            Side(
                "Vowpal Wabbit",
                partial(
                    command,
                    sys.executable,
                    peers.__file__,
                    "vowpal_wabbit",
                    *theirs,
                    "-f",
                    CACHE / "clicks.model",
                ),
            )
        ],
    )


JOBS = [
    Job(
        f"clicks, {name}, {'vw' if own_format else 'csv'}{', all pairs' * pairs}",
        4 if pairs else 2.5,
        partial(one_pass, name, own_format, pairs),
    )
    for name in ("amazon", "flights")
    for own_format in (False, True)
    for pairs in (False, True)
]
