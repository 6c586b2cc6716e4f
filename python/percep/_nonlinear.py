"""The kernel perceptron, and the automatic choice among learners."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from percep._base import Classifier
from percep._options import Options, given, number

if TYPE_CHECKING:
    from typing_extensions import Self


class AllRowsAtOnce(Classifier):
    """A learner with no epochs for a user to steer."""

    scale: str | None = None
    precision: str | None = None
    batch_size = shuffle = tol = None
    early_stopping = trace = warm_start = False

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learns from the rows."""
        return self._fit(X, y, sample_weight, {})

    partial_fit = available_if(lambda self: False)(Classifier.partial_fit)


class KernelPerceptron(AllRowsAtOnce):
    """A logistic unit on similarities to landmarks. The model holds those training rows.

    Parameters
    ----------
    kernel : "laplace", "rbf" or "poly"
    gamma : float
        How fast the kernel falls with distance. None takes it from the spread of the rows.
    degree : int
        Of "poly".
    alpha : float
        The L2 penalty, as `--l2`. None chooses it.
    rule : "logistic", "margin", "pa" or "classic"
        "classic" is the exact dual perceptron of the textbooks.
    max_iter, scale, precision, class_weight, sensitivity, specificity, pos_label, missing_values, \
random_state, n_jobs, verbose
        As in `Perceptron`.
    """

    def __init__(
        self,
        kernel: str = "laplace",
        gamma: float | None = None,
        degree: int = 3,
        *,
        alpha: float | None = None,
        rule: str | None = None,
        max_iter: int | None = None,
        scale: str | None = None,
        precision: str | None = None,
        class_weight: dict[Any, float] | str | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        pos_label: Any = None,
        missing_values: Any = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.alpha = alpha
        self.rule = rule
        self.max_iter = max_iter
        self.scale = scale
        self.precision = precision
        self.class_weight = class_weight
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.pos_label = pos_label
        self.missing_values = missing_values
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _has_probabilities(self) -> bool:
        if self._model:
            return bool(self._model.about["probabilities"])
        return self.rule in (None, "logistic")

    def _own_options(self, rows: int) -> Options:
        degree = self.degree if self.kernel == "poly" else None
        return given(
            kernel=self.kernel, gamma=self.gamma, degree=degree, l2=self.alpha, rule=self.rule
        )

    @staticmethod
    def _own_parameters(settings: Options) -> dict[str, Any]:
        return {
            "kernel": settings["kernel"],
            "gamma": number(settings, "gamma"),
            "degree": number(settings, "degree"),
            "alpha": number(settings, "l2"),
            "rule": settings.get("rule"),
        }


class AutoPerceptron(AllRowsAtOnce):
    """Tries a line, curves, a kernel and a hidden layer on held-out rows, and blends what helps.

    Its parameters are as in `Perceptron`. The model holds no training row.

    Attributes
    ----------
    trials_ : list of dict
        Each learner's `name`, held-out `log_loss` and `weight` in the blend. None once loaded.
    """

    _reads_report = True

    def __init__(
        self,
        *,
        class_weight: dict[Any, float] | str | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        pos_label: Any = None,
        missing_values: Any = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.class_weight = class_weight
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.pos_label = pos_label
        self.missing_values = missing_values
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _has_probabilities(self) -> bool:
        return True

    def _keep_findings(self, findings: dict[str, Any], resumed: bool) -> None:
        self.trials_ = findings.get("trials")

    def _own_options(self, rows: int) -> Options:
        return {"auto": ""}

    @staticmethod
    def _own_parameters(settings: Options) -> dict[str, Any]:
        return {}
