"""A made-up table, and the forms in which people save it."""

import gzip
import random
import unicodedata
from dataclasses import dataclass, replace

import pytest

from command import run, run_json, write

HEADER = ["dose", "age", "site", "outcome"]
SITES = ["north", "south, upper", "café"]
TINY, LARGE = 4, 70_000  # rows; the larger passes the sample, and fills several chunks
sizes = pytest.mark.parametrize("count", [TINY, pytest.param(LARGE, marks=pytest.mark.slow)])


def make_rows(count, seed=0):
    """Rows of cells. The first four already have both classes and a site that repeats."""
    generator = random.Random(seed)
    rows = []
    for i in range(count):
        sign = [1, -1, -1, 1][i] if i < TINY else generator.choice([1, -1])
        dose = round(20 + 4 * sign + generator.gauss(0, 2), 1) + 0.05
        site = SITES[i % 2] if i < TINY else generator.choice(SITES)
        age = 20 + i if i < TINY else generator.randint(20, 90)
        rows.append([f"{dose:.2f}", str(age), site, "sick" if sign > 0 else "well"])
    return rows


@dataclass(frozen=True)
class Form:
    separator: str = ","
    newline: str = "\n"
    quote_all: bool = False
    padding: str = ""
    decimal_comma: bool = False
    header: bool = True
    above: tuple[str, ...] = ()
    between: str | None = None  # a line after the second row and after the last
    row_numbers: bool = False
    empty_column: bool = False
    trailing_separator: bool = False
    last_newline: bool = True
    decomposed: bool = False
    encoding: str = "utf-8"
    zipped: bool = False

    def cell(self, text):
        if self.decimal_comma:
            text = text.replace(".", ",")
        if self.quote_all or self.separator[0] in text or '"' in text or "\n" in text:
            text = '"' + text.replace('"', '""') + '"'
        return self.padding + text + self.padding

    def line(self, cells):
        text = self.separator.join(map(self.cell, cells))
        return text + self.separator * self.trailing_separator

    def save(self, rows, header=HEADER):
        table = [header] * self.header + rows
        if self.row_numbers:
            table = [[str(i or ""), *row] for i, row in enumerate(table)]
        if self.empty_column:
            table = [[row[0], "", *row[1:]] for row in table]
        lines = [self.line(row) for row in table]
        if self.between is not None:
            between = self.between.replace(",", self.separator)
            lines = [*lines[:3], between, *lines[3:], between]
        text = self.newline.join([*self.above, *lines]) + self.newline * self.last_newline
        data = unicodedata.normalize("NFD" if self.decomposed else "NFC", text).encode(
            self.encoding
        )
        return gzip.compress(data, 1) if self.zipped else data

    def options(self):
        return [] if self.encoding.startswith("utf-8") else ["--encoding", self.encoding]


PLAIN = Form()
FORMS = {
    "semicolon": Form(";"),
    "tab": Form("\t"),
    "bar": Form("|"),
    "spaces": Form("   "),
    "sep line": Form(";", above=("sep=;",)),
    "decimal comma": Form(";", decimal_comma=True),
    "decimal comma, no header": Form(";", decimal_comma=True, header=False),
    "decimal comma, tab": Form("\t", decimal_comma=True),
    "decimal comma, quoted": Form(decimal_comma=True),
    "CRLF": Form(newline="\r\n"),
    "CR": Form(newline="\r"),
    "CR CR LF": Form(newline="\r\r\n"),
    "no last newline": Form(last_newline=False),
    "blank lines": Form(between=""),
    "separator lines": Form(between=",,,"),
    "quoted empty lines": Form(between='"","","",""', quote_all=True),
    "trailing separator": Form(trailing_separator=True),
    "trailing separator, no header": Form(trailing_separator=True, header=False),
    "padded": Form(padding="  "),
    "quoted and padded": Form(quote_all=True, padding=" "),
    "no header": Form(header=False),
    "title": Form(above=("Trial results", "")),
    "many titles": Form(above=tuple(f"Note {letter}" for letter in "abcdefg")),
    "padded titles": Form(above=("Trial results,,,", "Exported by,the lab,,", ",,,")),
    "title, no header": Form(above=("Trial results",), header=False),
    "comments": Form(above=("# made up, for tests", "#") * 300),
    "comments, spaces": Form(" ", above=("# made up for these few tests",)),
    "row numbers": Form(row_numbers=True),
    "empty column": Form(empty_column=True),
    "byte-order mark": Form(encoding="utf-8-sig"),
    "UTF-16": Form("\t", "\r\n", encoding="utf-16"),
    "Windows": Form(encoding="windows-1252"),
    "gzip": Form(zipped=True),
}


def save(rows, names=HEADER, name="table.csv", **changes):
    return write(name, replace(PLAIN, **changes).save(rows, names))


def train(*arguments, model="model.percep", **more):
    """Trains briefly, and returns the report."""
    return run_json("train", *arguments, "--epochs", 2, "-o", model, **more)


def learned(*arguments, **more):
    """The weights and bias that the data leads to."""
    train(*arguments, model="learned.percep", **more)
    shown = run_json("show", "learned.percep")
    return shown["weights"], shown["bias"]


def scores(*arguments, model="model.percep", **more):
    return run("predict", model, *arguments, "--scores", **more).stdout


def left_out(report):
    return {entry["column"]: entry["reason"] for entry in report["data"]["left_out"]}


def says(message, *parts):
    return all(part in message for part in parts)
