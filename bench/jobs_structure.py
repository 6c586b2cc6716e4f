"""The tagger beside CRFsuite, and label sets beside LinearSVC and napkinXC."""

import gzip
import json
import sys
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.metrics import f1_score

import peers
import percep
from harness import CACHE, PERCEP, Contest, Job, Side, command, public_data

TAGGED = {
    "ewt": ("ewt/en_ewt-ud-{}.conllu.gz", 1, 3),
    "ncbi": ("ncbi/{}.tsv.gz", 0, 1),
}
LABELS = {"emotions": 6, "yeast": 14, "bibtex": 159}


def tagger(name: str, predicts: bool) -> Contest:
    import pycrfsuite

    pattern, word, tag = TAGGED[name]
    train, test = (public_data(f"tagging/{pattern.format(part)}") for part in ("train", "test"))
    CACHE.mkdir(parents=True, exist_ok=True)
    ours, theirs = CACHE / f"{name}.percep", CACHE / f"{name}.crfsuite"
    fit = partial(command, PERCEP, "train", train, "-o", ours)
    fit_peer = partial(
        command, sys.executable, peers.__file__, "crfsuite", train, theirs, word, tag
    )
    sentences = peers.read_tagged(str(test), word, tag)
    words = [[x for x, _ in sentence] for sentence in sentences]

    def accuracy(found: Any) -> float:
        truth = [y for sentence in sentences for _, y in sentence]
        return float(np.mean(np.concatenate(found) == np.array(truth)))

    def open_peer() -> Any:
        opened = pycrfsuite.Tagger()
        opened.open(str(theirs))
        return lambda: [opened.tag(peers.token_features(sentence)) for sentence in words]

    def evaluate(_: Any) -> float:
        return float(json.loads(command(PERCEP, "eval", ours, test, "--json").output)["accuracy"])

    if not predicts:
        peer = Side("CRFsuite", fit_peer, lambda _: accuracy(open_peer()()))
        return Contest(Side("Percep", fit, evaluate), [peer])
    fit(), fit_peer()
    tag_words = partial(percep.load(ours).predict, words)
    return Contest(Side("Percep", tag_words, accuracy), [Side("CRFsuite", open_peer(), accuracy)])


def read_sets(name: str, part: str) -> tuple[Any, Any]:
    with gzip.open(public_data(f"multilabel/{name}/{name}-{part}.arff.gz"), "rt") as file:
        head, body = file.read().split("@data")
    lines = body.split("\n")[1:-1]
    if not lines[0].startswith("{"):
        table = np.loadtxt(lines, delimiter=",")
        return table[:, : -LABELS[name]].copy(), table[:, -LABELS[name] :].astype(int)
    table = np.zeros((len(lines), head.count("@attribute")))
    for row, line in zip(table, lines, strict=True):
        row[[int(entry.split()[0]) for entry in line.strip("{}").split(",")]] = 1
    return scipy.sparse.csr_matrix(table[:, : -LABELS[name]]), table[:, -LABELS[name] :].astype(int)


def label_sets(name: str, peer: str) -> Contest:
    from napkinxc.models import PLT
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import LinearSVC

    (x, y), (test, truth) = read_sets(name, "train"), read_sets(name, "test")

    def score(model: Any) -> float:
        return float(f1_score(truth, model.predict(test), average="micro"))

    def fit_tree() -> Any:
        tree = PLT(str(CACHE / "napkinxc"), threads=2)
        tree.fit(rows, lists)
        return tree

    def score_tree(tree: Any) -> float:
        found = np.zeros_like(truth)
        labels = tree.predict(scipy.sparse.csr_matrix(test, dtype="f"), top_k=0, threshold=0.25)
        for row, own in zip(found, labels, strict=True):
            row[own] = 1
        return float(f1_score(truth, found, average="micro"))

    rows, lists = scipy.sparse.csr_matrix(x, dtype="f"), [np.flatnonzero(r).tolist() for r in y]
    CACHE.mkdir(parents=True, exist_ok=True)
    other = (
        Side(peer, fit_tree, score_tree)
        if peer == "napkinXC"
        else Side(peer, partial(OneVsRestClassifier(LinearSVC()).fit, x, y), score)
    )
    return Contest(Side("Percep", partial(percep.Perceptron().fit, x, y), score), [other])


JOBS = [
    *(Job(f"tagger, file to model, {name}", 20, partial(tagger, name, False)) for name in TAGGED),
    *(Job(f"tagger, tagging, {name}", 20, partial(tagger, name, True)) for name in TAGGED),
    *(
        Job(f"label sets, {name}, {peer}", target, partial(label_sets, name, peer))
        for name in LABELS
        for peer, target in (("LinearSVC", 10), ("napkinXC", 3))
    ),
]
