"""From a file to a saved model, as whole processes."""

import json
import pickle
import re
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness import CACHE, PERCEP, Contest, Finished, Job, Side, command, public_data
from workloads import cached, dense, files, write_csv

MODEL, PEER_MODEL = CACHE / "model.percep", CACHE / "peer.model"


def peer(*arguments: object) -> Finished:
    return command(sys.executable, Path(__file__).with_name("peers.py"), *arguments)


def ours(rows: Path, test: Path, *options: object, launcher: str = "") -> Side:
    def accuracy(_: Any) -> float:
        return float(json.loads(command(PERCEP, "eval", MODEL, test, "--json").output)["accuracy"])

    return Side(
        "Percep",
        partial(command, *launcher.split(), PERCEP, "train", rows, *options, "-o", MODEL),
        accuracy,
    )


def table_peer(name: str, tool: str, rows: Path, test: Path) -> Side:
    model = CACHE / f"{tool}.model"

    def accuracy(_: Any) -> float:
        frame, fitted = pd.read_csv(test), pickle.loads(model.read_bytes())
        labels = frame.pop("label")
        if tool != "mlpack":
            return float(fitted.score(frame.to_numpy(np.float32), labels))
        import mlpack

        return float(
            np.mean(
                mlpack.perceptron(input_model=fitted, test=frame.to_numpy(float))["predictions"]
                == labels
            )
        )

    return Side(name, partial(peer, tool, rows, model), accuracy)


def table(rows: Path, test: Path) -> Contest:
    tools = {
        "polars + scikit-learn": "polars",
        "pandas + scikit-learn": "pandas",
        "polars + mlpack": "mlpack",
    }
    return Contest(
        ours(rows, test),
        [table_peer(name, tool, rows, test) for name, tool in tools.items()],
    )


def shaped_table(rows: int, columns: int, classes: int) -> Contest:
    data, name = dense(rows, columns, classes), f"{rows}x{columns}x{classes}"
    return table(
        cached(f"{name}.csv", partial(write_csv, data.x, data.y)),
        cached(f"{name}-test.csv", partial(write_csv, data.test_x, data.test_y)),
    )


def vowpal_wabbit(passes: int) -> Side:
    def convert(source: Path, path: Path) -> None:
        with source.open() as lines, path.open("w") as out:
            out.writelines(line.replace(" ", " | ", 1) for line in lines)

    rows, test = (
        cached(f"{source.stem}.vw", partial(convert, source)) for source in files("sparse")
    )
    more = (
        ["--passes", passes, "--cache_file", CACHE / "vw.cache", "-k", "--holdout_off"]
        if passes > 1
        else []
    )

    def accuracy(_: Any) -> float:
        peer("vowpal_wabbit", "-t", "-i", PEER_MODEL, "-d", test, "-p", CACHE / "vw.scores")
        truth = [int(line.split()[0]) for line in test.read_text().splitlines()]
        return float(np.mean(np.sign(np.loadtxt(CACHE / "vw.scores")) == truth))

    return Side(
        "Vowpal Wabbit",
        partial(
            peer, "vowpal_wabbit", "-d", rows, "--loss_function", "hinge", "-f", PEER_MODEL, *more
        ),
        accuracy,
    )


def sparse_file() -> Contest:
    rows, test = files("sparse")
    model = CACHE / "liblinear.model"

    def accuracy(_: Any) -> float:
        output = command("liblinear-predict", test, model, CACHE / "liblinear.out").output
        return float(re.findall(r"[\d.]+", output)[0]) / 100

    liblinear = Side("LIBLINEAR", partial(command, "liblinear-train", "-q", rows, model), accuracy)
    return Contest(ours(rows, test), [vowpal_wabbit(10), liblinear])


def streamed(passes: int) -> Contest:
    return Contest(ours(*files("sparse"), "--stream", "--epochs", passes), [vowpal_wabbit(passes)])


