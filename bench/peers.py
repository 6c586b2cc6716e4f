"""Other tools, each as the whole process that a user would run: `peers.py NAME ARGUMENTS`.

Imports are inside the functions, so that each peer pays only for its own.
"""

import pickle
import sys
from pathlib import Path
from typing import Any


def save(model: Any, path: str) -> None:
    Path(path).write_bytes(pickle.dumps(model))


def fit_table(x: Any, y: Any, model: str) -> None:
    from sklearn.linear_model import Perceptron

    save(Perceptron(max_iter=10, tol=None, n_jobs=2).fit(x, y), model)


def polars(rows: str, model: str) -> None:
    import polars as pl

    frame = pl.read_csv(rows)
    fit_table(
        frame.drop("label").cast(pl.Float32).to_numpy(order="c"), frame["label"].to_numpy(), model
    )


def pandas(rows: str, model: str) -> None:
    import pandas as pd

    frame = pd.read_csv(rows, dtype="float32")
    labels = frame.pop("label")
    fit_table(frame.to_numpy(), labels.to_numpy(), model)


def column_transformer(rows: str, model: str) -> None:
    import pandas as pd
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import SGDClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    frame = pd.read_csv(rows).drop(columns="id")
    labels = frame.pop("label")
    numeric = list(frame.select_dtypes("number"))
    columns = ColumnTransformer(
        [("numbers", make_pipeline(SimpleImputer(), StandardScaler()), numeric)],
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    save(make_pipeline(columns, SGDClassifier(random_state=0)).fit(frame, labels), model)


def mlpack(rows: str, model: str) -> None:
    import mlpack
    import polars as pl

    frame = pl.read_csv(rows)
    x, y = frame.drop("label").cast(pl.Float64).to_numpy(order="c"), frame["label"].to_numpy()
    save(mlpack.perceptron(training=x, labels=y, max_iterations=10)["output_model"], model)


def vowpal_wabbit(*arguments: str) -> None:
    import vowpalwabbit

    vowpalwabbit.Workspace(arg_list=[*arguments, "--quiet"]).finish()


def tfidf(rows: str, model: str) -> None:
    import pandas as pd
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    frame = pd.read_csv(rows)
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    save(make_pipeline(vectoriser, LinearSVC()).fit(frame["text"], frame["category"]), model)


def predict_pickled(model: str, text: str) -> None:
    print(pickle.loads(Path(model).read_bytes()).predict([text]))


def fasttext(rows: str, model: str, epochs: str, size: str) -> None:
    import fasttext

    settings = {"lr": 1.0, "wordNgrams": 2, "bucket": 100000, "thread": 2, "verbose": 0}
    fasttext.train_supervised(rows, epoch=int(epochs), dim=int(size), **settings).save_model(model)


def read_tagged(path: str, word: int, tag: int) -> list[list[tuple[str, str]]]:
    import gzip

    with gzip.open(path, "rt") as file:
        blocks = [block.split("\n") for block in file.read().split("\n\n")]
    rows = [[line.split("\t") for line in block if "\t" in line] for block in blocks]
    tokens = [[(x[word], x[tag]) for x in row if not word or x[0].isdigit()] for row in rows]
    return [sentence for sentence in tokens if sentence]


def token_features(words: list[str]) -> list[list[str]]:
    """Words, shapes and affixes in a window of five."""
    own = [
        [
            f"w={word.lower()}",
            f"title={word.istitle()}",
            f"upper={word.isupper()}",
            f"digit={word.isdigit()}",
            f"s2={word[-2:]}",
            f"s3={word[-3:]}",
            f"p3={word[:3]}",
        ]
        for word in words
    ]
    return [
        [f"{j - i}{x}" for j in range(max(i - 2, 0), min(i + 3, len(words))) for x in own[j]]
        for i in range(len(words))
    ]


def crfsuite(rows: str, model: str, word: str, tag: str) -> None:
    import pycrfsuite

    trainer = pycrfsuite.Trainer("ap", {"max_iterations": 10}, verbose=False)
    for sentence in read_tagged(rows, int(word), int(tag)):
        trainer.append(token_features([x for x, _ in sentence]), [y for _, y in sentence])
    trainer.train(model)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
