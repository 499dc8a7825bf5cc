"""Ridge regression. One decomposition gives every target's leave-one-out error under every penalty."""

import numpy as np

from egolink.predict.numeric.fit import Fit, Matrix

_PENALTIES = np.logspace(-1, 6, 15).tolist()


def ridge(features: Matrix, targets: Matrix, new: Matrix) -> Fit:
    """`targets` are centred. Each gets the penalty with its least leave-one-out error."""
    means = features.mean(axis=0)
    basis, singular, directions = np.linalg.svd(features - means, full_matrices=False)
    projected, new_projected = basis.T @ targets, (new - means) @ directions.T
    least = np.full(targets.shape[1], np.inf)
    fit = Fit(np.zeros((len(new), targets.shape[1]), np.float32), np.zeros_like(targets))
    for penalty in _PENALTIES:
        kept = singular**2 / (singular**2 + penalty)
        leverage = basis**2 @ kept + 1 / len(features)
        residuals = (targets - (basis * kept) @ projected) / (1 - leverage)[:, None]
        errors = (residuals**2).sum(axis=0)
        better, least = errors < least, np.minimum(errors, least)
        fit.left_out[:, better] = (targets - residuals)[:, better]
        fit.predicted[:, better] = (new_projected * (singular / (singular**2 + penalty))) @ projected[:, better]
    return fit