def two_ranks() -> Contest:
    rows, test = files("tall")
    options = ["--mpi", "--threads", 1, "--epochs", 60]
    launcher = "mpirun --allow-run-as-root --mca pml ob1 --mca btl self,vader -n"
    one = ours(rows, test, *options, launcher=f"{launcher} 1")
    return Contest(
        ours(rows, test, *options, launcher=f"{launcher} 2"), [Side("one rank", one.run)]
    )


def banking() -> tuple[Path, Path]:
    return public_data("text/banking77/train.csv"), public_data("text/banking77/test.csv")


def text_against_tfidf() -> Contest:
    rows, test = banking()
    frame = pd.read_csv(test)

    def accuracy(_: Any) -> float:
        return float(pickle.loads(PEER_MODEL.read_bytes()).score(frame["text"], frame["category"]))

    return Contest(
        ours(rows, test),
        [Side("tf-idf + LinearSVC", partial(peer, "tfidf", rows, PEER_MODEL), accuracy)],
    )


def text_against_fasttext() -> Contest:
    def convert(source: Path, path: Path) -> None:
        frame = pd.read_csv(source)
        words = frame["text"].str.lower().str.findall(r"\w+|[^\w\s]").str.join(" ")
        path.write_text("".join("__label__" + frame["category"] + " " + words + "\n"))

    def side(epochs: int, size: int) -> Side:
        import fasttext

        model = CACHE / f"fasttext-{epochs}-{size}.model"
        return Side(
            f"fastText, {epochs} epochs, {size} wide",
            partial(peer, "fasttext", rows, model, epochs, size),
            lambda _: float(fasttext.load_model(str(model)).test(str(test))[1]),
        )

    rows, test = (
        cached(f"banking-{source.stem}.txt", partial(convert, source)) for source in banking()
    )
    peers = [side(epochs, size) for epochs, size in [(25, 50), (50, 50), (100, 50)]]
    return Contest(ours(*banking()), peers, least_accuracy=0.89)


def text_at_scale() -> Contest:
    rows, test = banking()
    large = cached(
        "banking-100.csv",
        lambda path: pd.concat([pd.read_csv(rows)] * 100).to_csv(path, index=False),
    )
    small = ours(rows, test)
    return Contest(
        ours(large, test),
        [Side("the original, 100 times", lambda: [small.run() for _ in range(100)])],
    )


def cold_start() -> Contest:
    contest, question = text_against_tfidf(), "Why was my card declined?"
    contest.ours.run()
    contest.peers[0].run()
    line = cached("question.txt", lambda path: path.write_text(question + "\n"))
    return Contest(
        Side("Percep", partial(command, PERCEP, "predict", MODEL, line)),
        [Side("pickled pipeline", partial(peer, "predict_pickled", PEER_MODEL, question))],
    )


JOBS = [
    Job("file tall", 10, lambda: table(*files("tall"))),
    Job("file mid", 10, lambda: table(*files("mid"))),
    Job("file fashion-10", 10, lambda: table(*files("fashion-10"))),
    Job("file sparse", 10, sparse_file),
    Job("stream sparse, one pass", 2.5, partial(streamed, 1)),
    Job("stream sparse, ten passes", 4, partial(streamed, 10)),
    Job("two MPI ranks", 1.6, two_ranks),
    Job("text banking77", 12, text_against_tfidf),
    Job("text banking77, fastText", 1, text_against_fasttext),
    Job("text banking77 × 100", 1, text_at_scale),
    Job("text cold start", 20, cold_start),
    *(
        Job(
            f"sweep file {rows:,} × {columns:,}, {classes} classes",
            2,
            partial(shaped_table, rows, columns, classes),
        )
        for rows, columns, classes in [
            (100, 4, 2),
            (1000, 10000, 2),
            (50000, 100, 100),
            (3000000, 7, 10),
        ]
    ),
]
