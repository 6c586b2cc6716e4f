"""The multilayer perceptron."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from percep._base import Classifier
from percep._network import Network
from percep._options import Options, given, number

if TYPE_CHECKING:
    from typing_extensions import Self


def _penalty_rows(batch_size: Any) -> int:
    """MLPClassifier divides alpha by the rows of a batch, which by default are 200."""
    return max(int(batch_size), 1) if isinstance(batch_size, Integral) else 200


class MultilayerPerceptron(Classifier):
    """A network with hidden layers, trained by back-propagation.

    It takes the same X as `Perceptron`. A parameter left at None has the command line's default.

    Parameters
    ----------
    hidden_layer_sizes, activation, solver, alpha, batch_size, learning_rate_init, max_iter, \
shuffle, random_state, tol, verbose, warm_start, momentum, early_stopping, validation_fraction, \
n_iter_no_change
        As in `sklearn.neural_network.MLPClassifier`. `activation` is "relu", "tanh" or "logistic",
        and `solver` is "adam", "sgd", or "delta" for the textbook's back-propagation.
    class_weight, n_jobs, scale, precision, sensitivity, specificity, pos_label, missing_values, \
trace, steps
        As in `Perceptron`.

    Attributes
    ----------
    coefs_, intercepts_ : lists of arrays
        The weights of each layer of a model on numbers alone; the first is in the units of X.
    classes_, n_features_in_, feature_names_in_, n_iter_, stop_, history_, steps_
        As in `Perceptron`.
    loss_, best_loss_, loss_curve_, validation_scores_, best_validation_score_, t_, n_layers_, \
n_outputs_, out_activation_
        As in `MLPClassifier`, but a loss leaves out the penalty.
    """

    _reads_report = True

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float | None = None,
        batch_size: int | str | None = "auto",
        learning_rate_init: float | None = None,
        max_iter: int | None = None,
        shuffle: bool | None = True,
        random_state: int | np.random.RandomState | None = 0,
        tol: float | None = None,
        verbose: int = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        class_weight: dict[Any, float] | str | None = None,
        n_jobs: int | None = None,
        scale: str | None = "auto",
        precision: str | None = "single",
        sensitivity: float | None = None,
        specificity: float | None = None,
        pos_label: Any = None,
        missing_values: Any = None,
        trace: bool = False,
        steps: bool = False,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate_init = learning_rate_init
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.tol = tol
        self.verbose = verbose
        self.warm_start = warm_start
        self.momentum = momentum
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.scale = scale
        self.precision = precision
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
        sample_weight: ArrayLike | None = None,
        *,
        coefs_init: Sequence[ArrayLike] | None = None,
        intercepts_init: Sequence[ArrayLike] | None = None,
    ) -> Self:
        """Learns from the rows. The "delta" solver can start from `coefs_` and `intercepts_`."""
        if coefs_init is None and intercepts_init is None:
            return self._fit(X, y, sample_weight, {})
        if coefs_init is None or intercepts_init is None or self.solver != "delta":
            raise ValueError('coefs_init and intercepts_init go together, with solver="delta"')
        layers = [np.vstack(pair).T for pair in zip(coefs_init, intercepts_init, strict=True)]
        sizes = [len(layer) for layer in layers[:-1]]
        if sizes != np.ravel(self.hidden_layer_sizes).tolist():
            raise ValueError("coefs_init needs the shapes of coefs_: inputs by units")
        start = [value for layer in layers for value in layer.ravel().tolist()]
        return self._fit(X, y, sample_weight, {"init": ",".join(map(str, start))})

    def _keep_findings(self, findings: dict[str, Any], resumed: bool) -> None:
        super()._keep_findings(findings, resumed)
        about = self._fitted().about
        two_classes = len(self.classes_) == 2
        self.n_layers_ = about["settings"]["hidden"].count(",") + 3
        self.n_outputs_ = 1 if two_classes else len(self.classes_)
        self.out_activation_ = "logistic" if two_classes or self.solver == "delta" else "softmax"
        if not resumed:
            self.t_ = 0
            self.loss_curve_: list[float] = []
            self.validation_scores_: list[float] | None = [] if self.early_stopping else None
        losses = findings.get("loss_curve", [])
        self.t_ += len(losses) * findings.get("training_rows", 0)
        self.loss_curve_ = self.loss_curve_ + losses
        if "validation_scores" in findings:
            earlier = self.validation_scores_ or []
            self.validation_scores_ = earlier + findings["validation_scores"]
        self.loss_ = self.loss_curve_[-1] if self.loss_curve_ else None
        self.best_loss_ = None if self.early_stopping else min(self.loss_curve_, default=None)
        self.best_validation_score_ = max(self.validation_scores_ or [], default=None)

    @property
    def coefs_(self) -> list[NDArray[np.float64]]:
        return [weights for weights, _ in self._raw_layers()]

    @property
    def intercepts_(self) -> list[NDArray[np.float64]]:
        return [bias for _, bias in self._raw_layers()]

    def _raw_layers(self) -> list[tuple[NDArray[np.float64], NDArray[np.float64]]]:
        if not self._fitted().matrix_columns:
            raise AttributeError("only a model on numbers alone has a weight for each column")
        return Network(self._fitted(), self._sign()).raw_layers()

    def _has_probabilities(self) -> bool:
        return bool(self._model.about["probabilities"]) if self._model else True

    def _own_options(self, rows: int) -> Options:
        if self.alpha is not None and not isinstance(self.alpha, Real):
            raise ValueError(f"alpha takes a number of 0 or more, not {self.alpha!r}")
        batch = min(_penalty_rows(self.batch_size), rows)
        return given(
            hidden=",".join(map(str, np.ravel(self.hidden_layer_sizes))),
            activation=self.activation,
            **{"rule" if self.solver == "delta" else "solver": self.solver},
            l2=None if self.alpha is None else self.alpha / batch,
            rate=self.learning_rate_init,
            momentum=self.momentum if self.solver == "sgd" else None,
        )

    @staticmethod
    def _own_parameters(settings: Options) -> dict[str, Any]:
        return {
            "hidden_layer_sizes": tuple(int(float(n)) for n in settings["hidden"].split(",")),
            "activation": settings.get("activation"),
            "solver": "delta" if settings.get("rule") == "delta" else settings.get("solver"),
            "alpha": number(settings, "l2") * _penalty_rows(number(settings, "batch"))
            if "l2" in settings
            else None,
            "learning_rate_init": number(settings, "rate"),
            "momentum": number(settings, "momentum"),
        }
