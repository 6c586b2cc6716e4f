"""The learning rules as plainly as they can be written, to test the library against."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Settings:
    rule: str = "margin"
    margin: float = 1
    rate: float = 1
    batch: int = 1
    keep: str = "last"
    multiclass: str = "joint"
    bias: bool = True
    l1: float = 0
    l2: float = 0
    epochs: int = 5


def step(settings, lead, mistaken, squared_norm):
    if settings.rule == "classic":
        return settings.rate * mistaken
    if settings.rule == "margin":
        return settings.rate * (lead <= settings.margin)
    if lead >= settings.margin or squared_norm == 0:
        return 0
    return min(settings.rate, (settings.margin - lead) / squared_norm)


def steps(settings, scores, label, x):
    """How far the row moves each output."""
    moves = np.zeros(len(scores))
    if len(scores) > 1 and settings.multiclass == "joint":
        rival = max((k for k in range(len(scores)) if k != label), key=lambda k: scores[k])
        size = step(settings, scores[label] - scores[rival], np.argmax(scores) != label, 2 * x @ x)
        moves[label], moves[rival] = size, -size
        return moves
    for k, score in enumerate(scores):
        target = 1 if label == (1 if len(scores) == 1 else k) else -1
        moves[k] = target * step(settings, target * score, (score >= 0) != (target > 0), x @ x)
    return moves


def count_errors(weights, rows, labels):
    scores = rows @ weights.T
    predicted = scores[:, 0] >= 0 if len(weights) == 1 else scores.argmax(axis=1)
    return int((predicted != labels).sum())


def train(settings, rows, labels, row_weights):
    """Returns the weights with the bias last, the updates of each epoch, and the stop reason."""
    rows = np.column_stack([rows, np.full(len(rows), float(settings.bias))])
    classes = max(labels) + 1
    weights = np.zeros((1 if classes == 2 else classes, rows.shape[1]))
    total, pending, paid = (np.zeros_like(weights) for _ in range(3))
    pocket, fewest, owed, history = weights.copy(), count_errors(weights, rows, labels), 0, []
    for epoch in range(1, settings.epochs + 1):
        history.append(0)
        for i, (x, label) in enumerate(zip(rows, labels, strict=True)):
            moves = steps(settings, weights @ x, label, x) * row_weights[i]
            history[-1] += bool(moves.any())
            pending += np.outer(moves, x)
            if (i + 1) % settings.batch == 0 or i + 1 == len(rows):
                weights[:, :-1] *= (1 - settings.rate * settings.l2) ** (i % settings.batch + 1)
                weights += pending
                pending[:] = 0
                owed += settings.rate * settings.l1
                for k, j in np.argwhere((weights[:, :-1] != 0) & (x[:-1] != 0) & (settings.l1 > 0)):
                    sign, before = np.sign(weights[k, j]), weights[k, j]
                    weights[k, j] = sign * max(0, abs(before) - (owed + sign * paid[k, j]))
                    paid[k, j] += weights[k, j] - before
            total += weights
            if count_errors(weights, rows, labels) < fewest:
                pocket, fewest = weights.copy(), count_errors(weights, rows, labels)
        kept = {"last": weights, "average": total / (epoch * len(rows)), "best": pocket}[
            settings.keep
        ]
        if history[-1] == settings.l1 == settings.l2 == 0 == count_errors(kept, rows, labels):
            return kept, history, "converged"
    return kept, history, "max_epochs"
