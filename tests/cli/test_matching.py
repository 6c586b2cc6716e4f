"""Finding a model's columns in another file."""

import pytest
from table_forms import HEADER, LARGE, TINY, make_rows, save, says, scores, train

from command import predictions, refusal, run, run_json, write

ROWS = make_rows(TINY)


def picked(columns, rows=ROWS, **changes):
    table = [[row[j] for j in columns] for row in rows]
    return save(table, [HEADER[j] for j in columns], **changes)


@pytest.mark.parametrize("count", [1, TINY, pytest.param(LARGE, marks=pytest.mark.slow)])
def test_columns_match_by_name_or_position(count):
    train(save(ROWS))
    rows = make_rows(count, seed=1)
    expected = scores(save(rows))
    assert len(expected.splitlines()) == count + 1
    assert scores(picked([3, 2, 0, 1], rows)) == expected
    assert scores(picked([1, 0, 2], rows)) == expected
    assert (
        scores(save([["x", *row] for row in rows], ["extra", *map(str.upper, HEADER)])) == expected
    )
    assert scores(picked([0, 1, 2], rows, header=False)) == expected
    assert scores(save(rows, header=False)) == expected


def test_a_lacking_column_is_named():
    train(save(ROWS))
    assert "'age'" in refusal("predict", "model.percep", picked([0, 2, 3]))
    mistyped = save(ROWS, ["dosse", *HEADER[1:]])
    assert says(refusal("predict", "model.percep", mistyped), "'dose'", "'dosse'")
    assert "'outcome'" in refusal("eval", "model.percep", picked([0, 1, 2]))


def test_a_name_given_twice_is_refused():
    train(save(ROWS))
    assert says(refusal("predict", "model.percep", picked([0, 1, 2, 1])), "2 and 4", "'age'")


def test_a_count_that_fits_neither_way_is_refused():
    train(save(ROWS))
    message = refusal("predict", "model.percep", picked([0, 1], header=False))
    assert says(message, "2 columns", "needs 4, or 3")


def test_an_empty_last_cell_is_not_guessed_at():
    train(write("t", "id,a,b,y\n1,5,2,p\n2,6,1,q\n3,4,2,p\n"))
    assert "line 1" in refusal("predict", "model.percep", write("new", "9,5,\n"))
    assert scores(write("new", "9,5,NA\n")) == scores(write("new", "a,b\n5,\n"))


def test_a_lone_row_of_missing_numbers_is_no_header():
    train(save(ROWS))
    assert len(predictions("model.percep", write("new", "?,?,east\n"))) == 1


def test_numbers_that_are_also_names_are_data():
    train(write("t", "0,1,2,3\n" + "0,1,1,0\n1,0,2,1\n" * 6))
    assert len(predictions("model.percep", write("new", "0,1,1,0\n1,0,2,1\n"))) == 2
    assert len(predictions("model.percep", "t")) == 12


def test_a_header_over_words_is_not_predicted():
    train(write("t", "red,big,p\nblue,small,q\nred,small,q\nblue,big,p\n"))
    path = write("new", "hue,size\nred,big\n")
    assert "--header" in refusal("predict", "model.percep", path)
    assert predictions("model.percep", path, "--header", "yes") == ["p"]


def test_a_change_of_unit_is_warned_of():
    train(save(ROWS))
    path = save([[str(1000 * float(row[0])), *row[1:]] for row in ROWS])
    result = run("predict", "model.percep", path)
    assert says(result.stderr, "warning", "'dose'")
    assert len(result.stdout.splitlines()) == TINY + 1


def test_an_unknown_label_is_wrong_and_named():
    train(save(ROWS))
    path = save([*ROWS[:3], [*ROWS[3][:3], "unsure"]])
    assert run_json("eval", "model.percep", path)["accuracy"] == 0.75
    assert "'unsure'" in run("eval", "model.percep", path).stderr
    assert "no label matches" in refusal("eval", "model.percep", save([["1", "2", "north", "odd"]]))


def test_cells_are_copied_as_they_are():
    train(save(ROWS))
    result = run("predict", "model.percep", save(ROWS[:2]), "--copy", "site,1")
    assert result.stdout.splitlines() == [
        "site,dose,prediction",
        f"north,{ROWS[0][0]},sick",
        f'"south, upper",{ROWS[1][0]},well',
    ]
