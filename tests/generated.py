"""Seeded data sets that are large enough for threads, chunks and streaming."""

import numpy as np
import pandas as pd


def table(rows, columns=12, classes=2, seed=0):
    """Numbers on several scales and one category, with labels from a plane and some noise."""
    plane = np.random.default_rng(99).normal(size=(columns, classes))
    rng = np.random.default_rng(seed)
    numbers, site = rng.normal(size=(rows, columns)), rng.integers(0, 4, rows)
    scores = numbers @ plane + rng.normal(size=(rows, classes)) + np.eye(4, classes)[site]
    frame = pd.DataFrame((numbers * 10.0 ** (np.arange(columns) % 3)).round(3)).add_prefix("x")
    frame["site"] = np.array(["north", "east", "south", "west"])[site]
    frame["label"] = np.char.add("c", scores.argmax(axis=1).astype(str))
    return frame


def save(frame, path):
    frame.to_csv(path, index=False)
    return path


def sparse_lines(rows, features=3000, scale=1, seed=0):
    plane, rng = np.random.default_rng(99).normal(size=features), np.random.default_rng(seed)
    for _ in range(rows):
        indices = np.unique((features ** rng.random(12)).astype(int))
        yield f"{int(plane[indices].sum() > 0)} " + " ".join(f"{j}:{scale}" for j in indices) + "\n"


def sentences(rows, seed=0):
    """Lines of a label, a tab and made-up words, one of which gives the label away."""
    rng = np.random.default_rng(seed)
    filler = [
        "".join(letters)
        for letters in np.random.default_rng(99).choice(list("abdeiklmnorstu"), (300, 5))
    ]
    clues = {
        "food": ["apple", "bread", "cheese"],
        "pets": ["kitten", "puppy", "hamster"],
        "tools": ["hammer", "wrench", "chisel"],
    }
    for label in rng.choice(list(clues), rows):
        words = [*rng.choice(filler, rng.integers(3, 9)), rng.choice(clues[label])]
        yield f"{label}\t{' '.join(rng.permutation(words))}\n"
