"""scikit-learn's own tests of an estimator, and its tools that take one."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import RFE
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks

from percep import AutoPerceptron, KernelPerceptron, MultilayerPerceptron, Perceptron

# scikit-learn's Perceptron declares these two: a weight scales a step, where a copy adds one.
WEIGHTS_ARE_NOT_COPIES = {
    f"check_sample_weight_equivalence_on_{kind}_data": "a weight is not a repeated row"
    for kind in ("dense", "sparse")
}
X, y = load_breast_cancer(return_X_y=True)


@parametrize_with_checks(
    [Perceptron(), Perceptron(curves=True), KernelPerceptron(), AutoPerceptron()],
    expected_failed_checks=lambda estimator: WEIGHTS_ARE_NOT_COPIES,
)
def test_perceptron(estimator, check):
    check(estimator)


@parametrize_with_checks([MultilayerPerceptron()])
def test_multilayer_perceptron(estimator, check):
    # Only in full batches is a weight the same as copies. scikit-learn tests its own class so too.
    # The automatic penalty counts rows, so that the scale of the weights leaves no mark.
    if check.func.__name__ in WEIGHTS_ARE_NOT_COPIES:
        estimator = MultilayerPerceptron(
            alpha=0, batch_size="all", max_iter=50, scale="none", precision="double"
        )
    check(estimator)


def test_grid_search_in_processes_matches_one_in_this_process():
    grid = {"margin": [0, 1], "keep": ["last", "average"]}
    searches = [GridSearchCV(Perceptron(), grid, cv=3, n_jobs=n).fit(X, y) for n in (1, 2)]
    scores = [search.cv_results_["mean_test_score"] for search in searches]
    assert np.array_equal(*scores)
    assert len(set(scores[0])) > 1
    assert searches[1].best_score_ > 0.95


def test_a_pipeline_learns_xor():
    rows, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    pipeline = make_pipeline(PolynomialFeatures(), Perceptron()).fit(rows, labels)
    assert pipeline.predict(rows).tolist() == labels


@pytest.mark.parametrize(
    "model", [CalibratedClassifierCV(Perceptron()), Perceptron(calibrate=True)], ids=type
)
def test_probabilities_have_a_low_log_loss(model):
    base_rate = log_loss(y, np.full(len(y), y.mean()))
    assert -cross_val_score(model, X, y, scoring="neg_log_loss", cv=3).mean() < base_rate / 4


def test_a_margin_has_probabilities_only_when_calibrated():
    assert hasattr(Perceptron(), "predict_proba")
    assert not hasattr(Perceptron(margin=1), "predict_proba")
    assert not hasattr(Perceptron(rule="margin").fit(X, y), "predict_proba")
    model = Perceptron(rule="margin", calibrate=True).fit(X, y)
    probabilities = model.predict_proba(X)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(probabilities.argmax(axis=1), model.predict(X))


def test_feature_selection_reads_the_weights():
    rows = np.random.default_rng(0).normal(size=(200, 5))
    chosen = RFE(Perceptron(), n_features_to_select=2).fit(rows, rows[:, 1] > rows[:, 3])
    assert chosen.support_.nonzero()[0].tolist() == [1, 3]


def test_a_clone_has_the_parameters_and_no_model():
    twin = clone(Perceptron(rule="pa", max_iter=3).fit(X, y))
    assert (twin.rule, twin.max_iter) == ("pa", 3)
    assert not hasattr(twin, "coef_")
