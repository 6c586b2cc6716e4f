"""Perceptrons as scikit-learn classifiers, over Percep's C library."""

from pathlib import Path

from percep import _core
from percep._base import FilePath
from percep._linear import Perceptron
from percep._multilayer import MultilayerPerceptron
from percep._separable import Separability, separable
from percep._study import cross_validate, evaluate

__all__ = [
    "MultilayerPerceptron",
    "Perceptron",
    "Separability",
    "cross_validate",
    "evaluate",
    "load",
    "separable",
]
__version__ = _core.VERSION


def load(path: FilePath) -> Perceptron | MultilayerPerceptron:
    """Opens a model file from Python, the command or C. Unlike a pickle, it can run no code."""
    model = _core.from_bytes(Path(path).read_bytes())
    kind = MultilayerPerceptron if "hidden" in model.about["settings"] else Perceptron
    return kind._from_model(model)
