"""Headers, cells, columns and labels of delimited text."""

import pytest
from table_forms import (
    HEADER,
    LARGE,
    TINY,
    learned,
    left_out,
    make_rows,
    save,
    says,
    scores,
    sizes,
    train,
)

from command import predictions, refusal, run, run_json, write

NUMBERS = "1.5 2.5 0\n3.5 0.5 1\n2.5 4.5 0\n6.5 1.5 1\n5.5 0.5 1\n"


def with_column(rows, name, cells, place=0):
    table = [[*row[:place], str(cell), *row[place:]] for row, cell in zip(rows, cells, strict=True)]
    return save(table, [*HEADER[:place], name, *HEADER[place:]])


@pytest.mark.parametrize(
    ("text", "features", "rows"),
    [
        ("# a b y\n" + NUMBERS, ["a", "b"], 5),
        ("0 1 2\n" + NUMBERS, ["0", "1"], 5),
        (NUMBERS.replace(".", ","), ["1", "2"], 5),
        ('"a" "y"\n"1" 5 0\n"2" 6 1\n"3" 7 0\n', ["a"], 3),
        (",a,y\n0,5,0\n1,6,1\n0,7,0\n1,2,1\n", ["a"], 4),
        ("#,a,y\n1,5,0\n2,6,1\n3,7,0\n", ["a"], 3),
        ("a,a,y\n1,5,0\n2,6,1\n3,7,0\n", ["a", "a (2)"], 3),
        ("a;b,c,y\n1,5,0\n2,6,1\n3,7,0\n", ["a;b", "c"], 3),
        ("Size, cm;Mass, kg;y\n1,5;2,5;a\n2,5;1,5;b\n", ["Size, cm", "Mass, kg"], 2),
        ("Sizes,,Result\na,b,y\n1,5,0\n2,6,1\n3,7,0\n", ["a", "b"], 3),
        ("1,2,a|b,x\n3,1,a|c,y\n4,4,a|b,x\n", ["1", "2", "3=a|b", "3=a|c"], 3),
        ('5"\tx\t1\n6"\tx\t0\n"a\ty\t1\n"a\ty\t0\n"a\ty\t0\n', None, 5),
        ("hue,size,y\nred,big,p\nblue,small,q\nred,small,q\n", None, 3),
        ("hue,size,spam\nred,big,spam\nblue,small,ham\nred,small,ham\nred,big,spam\n", None, 4),
        ("t,t,yes\nt,f,no\nf,t,no\nf,f,no\n", None, 4),
        ("spam\twin a big prize\nham\tsee you at noon\nham\ton my way home\n", None, 3),
        ("1,YES\n" + "2,yes\n3,no\n" * 20, ["1"], 41),
    ],
)
def test_the_header_is_told_from_data(text, features, rows):
    assert train(write("t", text))["rows"] == rows
    assert features is None or run_json("show", "model.percep")["features"] == features


@pytest.mark.parametrize("step", [10, -10])
def test_wavelengths_are_a_header(step):
    header = [str(700 + step * j) for j in range(12)] + ["kind"]
    rows = [[str((i * j + i) % 7) for j in range(12)] + ["ab"[i % 2]] for i in range(6)]
    assert train(save(rows, header))["data"]["label"] == "kind"


def test_a_doubtful_first_row_needs_the_option():
    path = write("t", "500,400,700,kind\n" + "1,2,3,a\n3,1,2,b\n" * 20)
    assert says(refusal("train", path), "line 1", "'kind'", "--header")
    assert train(path, "--header", "yes")["rows"] == 40
    assert train(path, "--header", "no")["rows"] == 41


def test_options_settle_the_form():
    rows = make_rows(TINY)
    path = save(rows, separator=":", above=("1:2:3:4", "5"))
    options = ["--skip", 2, "--separator", ":"]
    assert learned(path, *options) == learned(save(rows))


@sizes
@pytest.mark.parametrize("units", [["mg", "years", "", ""], ["(mg)", "(y)", "name", "class"]])
def test_a_units_row_is_refused(count, units):
    assert "line 2" in refusal("train", save([units, *make_rows(count)]))


def test_a_second_header_over_words_is_refused():
    text = "hue,size,y\ncolour,bulk,result\n" + "red,big,p\nblue,small,q\n" * 20
    assert "line 2" in refusal("train", write("t", text))


@pytest.mark.parametrize("rows", ["red,big,p\nblue,small,q\n" * 5, "1,2,p\n2,1,q\n" * 5])
def test_a_repeated_header_is_refused(rows):
    assert says(refusal("train", write("t", f"hue,size,y\n{rows}" * 2)), "line 12", "header")


@sizes
@pytest.mark.parametrize("first", ["id", "arm"])
def test_a_total_row_is_refused(count, first):
    rows = [[*row[:3], str(i % 2)] for i, row in enumerate(make_rows(count))]
    cells = [f"p{i}" if first == "id" else "ab"[i % 2] for i in range(count)]
    path = with_column([*rows, ["99", "99", "", "1"]], first, [*cells, "Total"])
    assert f"line {count + 2}" in refusal("train", path)


