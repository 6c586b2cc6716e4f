"""What the pages of --report hold. Drawings are read back through their own axes."""

import csv
import html
import math
import random
import re
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest

from command import EXAMPLES, predictions, run, run_json, write, write_svmlight, write_table

CANCER = EXAMPLES / "breast-cancer-train.csv"
CURVES = "roc precision_recall calibration decision"


class Page:
    def __init__(self, *arguments, **more):
        self.report = run_json(*arguments, "--report", "page.html", **more)
        self.text = Path("page.html").read_text(encoding="utf-8")
        found = re.findall(r'<figure id="(\w+)"[^>]*>\s*(<svg .*?</svg>)', self.text, re.DOTALL)
        self.figures = {name: ElementTree.fromstring(svg) for name, svg in found}
        assert len(self.figures) == self.text.count("<svg")
        assert not re.search(r"\bnan\b|\binf\b", self.text)

    def groups(self, figure, kind):
        return self.figures[figure].findall(f".//*[@class='{kind}']")

    def rows(self, figure, kind="row"):
        return [[text.text for text in row.findall("{*}text")] for row in self.groups(figure, kind)]

    def value(self, figure, axis, coordinate):
        """The value at a coordinate, from the first and last ticks of an axis."""
        ticks = self.groups(figure, axis)[0].findall("{*}text")
        (a, low), (b, high) = (
            (
                float(tick.get("x")) if axis == "across" else float(tick.get("y")) - 4,
                float(tick.text.rstrip("%")),
            )
            for tick in (ticks[0], ticks[-1])
        )
        return low + (coordinate - a) / (b - a) * (high - low)

    def point(self, figure, x, y):
        return self.value(figure, "across", float(x)), self.value(figure, "upward", float(y))

    def corners(self, figure, shape):
        return [self.point(figure, *pair.split(",")) for pair in shape.get("points").split()]

    def curve(self, figure, index=0):
        return self.corners(figure, self.figures[figure].findall("{*}polyline")[index])

    def regions(self, frame):
        return {
            shape.find("{*}title").text: self.corners("boundary", shape)
            for shape in self.groups("boundary", "frame")[frame].iterfind(".//{*}polygon")
        }


def centre(corners):
    return [sum(values) / len(corners) for values in zip(*corners, strict=True)]


def blobs(classes, rows):
    generator = random.Random(0)
    labels = [i % classes for i in range(rows)]
    angles = [2 * math.pi * label / classes for label in labels]
    points = [[generator.gauss(9 * f(a), 1) for f in (math.cos, math.sin)] for a in angles]
    return points, labels


@pytest.mark.parametrize(
    ("command", "figures"),
    [
        ("train", f"errors loss weights confusion {CURVES}"),
        ("cv", f"metrics confusion weights {CURVES}"),
        ("compare", f"ranking confusion {CURVES}"),
    ],
)
def test_page_has_its_plots_and_fetches_nothing(command, figures):
    page = Page(command, CANCER)
    assert set(page.figures) == set(figures.split())
    assert set(re.findall(r"https?://[^\"]*", page.text)) == {"http://www.w3.org/2000/svg"}
    assert not re.search(r"\b(src|href)=|@import|url\(", page.text)


def test_report_leaves_the_model_alone():
    run("train", CANCER, "-o", "plain.percep")
    run("train", CANCER, "-o", "drawn.percep", "--report", "page.html")
    assert Path("plain.percep").read_bytes() == Path("drawn.percep").read_bytes()


