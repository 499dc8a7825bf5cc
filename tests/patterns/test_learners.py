import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Lasso, RidgeCV
from sklearn.metrics import r2_score

from egolink.evaluate.folds import assign_folds
from egolink.evaluate.regression import assess, out_of_fold
from egolink.predict.numeric.forest import forest
from egolink.predict.numeric.lasso import Path
from egolink.predict.numeric.ridge import ridge
from egolink.predict.numeric.settings import NumericTarget

SETTINGS = NumericTarget(task="regress", folds=3, trees=10)
GROUPS = np.arange(120, dtype=np.int32) // 2


@pytest.fixture
def data():
    """Correlated binary features, of which the first four drive six targets."""
    random = np.random.default_rng(0)
    features = (random.normal(size=(120, 40)) + random.normal(size=(120, 1)) > 0.5).astype(np.float32)
    targets = features[:, :4] @ random.normal(0, 2, size=(4, 6)) + random.normal(size=(120, 6))
    return features, (targets - targets.mean(axis=0)).astype(np.float32)


def test_the_lasso_agrees_with_scikit_learn(data):
    path, penalties = Path(*data), np.geomspace(0.3, 0.01, 6)
    path.descend(np.arange(6), penalties.astype(np.float32))
    for weights, penalty, target in zip(path.weights, penalties, data[1].T, strict=True):
        assert weights == pytest.approx(Lasso(penalty, tol=1e-6).fit(data[0], target).coef_, abs=0.02)


def test_ridge_agrees_with_scikit_learn(data):
    features, targets = data
    expected = RidgeCV(np.logspace(-1, 6, 15), alpha_per_target=True).fit(features.astype(float), targets)
    assert ridge(features, targets, features[:9]).predicted == pytest.approx(expected.predict(features[:9]), abs=1e-3)


def test_the_forest_learns_an_interaction_and_keeps_its_own_rows_out(data):
    features, _ = data
    either = (features[:, :1] != features[:, 1:2]).astype(np.float32)
    fit = forest(features[:100, :4], either[:100], features[100:, :4], 30, 0)
    assert r2_score(either[100:], fit.predicted) > 0.7
    noise = np.random.default_rng(1).normal(size=(120, 1)).astype(np.float32)
    assert r2_score(noise, forest(features, noise, features[:1], 30, 0).left_out) < 0.05


def test_no_prediction_reads_a_value_of_its_own_fold(data):
    features, values = {"patterns": data[0]}, data[1].astype(float)
    values[::7, 0] = np.nan
    held = assign_folds(GROUPS, SETTINGS.folds, 0) == 0
    before = out_of_fold(features, values, GROUPS, SETTINGS, 0)
    after = out_of_fold(features, np.where(held[:, None], 50 - values, values), GROUPS, SETTINGS, 0)
    for key, predicted in before.items():
        assert (predicted[held] == after[key][held]).all()
        assert (predicted[~held] != after[key][~held]).any()


def test_signal_is_told_from_noise_despite_gaps(data):
    random = np.random.default_rng(2)
    values = np.where(random.random(data[1].shape) < 0.15, np.nan, 100 + 10 * data[1].astype(float))
    noise = random.permutation(data[0])
    assessment = assess({"patterns": data[0], "fingerprints": noise}, values, GROUPS, SETTINGS, 0)
    metrics = assessment.metrics
    assert metrics["r2_patterns"] > metrics["r2_average"] > 0.2 > 0.02 > metrics["r2_fingerprints"] > -0.1
    assert metrics["r2_patterns_low"] < metrics["r2_patterns"] < metrics["r2_patterns_high"]
    assert (metrics["verdict"], metrics["patterns_help"]) == ("better_than_chance", True)
    assert metrics["sign_test_p_patterns_vs_fingerprints"] == pytest.approx(2 / 2**6)
    paired = stats.ttest_rel(assessment.r2["patterns", "blend"], assessment.r2["fingerprints", "blend"])
    assert metrics["t_test_p_patterns_vs_fingerprints"] == pytest.approx(paired.pvalue)

    alone = assess({"patterns": noise}, values[:, :1], GROUPS, SETTINGS, 0).metrics
    assert (alone["verdict"], alone["r2_fingerprints"]) == ("no_evidence", None)
