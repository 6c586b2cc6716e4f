"""One table gives one model and one set of predictions, in whatever form it is saved."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st
from table_forms import (
    FORMS,
    LARGE,
    PLAIN,
    TINY,
    Form,
    learned,
    make_rows,
    save,
    scores,
    sizes,
    train,
)

from command import run, run_json, write


def results(form, rows):
    """What each command makes of the rows; `predict` and `eval` use the plain table's model."""
    path = write("form", form.save(rows))
    arguments = [path, *form.options()]
    folds = run_json("cv", *arguments, "--folds", 2, "--epochs", 1)
    evaluation = run_json("eval", "model.percep", *arguments)
    return learned(*arguments), scores(*arguments), evaluation["confusion"], folds["confusion"]


@sizes
def test_each_form_gives_the_same_results(count):
    rows = make_rows(count)
    assert train(save(rows))["rows"] == count
    expected = results(PLAIN, rows)
    assert [name for name, form in FORMS.items() if results(form, rows) != expected] == []


def test_quoted_newlines_and_crlf_across_chunks():
    rows = make_rows(LARGE)
    expected = learned(save(rows))
    for row in rows:
        row[2] = row[2].replace("north", 'no\r\n"r",\nth')
    assert learned(save(rows, newline="\r\n"), "--threads", 2) == expected


@st.composite
def forms(draw):
    separator = draw(st.sampled_from([",", ";", "\t", "|", "  "]))
    visible = separator != "  "  # Runs of spaces cannot show an empty cell.
    header = draw(st.booleans())
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "windows-1252"]))
    return Form(
        separator,
        draw(st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"])),
        quote_all=draw(st.booleans()),
        padding=draw(st.sampled_from(["", " "])),
        decimal_comma=draw(st.booleans()),
        header=header,
        above=draw(st.sampled_from([(), ("Results",), ("# a note, made up", "# more")])),
        between=draw(st.sampled_from([None, "", ",,,"])),
        row_numbers=visible and header and draw(st.booleans()),
        empty_column=visible and header and draw(st.booleans()),
        trailing_separator=draw(st.booleans()),
        last_newline=draw(st.booleans()),
        decomposed=encoding != "windows-1252" and draw(st.booleans()),
        encoding=encoding,
        zipped=draw(st.booleans()),
    )


@settings(max_examples=100)
@given(forms(), forms(), st.sampled_from([TINY, 7, 60]), st.integers(0, 99), st.booleans())
def test_any_mix_of_habits_gives_the_same_predictions(first, second, count, seed, piped):
    rows, new_rows = make_rows(count, seed), make_rows(9, seed + 100)
    train(save(rows))
    expected = scores(save(new_rows))
    if not (first.header and second.header):  # Columns then match by position.
        second = replace(second, row_numbers=first.row_numbers, empty_column=first.empty_column)
        second = replace(second, header=second.header or first.row_numbers or first.empty_column)
    data = first.save(rows)
    train("-" if piped else write("first", data), *first.options(), stdin=data)
    assert scores(write("second", second.save(new_rows)), *second.options()) == expected


def test_skipped_lines_are_said():
    path = save(make_rows(TINY), above=("A title", "# a note"))
    assert "skipped 2 title or comment lines" in run("train", path).stderr
