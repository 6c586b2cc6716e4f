"""What the classifiers share: all but their parameters."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from percep import _core, _frames, _inputs, _labels, _options, _sets
from percep._options import Options, given, is_on, number, switch
from percep._weights import Weights

if TYPE_CHECKING:
    from onnx import ModelProto
    from typing_extensions import Self

FilePath = str | os.PathLike[str]

_WARM_EPOCHS = 20
_OWN_STOPS = ("optimum", "plateau")
# A model keeps these settings when training goes on, and no option takes them back.
_LASTING = {
    "no-bias": "fit_intercept",
    "validate": "early_stopping",
    "tolerance": "tol",
    "calibrate": "calibrate",
    "class-weight": "class_weight",
}


def _first_is_positive(model: _core.Model) -> bool:
    return bool(model.about.get("positive") == model.about["classes"][0])


class Classifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    batch_size: int | str | None
    class_weight: dict[Any, float] | str | None
    early_stopping: bool
    max_iter: int | None
    n_iter_no_change: int
    n_jobs: int | None
    missing_values: Any
    pos_label: Any
    precision: str | None
    sensitivity: float | None
    specificity: float | None
    random_state: int | np.random.RandomState | None
    scale: str | None
    shuffle: bool | None
    steps: bool = False
    tol: float | None
    trace: bool
    validation_fraction: float
    verbose: int
    warm_start: bool

    classes_: NDArray[Any]
    _model: _core.Model | None = None
    _weights: Weights | None = None
    _reads_report = False
    _sparse_sets = False

    @abstractmethod
    def _own_options(self, rows: int) -> Options: ...

    @staticmethod
    @abstractmethod
    def _own_parameters(settings: Options) -> dict[str, Any]:
        """The inverse of `_own_options`."""

    @abstractmethod
    def _has_probabilities(self) -> bool: ...

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _call(self, task: int, options: Options | None = None) -> _core.Call:
        threads = _options.threads(self.n_jobs)
        return _core.Call(task, options | threads if options else threads, bool(self.verbose))

    def _learning_options(self, names: dict[Any, str], rows: int) -> Options:
        return self._shared_options(names) | self._own_options(rows)

    def _shared_options(self, names: dict[Any, str]) -> Options:
        early = is_on("early_stopping", self.early_stopping)
        options = given(
            batch=None if self.batch_size == "auto" else self.batch_size,
            scale=self.scale,
            precision=self.precision,
            tolerance=self.tol,
            missing=_options.listed(self.missing_values),
            sensitivity=self.sensitivity,
            specificity=self.specificity,
            positive=names.get(self.pos_label, self.pos_label),
            validate=self.validation_fraction if early else None,
            patience=self.n_iter_no_change if early or self.tol is not None else None,
            seed=_options.seed(self.random_state),
            trace=switch("trace", self.trace),
            steps=switch("steps", self.steps),
            **{"class-weight": _options.class_weights(self.class_weight, names)},
        )
        if self.shuffle is not None:
            options["shuffle" if is_on("shuffle", self.shuffle) else "no-shuffle"] = ""
        return options

    def _epochs(self) -> Options:
        return given(epochs=getattr(self, "max_iter", None))

    def _fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None, init: Options) -> Self:
        if is_on("warm_start", self.warm_start) and self._current() and not init:
            epochs = _WARM_EPOCHS if self.max_iter is None else self.max_iter
            return self._learn(self._model, X, y, sample_weight, None, {"more-epochs": str(epochs)})
        return self._learn(None, X, y, sample_weight, None, self._epochs() | init)

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Makes one pass over these rows, going on from the model so far.

        New categories, words and classes may appear in any call. The first needs `classes` only
        if `y` holds a single class.
        """
        for name, refused in (
            ("early_stopping", self.early_stopping),
            ("calibrate", getattr(self, "calibrate", False)),
            ('class_weight="balanced"', self.class_weight == "balanced"),
        ):
            if refused:
                raise ValueError(f"{name} needs all the rows, so partial_fit cannot use it")
        return self._learn(self._current(), X, y, sample_weight, classes, {"more-epochs": "1"})

    def _learn(
        self,
        start: _core.Model | None,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        declared: ArrayLike | None,
        duration: Options,
    ) -> Self:
        call = self._call(_core.TRAIN)
        sets = _sets.read(y)
        labels: _core.Labels | None = None
        if sets:
            classes, count = self.classes_ if start else sets.classes, len(sets.starts) - 1
            names: dict[Any, str] = {}
        else:
            classes, codes, names = self._encode_labels(start, y, declared)
            labels, count = (codes, list(names.values())), len(codes)
        options = self._learning_options(names, count) | duration
        if start and isinstance(self.random_state, np.random.RandomState):
            del options["seed"]  # The first fit drew it, and the held-out rows follow from it.
        for option, parameter in _LASTING.items():
            if start and option in start.about["settings"] and option not in options:
                raise ValueError(f"{parameter} cannot change when training goes on from a model")
        for option, value in options.items():
            call.set(option, value)

        rows = self._read(X, _inputs.Request(start, call, type(self).__name__, labels))
        if sets:
            sets.attach(rows.data, start)
        if sample_weight is not None:
            rows.data.set_weights(_inputs.row_weights(sample_weight, count))
        wants_report = bool(self.trace or self.steps or self.verbose or self._reads_report)
        model, report = _core.train(start, rows.data, call, wants_report)

        if not start:
            columns = [column["name"] for column in model.about["columns"]]
            self._set_columns(len(columns) or model.about["inputs"], columns * rows.named)
        self._adopt(model, classes, start.about["epochs"] if start else 0)
        self._sparse_sets = bool(sets) and issparse(y)
        self._keep_findings(report.findings() if report else {}, bool(start))
        if report and self.verbose:
            print(report.text(), end="")
        return self

    def _read(self, X: Any, request: _inputs.Request, extras: Any = ()) -> _inputs.Rows:
        return _inputs.read(X, request, extras)

    def _keep_findings(self, findings: dict[str, Any], resumed: bool) -> None:
        self.history_ = findings.get("history")
        self.steps_ = findings.get("steps")

    def _encode_labels(
        self, start: _core.Model | None, y: ArrayLike, declared: ArrayLike | None
    ) -> tuple[NDArray[Any], NDArray[np.int32], dict[Any, str]]:
        """All classes so far, the code of each row, and the library's name for each class."""
        present, codes = _labels.encode(y)
        classes = present
        if self.steps and not start and declared is None and present.tolist() in ([0], [1], [-1]):
            declared = np.array([min(present[0], 0), 1], present.dtype)  # An exercise on one row.
        if declared is not None:
            classes = _labels.join(_labels.encode(declared)[0], classes)
        known = {}
        if start:
            classes = _labels.join(self.classes_, classes)
            known = dict(zip(_labels.items(self.classes_), start.about["classes"], strict=True))
        if classes is not present:
            _labels.recode(codes, present, classes)
        names = {
            label: known.get(label) or _labels.name_of(label) for label in _labels.items(classes)
        }
        return classes, codes, names

    def _set_columns(self, count: int, names: list[str] | None) -> None:
        self.n_features_in_ = count
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _adopt(self, model: _core.Model, classes: NDArray[Any], earlier_epochs: int) -> None:
        self._model, self._weights = model, None
        self.classes_ = classes
        self.n_iter_: int = model.about["epochs"] - earlier_epochs
        self.stop_: str = model.about["stop"]

    @classmethod
    def _from_model(cls, model: _core.Model) -> Self:
        settings = model.about["settings"]
        classes = _labels.from_names(model.about["classes"])
        names = dict(zip(classes.tolist(), model.about["classes"], strict=True))
        parameters = {
            "batch_size": number(settings, "batch"),
            "max_iter": None if model.about["stop"] in _OWN_STOPS else number(settings, "epochs"),
            "random_state": number(settings, "seed") or 0,
            "shuffle": "no-shuffle" not in settings,
            "scale": settings.get("scale"),
            "precision": settings.get("precision"),
            "tol": number(settings, "tolerance"),
            "missing_values": model.about.get("missing"),
            "sensitivity": number(settings, "sensitivity"),
            "specificity": number(settings, "specificity"),
            "pos_label": next(iter(names)) if _first_is_positive(model) else None,
            "early_stopping": "validate" in settings,
            "validation_fraction": number(settings, "validate"),
            "n_iter_no_change": number(settings, "patience"),
            "class_weight": _options.saved_class_weights(settings.get("class-weight"), names),
        } | cls._own_parameters(settings)
        own = cls._get_param_names()
        self = cls(
            **{k: value for k, value in parameters.items() if value is not None and k in own}
        )
        inputs = _frames.input_names(model)
        self._set_columns(model.about["inputs"], inputs if model.about["named"] else None)
        self._adopt(model, classes, 0)
        self._keep_findings({}, False)
        return self

    def _current(self) -> _core.Model | None:
        """The model, with any change that the user has made to its weights."""
        return self._model

    def _fitted(self) -> _core.Model:
        model = self._current()
        if model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return model

    def _sign(self) -> int:
        """scikit-learn's score speaks for the second class; `--positive` may name the first."""
        return -1 if _first_is_positive(self._model or self._fitted()) else 1

    def _rows(self, X: Any) -> tuple[_core.Model, _core.Data, _core.Call]:
        model = self._fitted()
        call = self._call(_core.PREDICT)
        data = None
        if type(X) is np.ndarray and model.reads_plainly:  # One row must take microseconds.
            data = _core.dense(X, model.matrix_columns, call)
        if not data:
            data = _inputs.read(X, _inputs.Request(model, call, type(self).__name__)).data
        return model, data, call

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row or, for several labels a row, a matrix of 0 and 1."""
        model, data, call = self._rows(X)
        if "target" in model.about:
            return _sets.predict(model, data, call, self._sparse_sets)  # type: ignore[no-any-return]
        return model.labels(data, call, self.classes_)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score for each class or, of two classes, one score that favours `classes_[1]`."""
        model, data, call = self._rows(X)
        scores = model.scores(data, call)
        if scores.shape[1] > 1:
            return scores
        return scores[:, 0] if self._sign() > 0 else -scores[:, 0]

    @available_if(lambda self: self._has_probabilities())  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each class, in the order of `classes_`."""
        model, data, call = self._rows(X)
        return model.probabilities(data, call)

    @available_if(lambda self: self._has_probabilities())  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    def save(self, path: FilePath) -> None:
        """Writes a model file, which `percep.load`, the command and the C library open."""
        self._fitted().save(os.fsencode(path))

    def export_c(
        self,
        path: FilePath | None = None,
        *,
        to: Literal["c", "c-int"] = "c",
        name: str | None = None,
        learn: bool = False,
        check: Any = None,
    ) -> str:
        """Returns a standalone C header, and writes it to `path` if there is one.

        `name` prefixes its identifiers, and defaults to the file's name. `learn` adds the update
        rule. Rows in `check` are compared with the library's predictions and give a self-test.
        """
        name = name or (Path(path).stem if path else "model")
        options = given(to=to, name=name, learn=switch("learn", learn))
        call = _core.Call(_core.EXPORT, options, bool(self.verbose))
        rows = None if check is None else self._rows(check)[1]
        header, report = self._fitted().export_c(rows, call)
        if path:
            Path(path).write_text(header, encoding="utf-8")
        if self.verbose:
            print(report.text(), end="")
        return header

    def to_onnx(
        self, path: FilePath | None = None, *, dtype: DTypeLike | None = None
    ) -> ModelProto:
        """Returns an ONNX model, and writes it to `path` if there is one. Needs `percep[onnx]`.

        Its input `X` holds raw numbers of `dtype`, with NaN for a missing one. None is
        float32, unless a column needs float64. Its outputs are
        `label`, `scores` and, if the model has them, `probabilities`.
        """
        from percep import _onnx

        graph = _onnx.convert(
            self._fitted(), self.classes_, self._sign(), None if dtype is None else np.dtype(dtype)
        )
        if path:
            Path(path).write_bytes(graph.SerializeToString())
        return graph
