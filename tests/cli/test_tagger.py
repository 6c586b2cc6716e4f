"""Tagging sequences, from CoNLL files and from Python."""

import io
import itertools
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file
from seqeval.metrics import classification_report, f1_score
from seqeval.scheme import IOB2, IOBES, Tokens
from sklearn.base import clone

import percep
from command import PERCEP, predictions, refusal, run, run_json, write

CONLLU = """\
# newdoc id = a
# text = Don't go to New York
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\tVB\t_\t3\taux\t_\t_
2\tn't\tnot\tPART\tRB\t_\t3\tadvmod\t_\t_
3\tgo\tgo\tVERB\tVB\t_\t0\troot\t_\t_
3.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t_\t_
4\tNew York\tNew York\tPROPN\tNNP\t_\t3\tobl\t_\t_

1\t#\t#\tSYM\tNN\t_\t0\troot\t_\t_
2\tgo\tgo\tVERB\tVB\t_\t1\tdep\t_\t_

"""


def corpus(count=120, seed=0, noise=0.0):
    """Names follow "Dr" and places "in", so a new word is known by its neighbours."""
    random = np.random.default_rng(seed)

    def name():
        return "".join(random.choice(list("bdklmnoeu"), 5)).title()

    parts = [
        lambda: [("Dr", "O"), (name(), "B-PER"), (name(), "I-PER")],
        lambda: [("in", "O"), (name(), "B-LOC")],
        lambda: [(str(random.choice(["saw", "met", "left", "the", "#"])), "O")],
    ]
    sentences = [
        [token for i in random.integers(3, size=4) for token in parts[i]()] for _ in range(count)
    ]
    tags = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
    return (
        [[word for word, _ in sentence] for sentence in sentences],
        [
            [tags[random.integers(5)] if random.random() < noise else tag for _, tag in sentence]
            for sentence in sentences
        ],
    )


def columns(words, tags, form="{}\t{}\n", end="\n"):
    return "".join(
        "".join(form.format(*token) for token in zip(*sentence, strict=True)) + end
        for sentence in zip(words, tags, strict=True)
    )


def tagged(model, path):
    frame = pd.read_csv(io.StringIO(run("predict", model, path).stdout), keep_default_na=False)
    return [list(tags) for _, tags in frame.groupby("sequence")["prediction"]]


@pytest.fixture
def model():
    run("train", write("train.txt", columns(*corpus())), "-o", "m.percep")
    return "m.percep"


def test_new_names_are_tagged_by_their_neighbours(model):
    words, tags = corpus(40, seed=1)
    assert tagged(model, write("new.txt", columns(words, tags))) == tags
    assert tagged(model, write("words.txt", columns(words, tags, "{}\n"))) == tags
    assert tagged(model, write("lines.txt", "".join(" ".join(s) + "\n" for s in words))) == tags
    assert percep.load(model).predict(words) == tags


@pytest.mark.parametrize(
    ("form", "end", "top"),
    [
        ("{} {}\n", "\n", ""),
        ("{}\t{}\r\n", "\r\n", "\ufeff"),
        ("{}   {} \n", " \n\n", "-DOCSTART- O\n\n"),
        ("{}\t{}\n", "\t\n# text = next\n", "word\ttag\n"),
    ],
)
def test_each_form_of_a_column_file_gives_the_same_weights(model, form, end, top):
    run("train", write("other.txt", top + columns(*corpus(), form, end)), "-o", "other.percep")
    assert Path("other.percep").read_bytes() == Path(model).read_bytes()


def test_python_threads_and_streams_give_the_same_weights():
    words, tags = corpus(4000)
    path = write("long.txt", columns(words, tags))
    run("train", path, "--epochs", 2, "--threads", 1, "-o", "one.percep")
    run("train", "-", "--epochs", 2, "--stream", "-o", "two.percep", stdin=path.read_text())
    percep.SequenceTagger(max_iter=2).fit(words, tags).save("three.percep")
    one, *others = (load_file(f"{name}.percep") for name in ("one", "two", "three"))
    for other, array in itertools.product(others, ["layer0.sparse", "layer1.dense"]):
        np.testing.assert_array_equal(one[array], other[array])


def test_conllu_is_written_back_with_its_tags():
    path = write("a.conllu", CONLLU * 3)
    found = run_json("train", path, "-o", "m.percep")
    assert (found["rows"], found["tokens"]) == (6, 18)
    assert found["classes"] == ["AUX", "PART", "PROPN", "SYM", "VERB"]
    blank = CONLLU.replace("\tAUX\t", "\t_\t").replace("\tPROPN\t", "\tX\t")
    assert run("predict", "m.percep", write("b.conllu", blank), "--to", "conll").stdout == CONLLU
    assert "1,New York,PROPN\n" in run("predict", "m.percep", path).stdout
    assert run_json("train", path, "--label", "xpos")["classes"] == ["NN", "NNP", "RB", "VB"]


