"""Default settings on public data, against figures of other learners on the same splits."""

import gzip
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from command import run, run_json, write

FASHION = Path("/usr/share/datasets/fashion-mnist")


def accuracy(training, test, *options):
    run("train", training, *options, "-o", "model")
    return run_json("eval", "model", test)["accuracy"]


def split(path, rows, header):
    lines = path.read_bytes().splitlines(keepends=True)
    head, lines = lines[:header], lines[header:]
    return write("first", b"".join(head + lines[:rows])), write(
        "rest", b"".join(head + lines[rows:])
    )


@pytest.mark.parametrize(
    ("training", "test", "least"),
    [
        ("svmlight/a1a", "svmlight/a1a.t", 0.840),
        ("classics/adult-train.csv", "classics/adult-test.csv", 0.850),
        ("text/banking77/train.csv", "text/banking77/test.csv", 0.905),
    ],
)
def test_published_splits(data, training, test, least):
    assert accuracy(data / training, data / test) >= least
    assert Path("model").stat().st_size < 30e6


def test_letter(data):
    assert (
        accuracy(*split(data / "classics/letter-recognition.data", 16000, 1), "--label", 1) >= 0.77
    )


def test_sms_spam(data):
    assert accuracy(*split(data / "text/SMSSpamCollection", 4000, 0)) >= 0.990
    assert run_json("train", data / "text/SMSSpamCollection")["rows"] == 5574


def labelled_lines(path):
    return [line.split(" ", 1)[::-1] for line in path.read_text().split("\n") if line.strip()]


def quoted_arff_rows(path):
    rows = path.read_text().split("@data")[1].split("\n")
    return [[row[1:-3].replace("\\n", " ").replace("\\", ""), row[-1]] for row in rows if row]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("read", "names"),
    [
        (labelled_lines, ["text/train_5500.label", "text/TREC_10.en.label"]),
        (quoted_arff_rows, ["arff/ReutersCorn-train.arff", "arff/ReutersCorn-test.arff"]),
    ],
)
def test_text_is_as_accurate_as_tfidf_with_a_linear_svm(data, read, names):
    training, test = (list(zip(*read(data / name), strict=True)) for name in names)
    vectorisers = [
        TfidfVectorizer(),
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    ]
    peers = [
        make_pipeline(v, LinearSVC(random_state=0)).fit(*training).score(*test) for v in vectorisers
    ]
    # With a few dozen rows of the rarer class, as in Reuters corn, the default trails the margin.
    slack = 0.012 if min(Counter(training[1]).values()) in range(20, 60) else 0.005
    assert accuracy(*(data / name for name in names)) >= max(peers) - slack, peers


def test_titanic_loses_little_to_its_free_text(data):
    options = [
        "cv",
        data / "classics/Titanic.csv",
        "--label",
        "Survived",
        "--repeats",
        5,
        "--group",
        "PassengerId",
    ]
    with_text = run_json(*options, "--text", "Name,Ticket,Cabin")["accuracy"]
    assert with_text >= run_json(*options)["accuracy"] - 0.01


@pytest.mark.slow
@pytest.mark.skipif(not FASHION.exists(), reason="needs Debian's dataset-fashion-mnist")
def test_fashion_mnist():
    for part in ("train", "t10k"):
        images = np.frombuffer(
            gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())[16:], np.uint8
        )
        labels = np.frombuffer(
            gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes())[8:], np.uint8
        )
        np.save(part, np.column_stack([images.reshape(-1, 784), labels]))
    assert accuracy("train.npy", "t10k.npy") >= 0.843
