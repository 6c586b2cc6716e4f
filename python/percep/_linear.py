"""The linear perceptron."""

from __future__ import annotations

import re
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from percep import _core, _frames
from percep._base import Classifier
from percep._options import Options, given, is_on, number, pairs, switch
from percep._weights import Weights

if TYPE_CHECKING:
    from typing_extensions import Self


class Perceptron(Classifier):
    """A linear classifier; by default a logistic unit that sets its own rate, penalty and epochs.

    X may be an array, a sparse matrix, a pandas or polars frame with numbers, categories and text,
    or a list of strings. y is a class for each row or, for several labels a row, a matrix of 0 and
    1. A parameter left at None follows `rule`, as on the command line.

    Parameters
    ----------
    penalty, alpha, l1_ratio, fit_intercept, max_iter, tol, shuffle, verbose, eta0, n_jobs, \
random_state, early_stopping, validation_fraction, n_iter_no_change, class_weight, warm_start
        As in `sklearn.linear_model.Perceptron`. With no `penalty`, the logistic rule chooses one;
        `penalty="l2", alpha=0` gives it none.
    rule : "logistic", "margin", "classic", "pa", "delta" or "winnow"
        How a row moves the weights. None is "logistic", or "margin" if `margin` is set. "classic",
        "delta" and "winnow" also bring the textbook's defaults.
    margin : float
        How far on the right side a row must lie to cause no update.
    batch_size : int or "all"
        Rows scored before their updates are applied.
    init : "zero" or "random"
        The starting weights.
    keep : "average", "last", "best" or "voted"
        Which weights become the model.
    scale : "auto" or "none"
        Whether numeric columns are standardised.
    multiclass : "joint" or "ovr"
        Learn all classes together, or each against the rest.
    precision : "single" or "double"
        The floating-point type of the weights.
    calibrate : bool
        Fit probabilities on out-of-fold scores, which gives any rule `predict_proba`.
    curves : bool
        Give each numeric column a learned piecewise-linear response.
    cross : "all", or pairs of columns
        Add the products of these, given by name or by position from 0.
    select : int
        Keep this many input columns, those that tell most of the label.
    sensitivity, specificity : float
        Set the threshold that finds this share of positive rows, or clears it of negative ones.
    pos_label : class
        The positive one of two classes, for those two; by default `classes_[1]`.
    missing_values : list or "none"
        More cells of a data frame that mean missing; "none" keeps numbers such as -999.
    trace : bool
        Record each epoch in `history_`.
    steps : bool
        Record each row's step in `steps_`.

    Attributes
    ----------
    coef_, intercept_ : arrays
        The weights, in the units of X. They can be assigned.
    feature_importances_ : array
        Each input column's share of how much the scores vary, whatever its units.
    classes_, n_features_in_, feature_names_in_, n_iter_
        As in scikit-learn.
    stop_ : "optimum", "plateau", "converged", "max_epochs", "validation" or "tolerance"
        Why training ended.
    history_ : list of dict, or None without `trace`
        The `epoch`, `updates`, `errors` and `loss` of each epoch of the last call.
    steps_ : list of dict, or None without `steps`
        The `epoch`, `row`, `inputs`, `target`, `score`, `verdict`, and new `weights` and `bias`.
    """

    def __init__(
        self,
        *,
        penalty: str | None = None,
        alpha: float = 0.0001,
        l1_ratio: float = 0.15,
        fit_intercept: bool = True,
        max_iter: int | None = None,
        tol: float | None = None,
        shuffle: bool | None = None,
        verbose: int = 0,
        eta0: float | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        class_weight: dict[Any, float] | str | None = None,
        warm_start: bool = False,
        rule: str | None = None,
        margin: float | None = None,
        batch_size: int | str | None = 1,
        init: str | None = None,
        keep: str | None = None,
        scale: str | None = None,
        multiclass: str = "joint",
        precision: str | None = None,
        calibrate: bool = False,
        curves: bool = False,
        cross: str | Sequence[tuple[Any, Any]] | None = None,
        select: int | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        pos_label: Any = None,
        missing_values: Any = None,
        trace: bool = False,
        steps: bool = False,
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.verbose = verbose
        self.eta0 = eta0
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.rule = rule
        self.margin = margin
        self.batch_size = batch_size
        self.init = init
        self.keep = keep
        self.scale = scale
        self.multiclass = multiclass
        self.precision = precision
        self.calibrate = calibrate
        self.curves = curves
        self.cross = cross
        self.select = select
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.pos_label = pos_label
        self.missing_values = missing_values
        self.trace = trace
        self.steps = steps

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learns from the rows. `coef_init` and `intercept_init` are in the units of X."""
        if coef_init is None and intercept_init is None:
            return self._fit(X, y, sample_weight, {})
        if coef_init is None:
            coef_init = np.zeros((np.size(np.asarray(intercept_init)), np.shape(X)[-1]))
        weights = np.atleast_2d(np.asarray(coef_init, dtype=np.float64))
        bias = np.zeros(len(weights)) if intercept_init is None else np.ravel(intercept_init)
        if weights.ndim != 2 or len(bias) != len(weights) or weights.shape[1] < np.shape(X)[-1]:
            raise ValueError("coef_init and intercept_init need the shapes of coef_ and intercept_")
        start = np.column_stack([weights, bias]).ravel().tolist()
        return self._fit(X, y, sample_weight, {"init": ",".join(map(str, start))})

    @property
    def coef_(self) -> NDArray[np.float64]:
        return self._shown(0)

    @coef_.setter
    def coef_(self, weights: ArrayLike) -> None:
        self._assign(0, weights)

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return self._shown(1)

    @intercept_.setter
    def intercept_(self, bias: ArrayLike) -> None:
        self._assign(1, bias)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        return self._widened(self._linear().importances())

    @property
    def odds_ratios_(self) -> list[dict[str, Any]]:
        """As `percep show --json` gives them. A "caveat" says why one is unfit to quote."""
        found = self._fitted().describe().findings()
        if "odds_ratios" not in found:
            raise AttributeError("only a logistic model of two classes has odds ratios")
        caveat = found.get("odds_ratios_caveat", "").replace("--l2 0", 'penalty="l2", alpha=0')
        return [ratio | {"caveat": caveat or None} for ratio in found["odds_ratios"]]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The name of each weight in `coef_`. `input_features` names the columns of an array."""
        model = self._fitted()
        names = model.feature_names()
        if model.matrix_columns == len(names) != self.n_features_in_:
            names = [column["name"] for column in model.about["columns"]]
        if input_features is not None and not hasattr(self, "feature_names_in_"):
            columns = np.ravel(input_features).tolist()
            if len(columns) != self.n_features_in_:
                raise ValueError(f"input_features needs {self.n_features_in_} names")
            names = [re.sub(r"\bx(\d+)", lambda x: columns[int(x[1])], name) for name in names]
        return np.array(names, dtype=object)

    def _places(self) -> Sequence[int]:
        assert self._model
        return _frames.need_places(self._model, self.n_features_in_, type(self).__name__)

    def _widened(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """With a 0 for each column that was left out."""
        wide = np.zeros((*values.shape[:-1], self.n_features_in_))
        wide[..., self._places()] = values
        return wide

    def _linear(self) -> _core.Model:
        if self._fitted().about["settings"].get("keep") == "voted":
            raise AttributeError("a voted perceptron has no one weight for each feature")
        return self._fitted()

    def _shown(self, part: int) -> NDArray[np.float64]:
        array = self._weights.arrays[part] if self._weights else None
        if array is None:
            model = self._linear()
            weights, bias = (self._sign() * values for values in model.weights())
            plain = model.matrix_columns == weights.shape[1]
            self._weights = Weights([self._widened(weights) if plain else weights, bias])
            return self._shown(part)
        return array

    def _assign(self, part: int, values: ArrayLike) -> None:
        self._weights = self._weights or Weights([None, None])
        self._weights.arrays[part] = np.array(values, dtype=np.float64)

    def _current(self) -> _core.Model | None:
        if not self._weights:
            return self._model
        coef = self._weights.arrays[0]
        if self._model is None and coef is not None and hasattr(self, "classes_"):
            # Weights alone, on an estimator that was never fitted: a blank model takes them.
            classes = np.asarray(self.classes_)
            blank = clone(self).set_params(scale="none", init="zero", calibrate=False)
            blank.partial_fit(np.zeros((len(classes), coef.shape[-1])), classes)
            self._model, self.classes_ = blank._model, blank.classes_
            self.n_features_in_ = blank.n_features_in_
        if self._model:
            self._model = self._weights.apply(self._model, self._sign(), self._places)
        return self._model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not (self.curves or self.cross)
        refused = (self.margin, self.eta0, self.select, self.class_weight, self.init)
        tags.classifier_tags.multi_label = (
            self.rule in (None, "logistic")
            and all(value is None for value in refused)
            and not (self.calibrate or self.early_stopping or self.multiclass != "joint")
        )
        return tags

    def _has_probabilities(self) -> bool:
        if self._model:
            return bool(self._model.about["probabilities"])
        logistic = self.rule == "logistic" or (self.rule is None and self.margin is None)
        return bool(self.calibrate) or (logistic and self.multiclass == "joint")

    def _l1_share(self) -> float:
        if self.penalty not in (None, "l2", "l1", "elasticnet"):
            raise ValueError(f"penalty takes l2, l1, elasticnet or None, not {self.penalty!r}")
        if not isinstance(self.alpha, Real) or self.alpha < 0:
            raise ValueError(f"alpha takes a number of 0 or more, not {self.alpha!r}")
        if not isinstance(self.l1_ratio, Real) or not 0 <= self.l1_ratio <= 1:
            raise ValueError(f"l1_ratio takes a number from 0 to 1, not {self.l1_ratio!r}")
        return self.l1_ratio if self.penalty == "elasticnet" else float(self.penalty == "l1")

    def _own_options(self, rows: int) -> Options:
        l1_share = self._l1_share()

        return given(
            rule=self.rule,
            margin=self.margin,
            rate=self.eta0,
            init=self.init,
            keep=self.keep,
            curves=switch("curves", self.curves),
            cross=pairs(self.cross),
            select=self.select,
            multiclass=self.multiclass,
            l1=self.alpha * l1_share if self.penalty else None,
            l2=self.alpha * (1 - l1_share) if self.penalty else None,
            calibrate=switch("calibrate", self.calibrate),
            **{"no-bias": None if is_on("fit_intercept", self.fit_intercept) else ""},
        )

    @staticmethod
    def _own_parameters(settings: Options) -> dict[str, Any]:
        l1, l2 = number(settings, "l1") or 0, number(settings, "l2") or 0
        return {
            "rule": settings.get("rule"),
            "margin": number(settings, "margin"),
            "eta0": number(settings, "rate"),
            "keep": settings.get("keep"),
            "curves": "curves" in settings,
            "cross": settings.get("cross"),
            "select": number(settings, "select"),
            "multiclass": settings.get("multiclass"),
            "penalty": "elasticnet" if l1 and l2 else "l1" if l1 else "l2" if l2 else None,
            "alpha": l1 + l2 or None,
            "l1_ratio": l1 / (l1 + l2) if l1 and l2 else None,
            "calibrate": "calibrate" in settings,
            "fit_intercept": "no-bias" not in settings,
        }
