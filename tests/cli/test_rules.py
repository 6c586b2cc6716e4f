"""Every rule and option against the naive implementation, on seeded random problems."""

from pathlib import Path

import numpy as np
import pytest

import naive
from command import run, run_json, write, write_svmlight, write_table

SEEDS = range(20)


def problem(rng, storage, whole=True):
    """Sparse problems are wide and thin enough to stay sparse inside the library."""
    count, classes = rng.integers(8, 25), rng.integers(2, 5)
    columns, density = (rng.integers(1, 20), 1) if storage == "dense" else (90, 0.06)
    rows = rng.integers(-3, 4, (count, columns)) if whole else rng.normal(size=(count, columns))
    rows = rows * (rng.random(rows.shape) < density)
    rows[0, -1] = 1
    return rows, rng.permutation(np.arange(count) % classes)


def random_settings(rng, rule, count, **more):
    return naive.Settings(
        rule=rule,
        margin=0 if rule == "classic" else rng.choice([0.5, 1, 4] if rule == "pa" else [0, 1, 4]),
        rate=rng.choice([0.25, 1, 2]),
        multiclass=rng.choice(["joint", "ovr"]),
        bias=rng.random() < 0.7,
        epochs=rng.integers(1, 12),
        **{
            "batch": rng.choice([1, 1, 3, count]),
            "keep": rng.choice(["last", "average", "best"]),
            **more,
        },
    )


def train(settings, rows, labels, storage, *more):
    (write_table if storage == "dense" else write_svmlight)("rows", rows.tolist(), labels)
    options = ["--init", "zero", "--no-shuffle", "--scale", "none", "--precision", "double"]
    for name in ("rule", "rate", "keep", "multiclass", "epochs", "l1", "l2"):
        options += [f"--{name}", getattr(settings, name)]
    options += ["--batch", "all" if settings.batch == len(rows) else settings.batch]
    options += [] if settings.rule == "classic" else ["--margin", settings.margin]
    options += [] if settings.bias else ["--no-bias"]
    report = run_json("train", "rows", *options, *more, "--trace", "-o", "model")
    model = run_json("show", "model")
    weights = np.zeros((len(model["bias"]), rows.shape[1] + 1))
    weights[:, [int(name.lstrip("x")) - 1 for name in model["features"]]] = model["weights"]
    weights[:, -1] = model["bias"]
    return weights, [epoch["updates"] for epoch in report["history"]], report["stop"]


@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize("rule", ["classic", "margin"])
@pytest.mark.parametrize("seed", SEEDS)
def test_whole_numbers_agree_exactly(storage, rule, seed):
    rng = np.random.default_rng(seed)
    rows, labels = problem(rng, storage)
    settings = random_settings(rng, rule, len(rows))
    heavy = rng.choice([1, 2])
    expected = naive.train(settings, rows, labels, np.where(labels == 1, heavy, 1))
    found = train(settings, rows, labels, storage, "--class-weight", f"1={heavy}")
    assert found[0].tolist() == expected[0].tolist()
    assert found[1:] == expected[1:]


@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize("seed", SEEDS)
def test_passive_aggressive_agrees_exactly_where_its_division_is_exact(storage, seed):
    rng = np.random.default_rng(seed)
    rows, labels = problem(rng, storage)
    rows, labels = np.zeros((8, max(rows.shape[1], 4)), dtype=int), np.arange(8) % (max(labels) + 1)
    settings = random_settings(rng, "pa", len(rows))
    settings.epochs = 2  # Each update needs up to three more bits.
    for row in rows:  # With the bias, each squared norm is 4.
        row[rng.choice(len(row), 4 - settings.bias, replace=False)] = rng.choice(
            [-1, 1], 4 - settings.bias
        )
    expected = naive.train(settings, rows, labels, np.ones(len(rows)))
    assert train(settings, rows, labels, storage)[0].tolist() == expected[0].tolist()


@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize(
    ("rule", "more"),
    [
        ("pa", {"keep": "average"}),
        ("margin", {"l2": 0.3, "keep": "average"}),
        ("margin", {"l1": 0.02, "batch": 1, "keep": "last"}),
        ("margin", {"l1": 0.02, "l2": 0.05, "batch": 1, "keep": "average"}),
    ],
)
@pytest.mark.parametrize("seed", range(5))
def test_real_numbers_and_penalties_agree_to_rounding(storage, rule, more, seed):
    rng = np.random.default_rng(seed)
    rows, labels = problem(rng, storage, whole=False)
    settings = random_settings(rng, rule, len(rows), **more)
    settings.margin, settings.multiclass = 0.7, "ovr"  # Rounding would break ties between rivals.
    settings.epochs = 3 if rule == "pa" else settings.epochs  # Later steps are rounding alone.
    expected = naive.train(settings, rows, labels, np.ones(len(rows)))
    np.testing.assert_allclose(train(settings, rows, labels, storage)[0], expected[0], atol=1e-9)


