"""The command's `eval` and `cv`: metrics with intervals, from folds that do not leak."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from percep import _core, _inputs, _sets
from percep._base import Classifier, FilePath
from percep._options import given


def _findings(found: _core.Report, page: FilePath | None) -> dict[str, Any]:
    if page:
        Path(page).write_text(found.page(), encoding="utf-8")
    return found.findings()


def _read_labelled(
    own: Classifier,
    model: _core.Model | None,
    X: Any,
    y: ArrayLike,
    call: _core.Call,
    extras: list[str],
) -> _core.Data:
    sets, labels = _sets.read(y), None
    if not sets:
        _, codes, names = own._encode_labels(model, y, None)
        labels = codes, list(names.values())
    data = own._read(X, _inputs.Request(model, call, type(own).__name__, labels), extras).data
    if sets:
        sets.attach(data, model)
    return data


def evaluate(
    estimator: Classifier,
    X: Any,
    y: ArrayLike,
    *,
    against: Classifier | None = None,
    by: str | None = None,
    group: str | None = None,
    report: FilePath | None = None,
) -> dict[str, Any]:
    """What `percep eval --json` gives for a fitted estimator on new rows.

    `against` is another one to compare it with. `by` and `group` name columns of a data frame, and
    `report` a page to write.
    """
    found = None
    for own in [estimator, against] if against else [estimator]:
        call = own._call(_core.EVALUATE, given(by=by, group=group, plots="" if report else None))
        model = own._fitted()
        data = _read_labelled(own, model, X, y, call, [name for name in (by, group) if name])
        found = model.evaluate(data, call, found)
    assert found
    return _findings(found, report)


def cross_validate(
    estimator: Classifier,
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    folds: int = 5,
    repeats: int = 1,
    split: str = "auto",
    time: str | None = None,
    by: str | None = None,
    group: str | None = None,
    report: FilePath | None = None,
) -> dict[str, Any]:
    """What `percep cv --json` gives, and under "predictions" the columns that `cv -o` writes.

    Several labels a row have no such columns.
    `time`, `by` and `group` name columns of a data frame, and `report` a page to write.
    """
    single = not _sets.read(y)
    names = estimator._encode_labels(None, y, None)[2] if single else {}
    rows = y.shape[0] if hasattr(y, "shape") else len(np.asarray(y))
    options = estimator._learning_options(names, rows) | estimator._epochs()
    options |= given(
        folds=folds,
        repeats=repeats,
        split=split,
        time=time,
        by=by,
        group=group,
        plots="" if report else None,
        predictions="" if single else None,
        scores="",
    )
    call = estimator._call(_core.CROSS_VALIDATE, options)
    data = _read_labelled(estimator, None, X, y, call, [])
    if sample_weight is not None:
        data.set_weights(_inputs.row_weights(sample_weight, rows))
    found = _core.cross_validate(data, call)
    if not single:
        return _findings(found, report)
    header, *lines = csv.reader(io.StringIO(found.csv()))
    kinds = {"row": int, "repeat": int, "fold": int, "score": float, "probability": float}
    predictions: dict[str, Any] = {
        name: np.array(cells, kinds.get(name.split("_")[0], str))
        for name, cells in zip(header, zip(*lines, strict=True), strict=True)
    }
    return _findings(found, report) | {"predictions": predictions}
