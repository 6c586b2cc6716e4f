"""How often the 95% intervals hold the truth, on simulated patients. Run with -s for the table.

The rows are Gaussian, so the true rates of any hyperplane follow from a formula. For `cv`, the
truth is that of the model that `train` makes from all the rows.
"""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.stats import norm

from command import run, run_json, write_table

METRICS = ["accuracy", "balanced_accuracy", "macro_f1", "sensitivity", "specificity", "auc"]
TRIALS = 400


@dataclass
class Study:
    patients: int
    visits: int = 1  # on average
    prevalence: float = 0.4
    distance: float = 1.5  # between the means of the classes
    features: int = 5

    def draw(self, random, name):
        labels = random.random(self.patients) < self.prevalence
        labels[:4] = [0, 0, 1, 1]
        patient = np.repeat(range(self.patients), random.geometric(1 / self.visits, self.patients))
        x = 0.8 * random.normal(size=(self.patients, self.features))[patient]
        x += 0.6 * random.normal(size=x.shape)
        x[:, 0] += self.distance * labels[patient]
        rows = x.round(4).tolist()
        if self.visits > 1:
            rows = [[*row, f"p{i}"] for row, i in zip(rows, patient, strict=True)]
        return write_table(name, rows, labels[patient].astype(int))

    def columns(self, option):
        return [option, self.features + 1] if self.visits > 1 else []

    def train(self, path):
        run("train", path, "-o", "m.percep", *self.columns("--ignore"))
        model = run_json("show", "m.percep")
        weights = np.array(model["weights"][0])
        size = np.linalg.norm(weights)
        gap, bias = self.distance * weights[0] / size, model["bias"][0] / size
        sensitivity, specificity, p = norm.cdf(gap + bias), norm.cdf(-bias), self.prevalence
        found, cleared = p * sensitivity, (1 - p) * specificity
        wrong = 1 - found - cleared
        f1 = found / (2 * found + wrong) + cleared / (2 * cleared + wrong)
        balanced = (sensitivity + specificity) / 2
        return [1 - wrong, balanced, f1, sensitivity, specificity, norm.cdf(gap / 2**0.5)]


STUDIES = {
    "40 rows": Study(40),
    "200 rows": Study(200),
    "2,000 rows": Study(2000),
    "200 rows, 10% positive": Study(200, prevalence=0.1, distance=2),
    "600 rows, 4% positive": Study(600, prevalence=0.04, distance=1.2, features=3),
    "200 rows, nearly separable": Study(200, distance=4),
    "200 rows, no signal": Study(200, distance=0),
    "100 rows, 50 features": Study(100, features=50),
    "20 patients": Study(20, visits=6),
    "100 patients": Study(100, visits=6),
    "500 patients": Study(500, visits=4),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.parametrize(
    "command", ["eval", "cv", pytest.param("cv --repeats 5", marks=pytest.mark.exhaustive)]
)
def test_intervals_hold_the_truth(command, name):
    study, random = STUDIES[name], np.random.default_rng(0)
    truth = study.train(study.draw(random, "rows.csv"))
    held = np.zeros(len(METRICS))
    for _ in range(TRIALS):
        path = study.draw(random, "rows.csv")
        if command != "eval":
            truth = study.train(path)
        words = ["eval", "m.percep"] if command == "eval" else command.split()
        intervals = run_json(*words, path, *study.columns("--group"))["intervals"]
        low, high = np.transpose([intervals[metric] for metric in METRICS])
        held += (low <= truth) & (truth <= high)
    print(f"\n{command}, {name}:", dict(zip(METRICS, (held / TRIALS).tolist(), strict=True)))
    assert 0.9 <= held.mean() / TRIALS <= 0.995
    assert held.min() / TRIALS >= 0.88  # 90%, less the error of so few trials
