"""ARFF, NumPy, label files, text lines, gzip, pipes, several files, and the limits."""

import gzip
import select
import subprocess

import numpy as np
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

from command import PERCEP, predictions, refusal, run_json, write

DECLARATIONS = """% made up
@RELATION 'a trial'
@attribute dose real
@Attribute\t'age' INTEGER % in years
@attribute site {north, 'south, upper', café}
@attribute outcome{sick,well}

@data
"""
LINES = "ham see you at noon\nspam win a prize now please\nham lunch\nspam a big prize\n"


def dense_line(dose, age, site, outcome):
    return f"{dose}, {age},'{site}',{outcome} % checked, twice\n"


def sparse_line(dose, age, site, outcome):
    said = f", 2 '{site}'" * (site != "north") + ", 3 well" * (outcome == "well")
    return f"{{0 {dose}, 1 {age}{said}}}\n"


@sizes
@pytest.mark.parametrize("line", [dense_line, sparse_line])
def test_arff_reads_as_the_table_does(count, line):
    rows = make_rows(count)
    expected = train(save(rows))
    path = write("t.arff", DECLARATIONS + "".join(line(*row) for row in rows))
    found = train(path, model="arff.percep")
    assert all(found[key] == expected[key] for key in ["rows", "features", "class_counts"])
    assert predictions("model.percep", path) == predictions("model.percep", "table.csv")
    if line is dense_line:
        assert learned(path) == learned("table.csv")


def test_counted_words_of_sparse_arff_are_all_features():
    words = "".join(f"@attribute {word} numeric\n" for word in ["a", "row", "patient", "class"])
    text = f"@relation r\n{words}@attribute y {{0,1}}\n@data\n{{0 1,1 2,4 1}}\n{{2 1,3 1}}\n"
    report = train(write("t", text))
    assert (left_out(report), report["data"]["label"], report["features"]) == ({}, "y", 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DECLARATIONS + "1,2,north,sick\nx,2,north,well\n", "line 10: column 'dose'"),
        (DECLARATIONS + "1,2,north,sick\n1,2,well\n", "line 10: expected 4"),
        (DECLARATIONS + "{1 2, 0 1}\n", "line 9"),
        (DECLARATIONS + "{9 1}\n", "line 9"),
        (DECLARATIONS.replace("real", "relational"), "line 3"),
        (DECLARATIONS.replace("@data", ""), "no @data"),
        (DECLARATIONS, "no rows"),
    ],
)
def test_damaged_arff_is_refused(text, cause):
    assert cause in refusal("train", write("t", text))


def matrix(count):
    return np.array([[round(float(r[0])), int(r[1]), r[3] == "well"] for r in make_rows(count)])


def as_text(numbers):
    return save(numbers.astype(str).tolist(), header=False)


@sizes
def test_npy_reads_as_text_does(count):
    numbers = matrix(count)
    expected = learned(as_text(numbers))
    for kind, order in [("<f8", "C"), ("<f4", "F"), (">f8", "C"), ("u1", "C"), (">i2", "F")]:
        np.save("t.npy", numbers.astype(kind, order=order))
        assert learned("t.npy") == expected, kind
    np.save("x.npy", numbers[:, :2])
    assert scores("x.npy", model="learned.percep") == scores("table.csv", model="learned.percep")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((2, 2, 2)), "not a matrix"),
        (np.zeros((2, 2), complex), "'<c16'"),
        (np.zeros((0, 2)), "no rows"),
        (np.array([[1, 0], [np.inf, 1]]), "row 2"),
    ],
)
def test_other_arrays_are_refused(array, cause):
    np.save("t.npy", array)
    assert cause in refusal("train", "t.npy")


def test_an_array_cut_short_is_refused(tmp_path):
    np.save("t.npy", matrix(TINY))
    assert "shorter" in refusal("train", write("cut", (tmp_path / "t.npy").read_bytes()[:-8]))


@sizes
def test_labels_come_from_another_file(count):
    rows = make_rows(count)
    expected = learned(save(rows))
    inputs = save([row[:3] for row in rows], HEADER[:3])
    labels = [row[3] for row in rows]
    np.save("y.npy", labels)
    write("headed", "\n".join(["outcome", *labels]))
    for path in "y.npy", "headed", write("bare", "\n".join(labels)):
        assert learned(inputs, "--labels", path) == expected
    assert run_json("eval", "learned.percep", inputs, "--labels", "bare")["accuracy"] > 0.95
    for wrong in labels[1:], [*labels, "sick"]:
        message = refusal("train", inputs, "--labels", write("wrong", "\n".join(wrong)))
        assert f"{len(wrong)} labels" in message


def test_labels_from_a_file_are_not_also_a_feature():
    path = write("t", "x,label\n1,0\n2,1\n3,0\n")
    assert left_out(train(path, "--labels", write("y", "0\n1\n0\n"))) == {"label": "label"}


@sizes
def test_several_files_are_one_table(count):
    rows = make_rows(count)
    expected = learned(save(rows))
    first = save(rows[:3], name="first")
    second = save([row[::-1] for row in rows[3:]], HEADER[::-1], "second", separator=";")
    assert learned(first, second) == expected
    assert says(refusal("train", first, write("odd", "dose,outcome\n1,sick\n")), "odd", "'age'")


