"""Free text: what a model learns and shows, and Unicode."""

import unicodedata

import numpy as np
import pytest

import generated
from command import predictions, run, run_json, write


@pytest.fixture
def model():
    run("train", write("rows.tsv", "".join(generated.sentences(600))), "-o", "model")
    return "model"


def test_show_lists_the_words_that_matter(model):
    words = run_json("show", model)["words"]
    assert [{entry["word"] for entry in strongest[:3]} for strongest in words] == [
        {"apple", "bread", "cheese"},
        {"kitten", "puppy", "hamster"},
        {"hammer", "wrench", "chisel"},
    ]
    assert "kitten" in run("show", model).stdout
    shown = run_json("show", model)
    assert shown["weights"][1][shown["features"].index("kitten")] > 0


def test_case_width_and_word_forms_do_not_matter(model):
    assert predictions(model, "-", stdin="my KITTEN\nｈａｍｍｅｒ\ntwo cheeses\n") == [
        "pets",
        "tools",
        "food",
    ]


def test_rows_with_no_known_feature_are_counted(model):
    assert "in 2 rows" in run("predict", model, "-", stdin="apple\nЖЖЖ\n☃\n").stderr


def test_composed_and_decomposed_accents_score_alike():
    write(
        "rows.tsv",
        "fr\tle café est très près\nen\tthe coffee is near\nfr\tun été\nen\ta summer\n",
    )
    run("train", "rows.tsv", "-o", "model")
    lines = "".join(unicodedata.normalize(form, "très été\n") for form in ("NFC", "NFD"))
    _, composed, decomposed = run("predict", "model", "-", "--scores", stdin=lines).stdout.split()
    assert composed == decomposed
    assert composed.startswith("fr,")


def test_text_without_spaces():
    rng = np.random.default_rng(0)
    filler, clues = list("我们今天的是在有这个了不也很都要去看"), {"天气": "下雨", "食物": "米饭"}
    lines = [
        f"{label}\t{''.join(rng.choice(filler, 6))}{clues[label]}{''.join(rng.choice(filler, 5))}\n"
        for label in rng.choice(list(clues), 300)
    ]
    run("train", write("rows.tsv", "".join(lines[:200])), "-o", "model")
    assert run_json("eval", "model", write("test.tsv", "".join(lines[200:])))["accuracy"] == 1


def test_text_beside_numbers_and_categories():
    frame = generated.table(3000, 2).assign(
        note=[line.split("\t")[1].strip() for line in generated.sentences(3000)]
    )
    frame.loc[frame["note"].str.contains("kitten"), "label"] = "cat"
    generated.save(frame, "rows.csv")
    report = run_json("cv", "rows.csv")
    assert (report["data"]["text"], report["data"]["categorical"]) == (1, 1)
    assert report["per_class"][2]["recall"] > 0.99
    assert report["accuracy"] > run_json("cv", "rows.csv", "--ignore", "note")["accuracy"] + 0.03


@pytest.mark.slow
def test_a_huge_vocabulary_is_bounded():
    letters = np.random.default_rng(0).integers(0x4E00, 0x9000, (40000, 30), dtype=np.uint32)
    lines = (
        f"{i % 2}\t{'是否'[i % 2] * 3} {text}\n"
        for i, text in enumerate(letters.view("U30").ravel())
    )
    report = run_json("train", write("rows.tsv", "".join(lines)), "--epochs", 2)
    assert report["features"] <= 2**20  # of about five million n-grams
    assert report["train_errors"] == 0
