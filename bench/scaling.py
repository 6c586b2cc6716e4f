"""Times every command, format and learner on inputs of three sizes, to show what grows too fast."""

import gzip
import io
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import library
import percep
from harness import CACHE, PERCEP
from workloads import cached, dense

SIZES = [3000, 30000, 300000]
COLUMNS = 19
MODEL = CACHE / "scaling.percep"
LEARNERS = [
    "--rule classic --epochs 20",
    "--rule pa",
    "--batch all",
    "--keep best",
    "--l1 0.0001",
    "--validate 0.1",
    "--calibrate",
    "--stream",
    "--hidden 32 --epochs 5",
    f"--report {CACHE}/scaling.html",
]
COMMANDS = [
    "predict MODEL DATA --scores",
    "eval MODEL DATA",
    "show MODEL",
    "export MODEL --check DATA",
    "cv DATA",
    "compare DATA",
    "separable DATA",
]


def content(form: str, rows: int) -> bytes:
    data = dense(rows, COLUMNS)
    table = pl.DataFrame(data.x, orient="row").with_columns(label=data.y)
    if form == "npy":
        np.save(out := io.BytesIO(), table.to_numpy().astype(np.float32))
        return out.getvalue()
    if form == "svmlight":
        pairs = [pl.format(f"{j + 1}:{{}}", pl.nth(j).round(4)) for j in range(COLUMNS)]
        return table.select("label", *pairs).write_csv(separator=" ", include_header=False).encode()
    if form == "text":
        words = [
            pl.format(f"{chr(97 + j)}{{}}word", (pl.nth(j).abs() * 300).cast(int)) for j in range(8)
        ]
        return (
            table.select("label", pl.concat_str(words, separator=" "))
            .write_csv(separator="\t")
            .encode()
        )
    text = table.write_csv(float_precision=4, include_header=form != "arff")
    if form == "arff":
        attributes = "".join(f"@attribute x{j} real\n" for j in range(COLUMNS))
        text = f"@relation r\n{attributes}@attribute c {{0,1}}\n@data\n{text}"
    return gzip.compress(text.encode(), 1) if form == "gzip" else text.encode()


def file_of(form: str, rows: int) -> Path:
    return cached(f"scaling-{rows}.{form}", lambda path: path.write_bytes(content(form, rows)))


def through_command(words: str, form: str, rows: int) -> Callable[[], Any]:
    if "MODEL" in words:
        through_command(f"train DATA -o {MODEL}", form, rows)()
    line = words.replace("MODEL", str(MODEL)).replace("DATA", str(file_of(form, rows))).split()
    return partial(
        subprocess.run,
        [PERCEP, *line],
        check=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def through_call(make: Callable[[], Any], method: str, rows: int) -> Callable[[], Any]:
    data = dense(rows, COLUMNS)
    fit = partial(make().fit, data.x, data.y)
    return fit if method == "fit" else partial(fit().predict, data.x)


def milliseconds(run: Callable[[], Any]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        run()
        times.append(1000 * (time.perf_counter() - start))
    return sorted(times)[1]


def main() -> None:
    paths: dict[str, Callable[[int], Callable[[], Any]]] = {}
    for form in ("csv", "gzip", "arff", "svmlight", "npy", "text"):
        paths[f"`train`, {form}"] = partial(through_command, "train DATA", form)
    for options in LEARNERS:
        paths[f"`train {options.replace(f'{CACHE}/', '')}`"] = partial(
            through_command, f"train DATA {options}", "csv"
        )
    for words in COMMANDS:
        paths[f"`{words}`"] = partial(through_command, words, "csv")
    for method in ("fit", "predict"):
        paths[f"C, {method}"] = partial(through_call, library.Classifier, method)
        paths[f"Python, {method}"] = partial(through_call, percep.Perceptron, method)
        paths[f"C, hidden, {method}"] = partial(
            through_call, partial(library.Classifier, hidden=32, epochs=5), method
        )
        paths[f"Python, hidden, {method}"] = partial(
            through_call, partial(percep.MultilayerPerceptron, 32, max_iter=5), method
        )
    print("| path |", " | ".join(f"{rows:,} rows, ms" for rows in SIZES), "|\n|" + " --- |" * 4)
    for name, prepare in paths.items():
        times = [milliseconds(prepare(rows)) for rows in SIZES]
        print(
            f"| {name} |",
            " | ".join(f"{t:.2g}" if t < 10 else f"{t:,.0f}" for t in times),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