def test_further_columns_are_inputs():
    random = np.random.default_rng(0)
    hints = random.choice(["p", "q"], (200, 6)).tolist()
    path = write("a.txt", "".join("".join(f"w {h} B-{h}\n" for h in s) + "\n" for s in hints))
    run("train", path, "-o", "m.percep")
    assert run_json("eval", "m.percep", path)["accuracy"] == 1
    assert run("predict", "m.percep", write("b.txt", "w q\nw p\n\n"), "--to", "conll").stdout == (
        "w q B-q\nw p B-p\n\n"
    )
    assert run_json("cv", path, "--ignore", 2)["accuracy"] < 0.6


def test_a_pipe_is_tagged_a_line_at_a_time(model):
    with subprocess.Popen(
        [PERCEP, "predict", model, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        process.stdin.write("saw Dr Moon Bell\n")
        process.stdin.flush()
        lines = [process.stdout.readline() for _ in range(5)]
        process.stdin.close()
    assert lines[0] == "sequence,token,prediction\n"
    assert lines[3:] == ["1,Moon,B-PER\n", "1,Bell,I-PER\n"]


@pytest.mark.parametrize("scheme", [IOB2, IOBES])
def test_entities_are_valid_and_counted_as_seqeval_counts_them(scheme):
    def convert(tags):
        pairs = zip(tags, [*tags[1:], "O"], strict=True)
        last = {"B": "S", "I": "E", "O": "O"}
        return [t if n[0] == "I" or scheme is IOB2 else last[t[0]] + t[1:] for t, n in pairs]

    words, tags = corpus(60, noise=0.03)
    run("train", write("a.txt", columns(words, map(convert, tags))), "-o", "m.percep")
    words, tags = corpus(150, seed=1, noise=0.3)
    words = [
        list(np.random.default_rng(0).permutation(sentence)) for sentence in words[:50]
    ] + words[50:]
    tags = list(map(convert, tags))
    path = write("b.txt", columns(words, tags))
    found, guesses = run_json("eval", "m.percep", path), tagged("m.percep", path)
    for guess in guesses:
        inside = sum(entity.end - entity.start for entity in Tokens(guess, scheme).entities)
        assert inside == len(guess) - guess.count("O")
    assert found["entity_f1"] == pytest.approx(f1_score(tags, guesses))
    report = classification_report(tags, guesses, output_dict=True)
    for row in found["per_type"]:
        own = report[row["type"]]
        expected = own["support"], own["precision"], own["recall"]
        assert (row["entities"], row["precision"], row["recall"]) == pytest.approx(expected)
    assert found["accuracy"] == pytest.approx(
        np.mean(np.concatenate(tags) == np.concatenate(guesses))
    )


@settings(max_examples=25)
@given(st.integers(0, 1000), st.sampled_from([2, 3, 17, 35]))
def test_viterbi_agrees_with_brute_force(seed, count):
    """Each token has one feature, whose row of weights is the one that its tag alone moved."""
    random = np.random.default_rng(seed)
    truth = random.integers(count, size=(40, 5))
    truth.flat[:count] = range(count)
    values = random.random((40, 5)).round(2) * 0.9 + 0.05
    x = [[{"x": value} for value in sentence] for sentence in values]
    tagger = percep.SequenceTagger(max_iter=3, random_state=seed).fit(x, truth.tolist())
    tagger.save("m.percep")
    arrays = load_file("m.percep")
    constant, slope = arrays["layer0.sparse"].astype(float)
    steps, length = arrays["layer1.dense"].astype(float), 6 if count < 4 else 3
    inputs = random.random(length)

    def score(paths):
        own = (constant[paths] + inputs * slope[paths]).sum(1)
        return own + steps[paths[:, :-1], paths[:, 1:]].sum(1)

    best = score(np.array(list(itertools.product(range(count), repeat=length)))).max()
    path = tagger.predict([[{"x": value} for value in inputs]])
    assert score(np.array(path))[0] == pytest.approx(best, abs=1e-5)


def test_folds_keep_each_document_whole():
    """Each document has a word and a tag of its own, so only a leak can tag it."""
    text = "".join(
        "-DOCSTART- O\n\n"
        + "".join(f"{word} T{tag}\n{word} T{tag}\n" * n + "\n" for n in range(1, 6))
        for word, tag in zip(
            map("".join, itertools.permutations("abcde")),
            np.random.default_rng(0).integers(2, size=120),
            strict=True,
        )
    )
    found = run_json("cv", write("a.txt", text))
    assert found["groups"] == 120
    assert found["accuracy"] < 0.65
    assert run_json("cv", write("b.txt", text.replace("-DOCSTART- O\n", "")))["accuracy"] > 0.9


def test_resuming_is_exact_and_takes_new_words_and_tags(model):
    run("train", "train.txt", "--epochs", 4, "-o", "whole.percep")
    run("train", "train.txt", "--epochs", 2, "--checkpoint", "half.percep")
    run("train", "train.txt", "--resume", "half.percep", "--epochs", 4, "-o", "rest.percep")
    assert Path("rest.percep").read_bytes() == Path("whole.percep").read_bytes()
    words, tags = corpus(60, seed=2)
    more = columns([*words, *[["saw", "aspirin"]] * 40], [*tags, *[["O", "B-DRUG"]] * 40])
    run("train", write("more.txt", more), "--resume", model, "-o", "more.percep")
    found = predictions("more.percep", "-", stdin="met aspirin in Kode\n")
    assert found == ["O", "B-DRUG", "O", "B-LOC"]


def test_a_model_holds_no_word(model):
    content = Path(model).read_bytes()
    assert not [
        word for s in corpus()[0] for word in s if len(word) > 4 and word.encode() in content
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [("alone\n", "line 4: expected 2 fields"), ("a\tb\tc\n", "line 4: expected 2 fields")],
)
def test_a_ragged_line_is_named(line, message):
    lines = columns(*corpus()).splitlines(keepends=True)
    assert message in refusal("train", write("a.txt", "".join([*lines[:3], line, *lines[3:]])))


def test_limits_and_unsuitable_options_are_refused(model):
    assert "limit of 100000 tokens" in refusal("train", write("a.txt", "a B-X\nb O\n" * 50_001))
    many = "".join(f"w{i % 7} B-{i}\nv O\n\n" for i in range(2100))
    assert "the limit is 2000" in refusal("train", write("b.txt", many))
    for options in ["--hidden", "4"], ["--rule", "pa"], ["--l1", "0.1"], ["--calibrate"]:
        assert "does not go with sequences" in refusal("train", "train.txt", *options, status=2)
    assert "one label a row" in refusal("compare", "train.txt", status=2)
    assert "link with libpercep" in refusal("export", model)
    assert "--proba" in refusal("predict", model, "train.txt", "--proba", status=2)


def test_a_table_with_blank_lines_is_not_taken_for_sequences():
    rows = [
        f"{'ab'[i % 2]}\t{'cde'[i % 3]}\t{'xy'[i % 2]}\n" + "\n" * (i % 7 == 0) for i in range(90)
    ]
    assert run_json("train", write("a.tsv", "".join(rows)))["rows"] == 90


def test_tokens_stay_text(model):
    assert "'=SUM(A1)" in run("predict", model, "-", stdin="saw =SUM(A1)\n").stdout
    assert "\x1b" not in run("predict", model, "-", "--to", "conll", stdin="a \x1b[2J\n").stdout


def test_python_takes_feature_dicts_and_works_as_an_estimator():
    def features(sentence):
        before = ["", *sentence]
        return [
            {"title": word.istitle(), "length": len(word), "near": {"words": [before[i], "x"]}}
            | {"two before": before[max(i - 1, 0)]}
            for i, word in enumerate(sentence)
        ]

    (words, tags), (new, truth) = corpus(), corpus(30, seed=1)
    tagger = clone(percep.SequenceTagger()).fit([*map(features, words), []], [*tags, []])
    tagger = pickle.loads(pickle.dumps(tagger))
    assert tagger.predict([[], *map(features, new)]) == [[], *truth]
    assert tagger.score(map(features, new), truth) == 1
    with pytest.raises(ValueError, match="tokens that are features"):
        tagger.predict(new)
    with pytest.raises(ValueError, match="sequence 1 has 2 tokens and 1 tag"):
        tagger.fit([["a", "b"]], [["X"]])
    with pytest.raises(ValueError, match="a list for each sentence"):
        tagger.fit(["a b"], [["X", "Y"]])
    odd = [["a\nb", "", "\tc"]]
    assert percep.SequenceTagger().fit(odd * 5, [[1, 2, 3]] * 5).predict(odd) == [[1, 2, 3]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("train", "test", "metric", "peer"),
    [
        ("ewt/en_ewt-ud-train.conllu", "ewt/en_ewt-ud-test.conllu", "accuracy", 0.951),
        (
            "vietnamese/vi_vtb-ud-train.conllu",
            "vietnamese/vi_vtb-ud-test.conllu",
            "accuracy",
            0.885,
        ),
        ("ncbi/train.tsv", "ncbi/test.tsv", "entity_f1", 0.799),
        ("wnut17/wnut17train.conll", "wnut17/emerging.test.annotated", "entity_f1", 0.164),
    ],
)
def test_it_beats_the_better_trainer_of_crfsuite(data, train, test, metric, peer):
    run("train", data / "tagging" / f"{train}.gz", "-o", "m.percep")
    assert run_json("eval", "m.percep", data / "tagging" / f"{test}.gz")[metric] > peer
