"""The three learners side by side, and their blend."""

import numpy as np
from scipy.optimize import nnls

from egolink.graph.dictionary import Ids
from egolink.predict.numeric.fit import Fit, Matrix, Standardised
from egolink.predict.numeric.forest import forest
from egolink.predict.numeric.lasso import lasso
from egolink.predict.numeric.ridge import ridge

LEARNERS = LASSO, RIDGE, FOREST, BLEND = "lasso", "ridge", "forest", "blend"


def predict_with_each(
    features: Matrix, values: Matrix, folds: Ids, new: Matrix, *, trees: int, seed: int
) -> dict[str, Matrix]:
    """Predictions for `new`. Penalties and the blend's weights come from `features` and `values` alone."""
    targets = Standardised.of(values)
    sparse = lasso(features, targets.values, folds)
    fits = {
        LASSO: Fit(sparse.predict(new), sparse.left_out),
        RIDGE: ridge(features, targets.values, new),
        FOREST: forest(features, targets.values, new, trees, seed),
    }
    known = ~np.isnan(values)
    weights, _ = nnls(np.column_stack([fit.left_out[known] for fit in fits.values()]), targets.values[known])
    # Weights that add up to less than 1 shrink towards the mean. More than 1 would amplify what penalties overfitted.
    weights /= max(1.0, weights.sum())
    predicted = {name: fit.predicted for name, fit in fits.items()}
    predicted[BLEND] = np.tensordot(weights, np.stack(list(predicted.values())), axes=1)
    return {name: targets.restored(own) for name, own in predicted.items()}
