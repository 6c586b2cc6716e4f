"""The structured perceptron, which tags each token of a sequence."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from percep import _core, _labels, _options
from percep._base import FilePath
from percep._options import given, number

if TYPE_CHECKING:
    from typing_extensions import Self

Sentences = Iterable[Sequence[Any]]
_SEPARATORS = str.maketrans("\t\n\r\0", "    ")


def _features(token: Any, prefix: str = "") -> Iterator[str]:
    """As python-crfsuite reads them: a number is a weight, and a string is part of the name."""
    for name, value in token.items() if isinstance(token, Mapping) else ((x, 1) for x in token):
        if isinstance(value, str):
            yield f"{prefix}{name}:{value}".translate(_SEPARATORS)
        elif isinstance(value, Real | np.bool_):
            if not math.isfinite(value):
                raise ValueError(f"the feature {name!r} is {value}")
            key = f"{prefix}{name}".translate(_SEPARATORS)
            if value:
                yield key if value == 1 else f"{key}\r{float(value)!r}"
        elif isinstance(value, Mapping | list | tuple | set):
            yield from _features(value, f"{prefix}{name}:")
        else:
            raise ValueError(f"the feature {name!r} is {value!r}, not a string or a number")


def _line(token: Any) -> str:
    if isinstance(token, str):
        return token.translate(_SEPARATORS)
    if not isinstance(token, Mapping | list | tuple | set):
        raise ValueError(f"a token is a string or a dict of features, not {token!r}")
    return "\t" + "\t".join(_features(token))


def _need_lists(sentences: Sentences, name: str) -> list[Sequence[Any]]:
    lists = list(sentences)
    if any(isinstance(sentence, str) for sentence in lists):
        raise ValueError(f"{name} needs a list for each sentence, such as sentence.split()")
    return lists


def _read(sentences: Sentences) -> _core.Data:
    lists = _need_lists(sentences, "X")
    try:
        text = "".join(["\n".join([*sentence, "\0"]) for sentence in lists])
        counts = text.count("\n"), text.count("\0")
        plain = counts == (sum(map(len, lists)), len(lists)) and "\t" not in text
    except TypeError:
        plain = False
    if not plain:
        text = "".join(["\n".join([*map(_line, sentence), "\0"]) for sentence in lists])
    return _core.sequences(text.encode())


class SequenceTagger(BaseEstimator):  # type: ignore[misc]
    """The averaged structured perceptron, with Viterbi decoding.

    A sentence is a list of tokens. A token is a string, which gets the built-in features, or a
    dict of features as in sklearn-crfsuite.

    Parameters
    ----------
    max_iter : int
        Passes over the sentences. None chooses from 10 to 50, by their number.
    rule : "margin" or "classic"
        "classic" is Collins's rule as the textbooks give it, with no margin and no dropout.
    keep, random_state, n_jobs, verbose
        As in `Perceptron`.

    Attributes
    ----------
    classes_ : array
        The tags.
    n_iter_ : int
        The passes made in all.
    """

    _model: _core.Model | None = None

    def __init__(
        self,
        *,
        max_iter: int | None = None,
        rule: str | None = None,
        keep: str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.max_iter = max_iter
        self.rule = rule
        self.keep = keep
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _call(self, task: int, **options: Any) -> _core.Call:
        return _core.Call(
            task, given(**options) | _options.threads(self.n_jobs), bool(self.verbose)
        )

    def _labelled(self, X: Sentences, y: Sentences, known: bool) -> tuple[_core.Data, Any]:
        data, tags = _read(X), _need_lists(y, "y")
        flat = list(chain.from_iterable(tags))
        classes, codes = _labels.encode(np.fromiter(flat, object, len(flat)))
        if known:
            present, classes = classes, _labels.join(self.classes_.astype(object), classes)
            _labels.recode(codes, present, classes)
        starts = np.cumsum([0, *map(len, tags)], dtype=np.uintp)
        data.set_lists(starts, codes, [_labels.name_of(tag) for tag in classes])
        return data, classes

    def _learn(
        self, start: _core.Model | None, X: Sentences, y: Sentences, **duration: Any
    ) -> Self:
        seed = _options.seed(self.random_state)
        call = self._call(_core.TRAIN, rule=self.rule, keep=self.keep, seed=seed, **duration)
        data, classes = self._labelled(X, y, bool(start))
        model, report = _core.train(start, data, call, bool(self.verbose))
        self._model, self.classes_, self.n_iter_ = model, classes, model.about["epochs"]
        if report:
            print(report.text(), end="")
        return self

    def fit(self, X: Sentences, y: Sentences) -> Self:
        """Learns from sentences and the tags of their tokens."""
        return self._learn(None, X, y, epochs=self.max_iter)

    def partial_fit(self, X: Sentences, y: Sentences) -> Self:
        """Makes one more pass, over sentences that may bring new words and tags."""
        return self._learn(self._model, X, y, **{"more-epochs": 1})

    def _fitted(self) -> _core.Model:
        if self._model is None:
            raise NotFittedError("This SequenceTagger is not fitted yet; call fit first.")
        return self._model

    def predict(self, X: Sentences) -> list[list[Any]]:
        """The tags of each sentence."""
        starts, codes = self._fitted().lists(_read(X), self._call(_core.PREDICT))
        tags = self.classes_.take(codes).tolist()
        return [tags[start:end] for start, end in pairwise(starts.tolist())]

    def evaluate(self, X: Sentences, y: Sentences) -> dict[str, Any]:
        """What `percep eval --json` gives, such as "accuracy" and "entity_f1"."""
        model, data = self._fitted(), self._labelled(X, y, False)[0]
        return model.evaluate(data, self._call(_core.EVALUATE), None).findings()

    def score(self, X: Sentences, y: Sentences) -> float:
        """The share of tokens that are tagged rightly."""
        return float(self.evaluate(X, y)["accuracy"])

    def save(self, path: FilePath) -> None:
        """Writes a model file, which `percep.load`, the command and the C library open."""
        self._fitted().save(os.fsencode(path))

    @classmethod
    def _from_model(cls, model: _core.Model) -> Self:
        settings = model.about["settings"]
        self = cls(
            max_iter=number(settings, "epochs"),
            rule=settings.get("rule"),
            keep=settings.get("keep"),
            random_state=number(settings, "seed") or 0,
        )
        self._model, self.n_iter_ = model, model.about["epochs"]
        self.classes_ = _labels.from_names(model.about["classes"]).astype(object)
        return self