@pytest.mark.parametrize("storage", ["dense", "sparse"])
def test_l1_zeroes_weights_in_batches_too(storage):
    rows, labels = problem(np.random.default_rng(0), storage, whole=False)
    plain, penalised = (
        train(naive.Settings(batch=3, l1=l1), rows, labels, storage)[0] for l1 in (0, 0.3)
    )
    assert np.count_nonzero(penalised) < np.count_nonzero(plain)


def weighted_table(name, rows, labels, weights):
    lines = [
        f"{a},{b},{w},{label}\n" for (a, b), w, label in zip(rows, weights, labels, strict=True)
    ]
    return write(name, "a,b,w,label\n" + "".join(lines))


def test_row_weights_multiply_the_step():
    rng = np.random.default_rng(1)
    rows, labels, weights = rng.integers(-3, 4, (20, 2)), np.arange(20) % 2, rng.integers(1, 4, 20)
    options = "--rule margin --weight w --rate 1 --no-shuffle --scale none --keep last --epochs 5"
    run("train", weighted_table("rows", rows, labels, weights), *options.split(), "-o", "model")
    model = run_json("show", "model")
    expected = naive.train(naive.Settings(), rows, labels, weights)[0]
    assert [model["weights"][0] + model["bias"]] == expected.tolist()


def test_a_row_of_weight_zero_is_no_row():
    rng = np.random.default_rng(2)
    rows, labels, weights = rng.normal(size=(60, 2)), np.arange(60) % 2, rng.integers(0, 3, 60)
    rows[weights == 0] *= 1000
    labels[weights == 0] = 7
    kept = weights > 0
    run("train", weighted_table("all", rows, labels, weights), "--weight", "w", "-o", "a")
    run(
        "train",
        weighted_table("kept", rows[kept], labels[kept], weights[kept]),
        "--weight",
        "w",
        "-o",
        "b",
    )
    assert Path("a").read_bytes() == Path("b").read_bytes()


def test_balanced_weights_are_inverse_to_class_size():
    rng = np.random.default_rng(3)
    rows, labels = rng.integers(-3, 4, (16, 3)), np.array([0, 0, 0, 1] * 4)
    expected = naive.train(
        naive.Settings(margin=0.7), rows, labels, np.where(labels == 1, 2, 2 / 3)
    )
    found = train(naive.Settings(margin=0.7), rows, labels, "dense", "--class-weight", "balanced")
    np.testing.assert_allclose(found[0], expected[0], atol=1e-12)


def test_the_trace_gives_errors_and_hinge_loss():
    rng = np.random.default_rng(4)
    rows, labels = rng.normal(size=(30, 2)), np.arange(30) % 2
    history = run_json(
        "train",
        write_table("rows", rows.tolist(), labels),
        "--rule=margin",
        "--trace",
        "--epochs",
        4,
    )["history"]
    assert len(history) == 4
    for epoch in history:
        leads = (rows @ epoch["weights"][0] + epoch["bias"]) * (2 * labels - 1)
        assert epoch["errors"] == (leads < 0).sum()
        assert epoch["loss"] == pytest.approx(np.maximum(0, 1 - leads).mean(), rel=1e-5)


def test_a_random_start_is_uniform_and_follows_the_seed():
    write_table("rows", [[1] * 400, [-1] * 400], [1, 0])
    starts = []
    for seed in (0, 0, 1):
        run(
            "train",
            "rows",
            "--rule",
            "classic",
            "--rate",
            1e-20,
            "--epochs",
            1,
            "--seed",
            seed,
            "-o",
            "model",
        )
        starts.append(run_json("show", "model")["weights"][0])
    assert starts[0] == starts[1] != starts[2]
    assert -0.5 <= min(starts[0]) < -0.45 < 0.45 < max(starts[0]) <= 0.5


def test_an_unscaled_table_does_as_well_as_svmlight_as_it_does_as_csv():
    rng = np.random.default_rng(5)
    scales = 10.0 ** rng.integers(-3, 4, 200)
    plain = rng.normal(3, 1, (3000, 200)) * (
        rng.random((3000, 200)) < np.where(np.arange(200) < 5, 1, 0.04)
    )
    scores = plain @ rng.normal(size=200)
    rows, labels = (plain * scales).round(7).tolist(), (scores > np.median(scores)).astype(int)
    errors = [
        run_json("train", save("rows", rows, labels))["train_errors"]
        for save in (write_table, write_svmlight)
    ]
    assert abs(errors[0] - errors[1]) <= 30


@pytest.mark.parametrize("save", [write_table, write_svmlight])
def test_numbers_of_any_length_are_read_exactly(save):
    rng = np.random.default_rng(6)
    sizes = zip(
        rng.normal(size=600) * 10.0 ** rng.integers(-3, 12, 600), np.arange(600) % 19, strict=True
    )
    cells = [f"{x:.{digits}f}" for x, digits in sizes]
    options = (
        "--margin 0 --rate 1 --no-shuffle --scale none --keep last --precision double --epochs 1"
    )
    opposite = [cell[1:] if cell[0] == "-" else "-" + cell for cell in cells]
    run("train", save("rows", [cells, opposite], [1, 0]), *options.split(), "-o", "model")
    found = [weight for weight in run_json("show", "model")["weights"][0] if weight]
    assert found == [float(cell) for cell in cells if float(cell)]  # the one update is the row