def test_every_format_comes_zipped_from_a_pipe(tmp_path):
    np.save("t.npy", matrix(TINY))
    arff = DECLARATIONS + "".join(dense_line(*row) for row in make_rows(TINY))
    texts = [arff, "1 1:2\n0 2:1\n", LINES]
    for data in (tmp_path / "t.npy").read_bytes(), *map(str.encode, texts):
        members = gzip.compress(data[:9]) + gzip.compress(data[9:])
        assert learned("-", stdin=members) == learned(write("misnamed.csv", data))


def test_damaged_gzip_is_refused():
    data = save(make_rows(200), zipped=True).read_bytes()
    assert "cut short" in refusal("train", write("t", data[:-9]))
    assert "damaged" in refusal("train", write("t", data[:-8] + bytes(8)))


def test_bytes_of_another_encoding_are_refused_late_in_a_file():
    path = write("t", save(make_rows(LARGE)).read_bytes() + b"1,2,\x81,sick\n")
    assert says(refusal("train", path), f"line {LARGE + 2}:", "--encoding")
    assert f"line {LARGE + 2}:" in refusal("train", path, "--encoding", "windows-1252")
    assert "unknown" in refusal("train", path, "--encoding", "klingon", status=2)


def test_labelled_lines_read_as_a_table_does():
    table = "".join(line.replace(" ", "\t", 1) for line in LINES.splitlines(keepends=True))
    marked = "".join("__label__" + line for line in LINES.splitlines(keepends=True))
    assert learned(write("a", LINES)) == learned(write("b", table)) == learned(write("c", marked))
    assert learned(write("e", LINES.replace(" ", "\u00a0", 1))) == learned("a")


def test_a_plain_line_may_start_with_the_name_of_a_class():
    train(write("t", LINES))
    lines = ["spam prize", "lunch at noon", "", "win"]
    found = scores(write("new", "\n".join(lines))).splitlines()
    expected = scores(write("new", "\n".join(reversed(lines)))).splitlines()
    assert found[1:] == expected[:0:-1]
    assert len(found) == 1 + len(lines)


def test_plain_lines_are_answered_as_they_arrive():
    train(write("t", LINES))
    command = [PERCEP, "predict", "model.percep", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as job:
        for line, answers in (b"a prize\n", [b"prediction\n", b"spam\n"]), (b"lunch\n", [b"ham\n"]):
            job.stdin.write(line)
            for answer in answers:
                assert select.select([job.stdout], [], [], 60)[0]
                assert job.stdout.readline() == answer


@pytest.mark.parametrize(
    "cells", [["0", "1.5"], pytest.param(["AG", "GG"], marks=pytest.mark.slow)]
)
def test_a_hundred_thousand_columns(cells):
    header = [f"g{j}" for j in range(100_000)] + ["label"]
    rows = [[cells[i % 2]] * 100_000 + ["pq"[i % 2]] for i in range(4)]
    train(save(rows, header))
    turned = save([row[::-1] for row in rows], [name.upper() for name in reversed(header)])
    assert predictions("model.percep", turned) == list("pqpq")


def test_lines_of_many_megabytes():
    rows = [[str(i), "word " * 1_000_000, "pq"[i % 2]] for i in range(4)]
    assert train(save(rows, ["x", "notes", "label"]), "--ignore", "notes")["rows"] == 4


@pytest.mark.parametrize("start", [b"", b"a,y\n1,p\n2,q\n", b'a,y\n1,p\n2,q\n3,"'])
def test_an_endless_line_is_refused(start):
    ten_gigabytes = gzip.compress(start) + gzip.compress(b"1" * 10**6) * 10**4
    assert "limit of 64 MB" in refusal("train", write("t.gz", ten_gigabytes))


def test_too_many_columns_or_classes_are_refused():
    assert "limit of 10000000 columns" in refusal("train", write("t", "1," * 10**7 + "1\n"))
    text = "x,label\n" + "".join(f"{i},c{i}\n" for i in range(10_001)) * 2
    assert "limit of 10000 classes" in refusal("train", write("t", text))


def test_fasttext_labels_may_stand_anywhere():
    lines = ["good __label__up stuff", "__label__down bad stuff", "so good __label__up"] * 5
    assert run_json("train", write("t", "\n".join(lines)))["classes"] == ["down", "up"]


ARFF_TOP = (
    "@relation r\n@attribute class {'?',n}\n@attribute t string\n@attribute a numeric\n@data\n"
)


@pytest.mark.parametrize(
    "rows",
    [
        "'?',x,1%note\nn,y,2\n",
        "'?'\tx\t1\nn\ty\t2\n",
        "{1 'f({a}, b)',2 1} % a {note}\n{0 n,1 y,2 2}\n",
    ],
)
def test_arff_is_read_as_weka_reads_it(rows):
    found = run_json("train", write("t.arff", ARFF_TOP.replace("class", "topic") + rows * 3))
    assert (found["rows"], found["classes"]) == (6, ["'?'", "n"])


def test_an_undeclared_arff_value_is_an_error():
    assert "line 7: 'N'" in refusal("train", write("t.arff", ARFF_TOP + "n,x,1\nN,y,2\n"))