def test_a_row_of_bare_sums_is_refused():
    assert "line 8" in refusal("train", write("t", "a,y\n" + "1,0\n2,1\n" * 3 + "9,3\n"))


@sizes
def test_total_may_be_a_category(count):
    cells = ["total", *["partial"] * (count - 2), "total"]
    assert train(with_column(make_rows(count), "replacement", cells))["rows"] == count


def test_average_may_be_a_class():
    assert train(write("t", "a,y\n1,poor\n2,good\n3,poor\n4,average\n"))["rows"] == 4


@pytest.mark.parametrize("cell", ["1,234.5", "1 234", "12 mg", "$5", "5%", "1'234"])
@pytest.mark.parametrize("everywhere", [False, True])
def test_adorned_numbers_are_refused(cell, everywhere):
    rows = make_rows(TINY)
    for i in range(TINY) if everywhere else [0]:
        rows[i][0] = cell.replace("2", str(i + 2)).replace("5", str(i + 5))
    assert says(refusal("train", save(rows)), "line 2", "'dose'", cell)


@pytest.mark.parametrize(("mark", "option"), [(".", "point"), (",", "comma")])
def test_a_mark_that_may_be_thousands_needs_the_option(mark, option):
    path = write("t", f"cost;y\n950;a\n1{mark}250;b\n800;a\n700;b\n")
    assert says(refusal("train", path), "line 3", "'cost'", f"--decimal {option}")
    plain = write("plain", "cost,y\n950,a\n1.25,b\n800,a\n700,b\n")
    assert learned(path, "--decimal", option) == learned(plain)


@pytest.mark.parametrize("mark", ["", "?", "NA", "N/A", "NaN", "null", "#N/A"])
@pytest.mark.parametrize("header", [True, False])
def test_a_missing_unscaled_number_is_the_training_mean(mark, header):
    rows = [[x, y] for x, y in zip([mark, "1", "2", "6"], "abab", strict=True)]
    path = save(rows, ["x", "label"], header=header)
    assert "Missing" in run("train", path, "--scale=none", "-o", "model.percep").stdout
    assert scores(write("new", f"{mark},a\n")) == scores(write("new", "3,a\n"))


@sizes
@pytest.mark.parametrize("cell", ["high", "inf", "1e999"])
def test_stray_text_is_refused_at_any_line(count, cell):
    rows = make_rows(count)
    train(save(rows[:TINY]))
    for line in 2, count + 1:
        damaged = [*rows[: line - 2], ["1.5", cell, "north", "sick"], *rows[line - 1 :]]
        path = save(damaged)
        for command in ["train"], ["cv"], ["predict", "model.percep"], ["eval", "model.percep"]:
            assert says(refusal(*command, path), f"line {line}:", "'age'", f"'{cell}'")


def test_a_column_that_is_half_numbers_is_not_retyped():
    assert "line 3" in refusal("train", with_column(make_rows(TINY), "level", [1, "n.d.", "-", 4]))


def test_measurements_stay_numbers_however_often_a_word_replaces_them():
    cells = ["ND" if i % 3 else i + 0.5 for i in range(30)]
    assert says(refusal("train", with_column(make_rows(30), "level", cells)), "line 3", "'ND'")


@sizes
@pytest.mark.parametrize("found", [3, 5])
def test_a_short_or_long_row_is_refused(count, found):
    rows = make_rows(count)
    for row in 0, count - 1:
        path = save([*rows[:row], [*rows[row], "7"][:found], *rows[row + 1 :]], newline="\r\n")
        assert says(refusal("train", path), f"line {row + 2}:", "expected 4", f"found {found}")


def test_bare_decimal_commas_are_not_taken_for_row_names():
    assert says(refusal("train", write("t", "a,y\n1,5,p\n2,5,q\n3,1,p\n")), "line 1", "2 fields")


def test_an_open_quote_is_refused():
    assert says(refusal("train", write("t", 'a,y\n1,p\n2,q\n3,"p\n4,q\n')), "line 4", "quote")


def test_an_unseen_category_adds_nothing_and_is_counted():
    train(save(make_rows(TINY)))
    unseen = run("predict", "model.percep", save([["1", "20", "east"]], HEADER[:3]), "--scores")
    assert unseen.stdout == scores(save([["1", "20", ""]], HEADER[:3]))
    assert says(unseen.stderr, "1 ", "categor")


@sizes
@pytest.mark.parametrize(
    ("name", "cell", "reason"),
    [
        ("PatientID", lambda i: 7 * i, "identifier"),
        ("code", lambda i: f"AB{i:05}", "identifier"),
        ("visit", lambda i: f"2020-01-{i % 28 + 1:02}", "date"),
        ("seen", lambda i: f"{i % 28 + 1}/3/2020 10:30", "date"),
        ("visit date", lambda i: 45000 + i % 99, "date"),
        ("ward", lambda i: "east", "constant"),
        ("notes", lambda i: "", "empty"),
    ],
)
def test_useless_columns_are_left_out_and_named(count, name, cell, reason):
    rows = make_rows(count)
    expected = learned(save(rows))
    path = with_column(rows, name, map(cell, range(count)), place=1)
    assert left_out(train(path)) == {name: reason}
    assert learned(path) == expected