def test_evaluation_shows_the_predictions():
    run("train", CANCER, "-o", "m.percep")
    test = EXAMPLES / "breast-cancer-test.csv"
    truth = [row["diagnosis"] for row in csv.DictReader(test.read_text().splitlines())]
    pairs = list(zip(truth, predictions("m.percep", test), strict=True))
    page = Page("eval", "m.percep", test)
    classes = ["benign", "malignant"]
    counts = [[str(pairs.count((true, guess))) for guess in classes] for true in classes]
    assert page.rows("confusion", "cells") == counts
    accuracy = sum(true == guess for true, guess in pairs) / len(pairs)
    assert page.rows("metrics")[0] == ["accuracy", f"{accuracy:.1%}"]
    area = sum((b[0] - a[0]) * (a[1] + b[1]) / 2 for a, b in pairwise(page.curve("roc")))
    assert area / 1e4 == pytest.approx(page.report["auc"], abs=0.002)


def test_weights_are_ranked_per_standard_deviation():
    generator = random.Random(0)
    rows = [[generator.gauss(0, spread) for spread in (0.001, 1000, 1)] for _ in range(400)]
    labels = [int(300 * small - 0.001 * large > 0) for small, large, _ in rows]
    drawn = Page("train", write_table("t.csv", rows, labels)).rows("weights")
    assert [name for name, _ in drawn] == ["x2", "x1", "x3"]
    assert float(drawn[0][1]) < 0 < float(drawn[1][1])


def test_frames_follow_the_rule_worked_on_paper():
    page = Page("train", EXAMPLES / "and.csv", "--rule", "classic", "--rate", 1, "--init", "zero")
    worked = [(1, 1, 0), (2, 1, -1), (2, 1, -2), (2, 2, -2), (2, 1, -3), (2, 1, -3)]
    assert len(page.groups("boundary", "frame")) == len(worked)
    for frame, (w1, w2, bias) in enumerate(worked):
        for label, sign in (("0", -1), ("1", 1)):
            leads = [sign * (w1 * x + w2 * y + bias) for x, y in page.regions(frame)[label]]
            assert min(leads) == pytest.approx(0, abs=0.01)
            assert max(leads) > 0.1
    assert [round(y) for _, y in page.curve("errors")] == [75, 50, 25, 50, 0, 0]
    assert [round(y) for _, y in page.curve("steps", 2)] == [bias for _, _, bias in worked]


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, ["--positive", 0]),
        (2, ["--sensitivity", 0.5]),
        (3, ["--multiclass", "ovr"]),
        (26, []),
        (45, ["--stream"]),
    ],
)
def test_regions_agree_with_predict(classes, options):
    table = write_table("t.csv", *blobs(classes, 30 * classes))
    page = Page("train", table, "-o", "m.percep", *options)
    assert len(page.groups("boundary", "frame")) >= min(page.report["epochs"], 40)
    probes = [
        ([0.8 * c + 0.2 * m for c, m in zip(corner, centre(corners), strict=True)], label)
        for label, corners in page.regions(-1).items()
        for corner in corners
    ]
    points, labels = zip(*probes, strict=True)
    assert len(set(labels)) > classes / 2
    assert predictions("m.percep", write_table("p.csv", points, labels)) == list(labels)


@pytest.mark.parametrize("writer", [write_table, write_svmlight])
def test_points_lie_where_the_rows_are(writer):
    rows = [[0, 5], [2, 0], [3, 7], [8, 1], [9, 9]]
    page = Page("train", writer("t.txt", rows, [0, 0, 0, 1, 1]))
    circles = page.groups("boundary", "points")[0].findall("{*}circle")
    drawn = [page.point("boundary", mark.get("cx"), mark.get("cy")) for mark in circles]
    assert drawn == [pytest.approx(row, abs=0.02) for row in rows[:3]]


def test_sample_of_a_sorted_file_covers_all_of_it():
    run("train", write_table("t.csv", *blobs(2, 50)), "-o", "m.percep")
    rows = [[i, 0] for i in range(20000)]
    text = write_table("sorted.csv", rows, [0] * 10000 + [1] * 10000).read_text()
    points = Page("eval", "m.percep", "-", stdin=text).report["plots"]["points"]
    assert len(points) == 1000
    assert all(label == (x >= 10000) for x, _, label in points)
    assert 440 < sum(label for _, _, label in points) < 560


