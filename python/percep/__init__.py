"""Perceptrons as scikit-learn classifiers, over Percep's C library."""

from pathlib import Path

from percep import _core
from percep._base import Classifier, FilePath
from percep._linear import Perceptron
from percep._multilayer import MultilayerPerceptron
from percep._nonlinear import AutoPerceptron, KernelPerceptron
from percep._separable import Separability, separable
from percep._signal import SignalPerceptron
from percep._study import cross_validate, evaluate
from percep._tagger import SequenceTagger

__all__ = [
    "AutoPerceptron",
    "KernelPerceptron",
    "MultilayerPerceptron",
    "Perceptron",
    "Separability",
    "SequenceTagger",
    "SignalPerceptron",
    "cross_validate",
    "evaluate",
    "load",
    "separable",
]
__version__ = _core.VERSION


def load(path: FilePath) -> Classifier | SequenceTagger:
    """Opens a model file from Python, the command or C. Unlike a pickle, it can run no code."""
    model = _core.from_bytes(Path(path).read_bytes())
    if model.about.get("target") == "sequence":
        return SequenceTagger._from_model(model)
    kinds: dict[str, type[Classifier]] = {
        "signal": SignalPerceptron,
        "auto": AutoPerceptron,
        "kernel": KernelPerceptron,
        "hidden": MultilayerPerceptron,
    }
    setting = next((name for name in kinds if name in model.about["settings"]), "")
    return kinds.get(setting, Perceptron)._from_model(model)