@pytest.mark.slow
def test_an_identifier_shows_after_the_sample():
    rows = make_rows(3 * LARGE)
    expected = learned(save(rows))
    cells = ["ab"[i % 2] if i < LARGE else f"c{i}" for i in range(len(rows))]
    path = with_column(rows, "batch", cells)
    assert left_out(train(path)) == {"batch": "identifier"}
    assert learned(path) == expected


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("NO", [0.5, 1.25, 3.5, 2.0]),
        ("patient", [0, 0, 2, 0]),
        ("band", ["<30", ">=30", "<30", ">=30"]),
        ("subject", ["win a prize", "see you soon", "about the plan", "lunch at noon"]),
    ],
)
def test_features_that_resemble_other_things_are_kept(name, cells):
    assert left_out(train(with_column(make_rows(TINY), name, cells))) == {}


@pytest.mark.parametrize("cell", [lambda i: i // 4, lambda i: f"S{i // 4}_{i % 4}"])
def test_a_repeating_identifier_groups_cv_and_eval(cell):
    path = with_column(make_rows(40), "patient", map(cell, range(40)))
    train(path)
    assert run_json("cv", path)["groups"] == 10
    assert run_json("eval", "model.percep", path)["groups"] == 10
    assert run_json("eval", "model.percep", path, path)["groups"] == 10
    distinct = with_column(make_rows(40), "patient", range(40))
    assert "groups" not in run_json("eval", "model.percep", distinct)


@pytest.mark.parametrize(
    ("header", "label"),
    [("a,b,c", "c"), ("Class,b,c", "Class"), ("a,label,c", "label"), ("class,target,c", "target")],
)
def test_the_label_is_named_so_or_last(header, label):
    path = write("t", header + "\n0,1,1\n1,0,1\n0,0,0\n1,1,0\n")
    assert ["Label", label] in [line.split()[:2] for line in run("train", path).stdout.splitlines()]


@sizes
@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (lambda i: i * 0.37, "continuous"),
        (lambda i: 20 + i * 7 % 61, "continuous"),
        (lambda i: "same", "one class"),
        (lambda i: "ab"[i % 2] if i % 8 == 0 or i % 8 == 5 else "", "most rows"),
    ],
)
def test_a_column_that_cannot_be_the_label_is_refused(count, cell, cause):
    path = with_column(make_rows(count), "last", map(cell, range(count)), place=4)
    assert says(refusal("train", path), "'last'", cause, "--label", "'outcome'")


def test_a_likelier_first_column_is_pointed_out():
    path = write("t", "".join(f"{'abc'[i % 3]},{i % 7},{i % 16}\n" for i in range(64)))
    assert "--label 1" in run("train", path).stderr


def test_many_numbered_classes_are_not_continuous():
    rows = [[f"{i}.5" + "0" * 9000, str(i * 37 % 300)] for i in range(600)]
    assert len(train(save(rows, ["x", "y"]))["classes"]) == 300


@pytest.mark.parametrize("names", [("0", "1"), ("-1", "+1"), ("no", "yes"), ("FALSE", "TRUE")])
def test_two_classes_give_the_same_weights_under_any_names(names):
    rows = make_rows(TINY)
    expected = learned(save(rows))
    renamed = [[*row[:3], names[row[3] == "sick"]] for row in rows]
    assert learned(save(renamed)) == expected
    assert predictions("learned.percep", "table.csv") == [row[3] for row in renamed]


@pytest.mark.parametrize("options", [[], ["--stream"]])
def test_rows_sorted_by_class_learn_as_well(options):
    rows = make_rows(LARGE)
    held_out = save(make_rows(2000, seed=1), name="held-out.csv")
    accuracies = []
    for order in rows, sorted(rows, key=lambda row: row[3]):
        train(save(order), *options)
        accuracies.append(run_json("eval", "model.percep", held_out)["accuracy"])
    assert accuracies[1] > accuracies[0] - 0.01 > 0.95


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"a,b,label\n", "no rows"),
        (b"PK\x03\x04\x14\x00", "workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "workbook"),
        (b"\x7fELF\x02\x01\x00\x00", "binary"),
        (b"\xfd7zXZ\x00", "xz"),
        (b'[{"a":1,"y":0},\n{"a":2,"y":1}]\n', "JSON"),
        (b"<?xml version='1.0'?>\n", "XML"),
        ("a,y\n1,0\n".encode("utf-16"), "--encoding utf-16"),
        (b"a,y\n1,p\n2,caf\xe9\n", "line 3: byte 0xe9"),
    ],
)
def test_a_file_that_is_no_table_is_refused(contents, cause):
    assert cause in refusal("train", write("t.csv", contents))


def test_a_folder_is_refused():
    assert "folder" in refusal("train", ".")
