import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from egolink.predict.calibration import Calibration
from egolink.predict.regression import RIDGES, Design, Prior

FOLDS = np.arange(600, dtype=np.int32) % 3


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def matrix(random):
    return (random.random((600, 40)) < 0.3).astype(np.float32)


def test_a_background_alone_is_the_ridge_regression_of_highest_marginal_likelihood(matrix, random):
    target = matrix @ random.normal(0, 0.1, 40) + random.normal(0, 0.5, 600)
    weights, _ = Design(sparse.csr_array(matrix), FOLDS).fit(Prior(np.zeros(40), [np.arange(40)]), [0], target[:, None])

    x, y = matrix[FOLDS > 0].astype(float), target[FOLDS > 0]
    x, y = x - x.mean(axis=0), y - y.mean()

    def misfit(ridge):
        covariance = np.eye(400) + x @ x.T / ridge
        return np.linalg.slogdet(covariance)[1] + 399 * np.log(y @ np.linalg.solve(covariance, y))

    expected = np.linalg.solve(x.T @ x + min(RIDGES, key=misfit) * np.eye(40), x.T @ y)
    assert weights[:, 0] == pytest.approx(expected, abs=1e-6)


def test_a_few_large_effects_are_found_and_the_rest_are_shrunk_away(matrix, random):
    truth = np.zeros(40)
    truth[[3, 17]] = 0.5, -0.4
    target = matrix @ truth + random.normal(0, 0.4, 600)
    prior = Prior(np.full(40, 1 / 40), [np.arange(40)])
    weights, _ = Design(sparse.csr_array(matrix), FOLDS).fit(prior, [], target[:, None])
    assert weights[:, 0] == pytest.approx(truth, abs=0.08)
    assert np.abs(weights[truth == 0]).mean() < 0.01


def test_a_fit_ignores_held_out_targets_and_the_targets_beside_it(matrix, random):
    design, prior = Design(sparse.csr_array(matrix), FOLDS), Prior(np.full(40, 1 / 40), [np.arange(20)])
    targets = matrix[:, :2] + random.normal(size=(600, 2))
    together, _ = design.fit(prior, [1], targets)
    targets[FOLDS == 1] = 99
    alone, _ = design.fit(prior, [1], targets[:, 1:])
    assert together[:, 1] == pytest.approx(alone[:, 0])


def test_calibration_recovers_probabilities_and_never_reverses_a_ranking(random):
    margin = random.normal(size=5000)
    truth = expit(2 * margin - 1)
    labels, scores = (random.random(5000) < truth).astype(np.int32), np.column_stack([-margin, margin]) / 5
    assert Calibration.fit(scores, labels).probabilities(scores)[:, 1] == pytest.approx(truth, abs=0.04)
    assert Calibration.fit(-scores, labels).probabilities(-scores)[:, 1] == pytest.approx(labels.mean(), abs=0.01)
