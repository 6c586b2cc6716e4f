"""The multilayer perceptron."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from percep._base import Classifier
from percep._options import Options, given, number

if TYPE_CHECKING:
    from typing_extensions import Self


class MultilayerPerceptron(Classifier):
    """A network with hidden layers, trained by back-propagation.

    It takes the same X as `Perceptron`. A parameter left at None has the command line's default.

    Parameters
    ----------
    hidden_layer_sizes, activation, solver, alpha, batch_size, learning_rate_init, max_iter, \
shuffle, random_state, tol, verbose, warm_start, momentum, early_stopping, validation_fraction, \
n_iter_no_change
        As in `sklearn.neural_network.MLPClassifier`. `activation` is "relu", "tanh" or "logistic",
        and `solver` is "adam" or "sgd".
    class_weight, n_jobs, scale, precision, trace
        As in `Perceptron`.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_, n_iter_, stop_, history_
        As in `Perceptron`.
    """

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
        trace: bool = False,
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
        self.trace = trace

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learns from the rows."""
        return self._fit(X, y, sample_weight, {})

    def _has_probabilities(self) -> bool:
        return True

    def _own_options(self) -> Options:
        return given(
            hidden=",".join(map(str, np.ravel(self.hidden_layer_sizes))),
            activation=self.activation,
            solver=self.solver,
            l2=self.alpha,
            rate=self.learning_rate_init,
            momentum=self.momentum if self.solver == "sgd" else None,
        )

    @staticmethod
    def _own_parameters(settings: Options) -> dict[str, Any]:
        return {
            "hidden_layer_sizes": tuple(int(float(n)) for n in settings["hidden"].split(",")),
            "activation": settings.get("activation"),
            "solver": settings.get("solver"),
            "alpha": number(settings, "l2"),
            "learning_rate_init": number(settings, "rate"),
            "momentum": number(settings, "momentum"),
        }
