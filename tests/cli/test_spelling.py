"""The spellings of one value are one value."""

import pytest
from table_forms import LARGE, learned, says, scores, train

from command import refusal, run, run_json, write


def table(values, name="t.csv"):
    lines = [f"{i % 5},{value},{'pq'[i % 2]}\n" for i, value in enumerate(values)]
    return write(name, "x,kind,label\n" + "".join(lines))


@pytest.mark.parametrize("repeats", [1, pytest.param(LARGE, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("usual", "other", "variants"),
    [
        ("Male", "Female", ["male", "MALE", " male ", "male.", "Male\u00a0"]),
        ("No", "yes", ["no", "NO"]),
        ("caf\u00e9", "tea", ["cafe\u0301", "CAF\u00c9"]),
    ],
)
def test_variants_are_folded_with_a_notice(repeats, usual, other, variants):
    start = [usual, other, usual] * repeats
    expected = learned(table(start + [usual] * len(variants)))
    assert learned(table(start + variants)) == expected
    assert says(run("train", "t.csv", "--epochs", 1).stderr, "column 'kind'", "read '")


def test_variants_match_a_model():
    train(table(["Male", "Female"] * 2))
    assert scores(table(["MALE", "female."])) == scores(table(["Male", "Female"]))


def test_an_inner_capital_makes_another_value():
    assert train(table(["cAMP", "camp"] * 2))["features"] == 3


@pytest.mark.parametrize("codes", [["a", "A"], ["AA", "Aa", "aa"]])
def test_short_codes_need_the_option(codes):
    path = table(codes * 2 + ["z"])
    assert says(refusal("train", path), f"'{codes[0]}'", f"'{codes[1]}'", "--spelling")
    assert train(path, "--spelling", "exact")["features"] == 2 + len(codes)
    assert train(path, "--spelling", "fold")["features"] == 3


def test_a_short_code_in_another_case_is_refused_at_prediction():
    train(table(["a", "b"] * 2))
    assert "--spelling" in refusal("predict", "model.percep", table(["A"]))


@pytest.mark.parametrize("ones", [["1", "+1", "1.0", "1.000e+00"], ["1", "1,0", "1,00", "1"]])
def test_the_forms_of_a_number_are_one_class(ones):
    path = write("t", "x;label\n" + "".join(f"5;{one}\n1;0\n" for one in ones))
    assert train(path)["class_counts"] == [4, 4]
    assert run_json("eval", "model.percep", write("e", "x,label\n5,1\n1,0.0\n"))["accuracy"] == 1
