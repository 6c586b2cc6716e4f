"""Cross-validates seven learners on public data, and rewrites the table in docs/case-studies.md."""

import re
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata
import sklearn
from scipy.stats import binomtest
from sklearn import datasets, linear_model
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import percep

PAGE = Path(__file__).resolve().parent.parent / "docs" / "case-studies.md"
MLBENCH = Path("/usr/lib/R/site-library/mlbench/data")  # Debian's r-cran-mlbench


@dataclass
class Study:
    name: str
    inputs: Any
    labels: Any


@dataclass
class Result:
    right: int
    rows: int
    seconds: float

    @property
    def percent(self) -> float:
        return 100 * self.right / self.rows


def from_mlbench(name: str, table: str, label: str, *, numeric: bool = False) -> Study:
    """With `numeric`, the factors are grades or flags, and count as numbers."""
    frame = rdata.read_rda(MLBENCH / f"{table}.rda", default_encoding="ascii")[table]
    frame = frame.rename(columns=str).drop(columns="Id", errors="ignore")
    labels = frame.pop(label).to_numpy(dtype=str)
    return Study(name, frame.astype(object).astype(float) if numeric else frame, labels)


def from_sklearn(name: str, load: Callable[..., Any]) -> Study:
    return Study(name, *load(return_X_y=True, as_frame=True))


def studies() -> Iterator[Study]:
    yield from_sklearn("breast cancer, images", datasets.load_breast_cancer)
    yield from_mlbench("breast cancer, cytology", "BreastCancer", "Class", numeric=True)
    yield from_mlbench("diabetes", "PimaIndiansDiabetes2", "diabetes")
    yield from_mlbench("DNA splice junctions", "DNA", "Class", numeric=True)
    yield from_mlbench("soybean diseases", "Soybean", "Class")
    yield from_mlbench("sonar", "Sonar", "Class")
    yield from_mlbench("ionosphere", "Ionosphere", "Class", numeric=True)
    yield from_mlbench("votes", "HouseVotes84", "Class")
    yield from_mlbench("vehicle outlines", "Vehicle", "Class")
    yield from_sklearn("digits", datasets.load_digits)
    yield from_mlbench("satellite images", "Satellite", "classes")


def prepared(classifier: Any) -> Any:
    """Gives a peer the filling, scaling and one-hot coding that Percep does for itself."""
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=levels
    )
    return make_pipeline(columns, classifier)


LEARNERS: dict[str, Callable[[], Any]] = {
    "textbook rule": lambda: percep.Perceptron(rule="classic"),
    "default": percep.Perceptron,
    "`--hidden 128`": lambda: percep.MultilayerPerceptron((128,)),
    "`--auto`": percep.AutoPerceptron,
    "`Perceptron`": lambda: prepared(linear_model.Perceptron()),
    "`LogisticRegression`": lambda: prepared(linear_model.LogisticRegression(max_iter=1000)),
    "`MLPClassifier`": lambda: prepared(MLPClassifier((128,), random_state=0)),
}
RIVALS = [("default", "`LogisticRegression`"), ("`--hidden 128`", "`MLPClassifier`")]


def cross_validate(make: Callable[[], Any], study: Study) -> Result:
    labels = np.asarray(study.labels)
    right, seconds = 0, []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(labels, labels):
        inputs, learner = study.inputs.iloc[train], make()
        began = time.perf_counter()
        learner.fit(inputs, labels[train])
        seconds.append(time.perf_counter() - began)
        right += int((learner.predict(study.inputs.iloc[test]) == labels[test]).sum())
    return Result(right, len(labels), float(np.median(seconds)))


def cell(result: Result, best: int) -> str:
    low, high = binomtest(result.right, result.rows).proportion_ci(method="wilson")
    stress = "**" if result.right == best else ""
    milliseconds = float(f"{1000 * result.seconds:.2g}")
    return (
        f"{stress}{result.percent:.1f}{stress} ({100 * low:.1f}-{100 * high:.1f})"
        f"<br>{milliseconds:,g} ms"
    )


def line(*cells: str) -> str:
    return "| " + " | ".join(cells) + " |"


def verdict(percents: Any, ours: str, peer: str) -> str:
    gaps = (percents[ours] - percents[peer]).sort_values()
    losses = ", ".join(f"{name} ({gap:.1f})" for name, gap in gaps[gaps < 0].items())
    return (
        f"- {ours} against {peer}: ahead on {(gaps > 0).sum()}, level on {(gaps == 0).sum()}, "
        f"behind on {(gaps < 0).sum()}{': ' if losses else ''}{losses}."
    )


def machine() -> str:
    names = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{names[0]}, {len(names)} cores" if names else "not named"


def report() -> Iterator[str]:
    yield line("data (rows)", *LEARNERS)
    yield line(*["---"] * (len(LEARNERS) + 1))
    percents = pd.DataFrame(columns=list(LEARNERS), dtype=float)
    for study in studies():
        results = [cross_validate(make, study) for make in LEARNERS.values()]
        percents.loc[study.name] = [result.percent for result in results]
        best = max(result.right for result in results)
        yield line(f"{study.name} ({len(study.labels):,})", *(cell(r, best) for r in results))
    yield line("mean", *(f"{mean:.2f}" for mean in percents.mean()))
    yield ""
    yield from (verdict(percents, ours, peer) for ours, peer in RIVALS)
    yield ""
    yield f"Processor: {machine()}. scikit-learn {sklearn.__version__}."


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    lines = []
    for text in report():
        print(text, flush=True)
        lines.append(text)
    before, _, after = PAGE.read_text().split("<!-- results -->")
    PAGE.write_text("<!-- results -->".join([before, "\n\n" + "\n".join(lines) + "\n\n", after]))


if __name__ == "__main__":
    main()