def test_long_run_is_small_and_keeps_its_swings():
    page = Page(
        "train",
        write_table("t.csv", *blobs(26, 100)),
        "--rule=margin",
        "--keep=last",
        "--epochs=3000",
    )
    assert len(page.text) < 500_000
    captions = [text.text.split(":")[0] for text in page.groups("boundary", "moment")]
    moments = [int(re.sub(r"\D", "", caption)) for caption in captions]
    assert moments[:5] == [1, 2, 3, 4, 5]
    assert moments[-1] == 3000
    assert moments == sorted(set(moments))
    errors = [epoch["errors"] for epoch in page.report["history"]]
    drawn = [y for _, y in page.curve("errors")]
    assert (min(drawn), max(drawn)) == pytest.approx((min(errors), max(errors)), abs=0.1)


def test_many_features_and_classes_stay_small():
    generator = random.Random(0)
    lines = (f"{i % 300} {i % 150 + 1}:1 {generator.randrange(200, 900)}:1\n" for i in range(900))
    page = Page("train", write("t.svm", "".join(lines)), "--rule=margin", "--epochs", 1)
    assert len(page.text) < 60_000
    assert len(page.rows("weights")) == len(page.rows("confusion")) == 20


@pytest.mark.parametrize("topics", [["pear", "wrench"], ["pear", "wrench", "violin"]])
def test_text_model_shows_its_words(topics):
    lines = [
        f"is this the {word} that we saw on day {day},c{k}\n"
        for day in range(30)
        for k, word in enumerate(topics)
    ]
    page = Page("train", write("t.csv", "note,label\n" + "".join(lines)), "--text", "note")
    if len(topics) == 2:
        assert (page.rows("words")[0][0], page.rows("words")[-1][0]) == ("wrench", "pear")
    else:
        assert re.findall(r'class="words">(\w+)', page.text) == topics


def test_hidden_layers_get_a_bent_boundary():
    page = Page("train", EXAMPLES / "xor.csv", "--hidden", 16)
    assert "weights" not in page.figures

    def colour(*target):
        for cell in page.groups("boundary", "grid")[0]:
            x, y, width, height = (float(cell.get(key)) for key in ("x", "y", "width", "height"))
            left, top = page.point("boundary", x, y)
            right, bottom = page.point("boundary", x + width, y + height)
            if left <= target[0] <= right and bottom <= target[1] <= top:
                return cell.get("fill")
        return None

    assert colour(0, 0) == colour(1, 1) != colour(0, 1) == colour(1, 0)


def test_missing_values_and_labels_that_the_model_never_saw():
    run("train", write_table("t.csv", *blobs(2, 50)), "-o", "m.percep")
    page = Page("eval", "m.percep", write_table("e.csv", [[1, 2], ["", 3], [4, 5]], [0, 1, "new"]))
    assert len(page.groups("boundary", "points")[0]) == 2
    texts = set(page.figures["boundary"].itertext())
    assert {"2 of 3 rows; the shading is the predicted class", "new"} <= texts


@pytest.mark.parametrize("command", ["train", "cv", "compare"])
def test_users_text_stays_text(command):
    names = ["</svg><script>x</script>", "a&amp;'b' %s\uffff"]
    rows, labels = blobs(2, 40)
    lines = [f"{x},{y},{names[label]}\n" for (x, y), label in zip(rows, labels, strict=True)]
    table = write("<img>.csv", "<i>,\x1b[2J<u>,label\n" + "".join(lines))
    page = Page(command, table, "--spelling", "exact")
    assert page.text.count("<script>") == 1
    assert not re.search(r"<img|<i>|<u>|\x1b", page.text)
    assert names[0] in html.unescape(page.text)
    assert "a&amp;'b' %s\ufffd" in page.figures["confusion"].itertext()
