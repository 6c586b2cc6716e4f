"""scikit-learn's own tests of an estimator."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from percep import Perceptron

# scikit-learn's Perceptron declares these two: a weight scales a step, where a copy adds one.
WEIGHTS_ARE_NOT_COPIES = {
    f"check_sample_weight_equivalence_on_{kind}_data": "a weight is not a repeated row"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [Perceptron()], expected_failed_checks=lambda estimator: WEIGHTS_ARE_NOT_COPIES
)
def test_perceptron(estimator, check):
    check(estimator)
