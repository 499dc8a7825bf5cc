"""One random forest for all targets.

Its trees are grown on the targets' main principal components, and each leaf then gives the mean of every target
(after Joly et al., 2014). The cost hardly grows with the number of targets. With one, it is the usual forest.
"""

import numpy as np
from scipy.sparse import csr_array
from sklearn.tree import ExtraTreeRegressor

from egolink.predict.numeric.fit import Fit, Matrix

_COMPONENTS, _LEAF_SIZE, _FEATURES_TRIED = 16, 3, 0.1
_FEWEST_TRIED = 32


def forest(features: Matrix, targets: Matrix, new: Matrix, trees: int, seed: int) -> Fit:
    random, (count, width) = np.random.default_rng(seed), features.shape
    basis, singular, _ = np.linalg.svd(targets, full_matrices=False)
    components = (basis * singular)[:, :_COMPONENTS]
    tried = min(width, max(_FEWEST_TRIED, round(_FEATURES_TRIED * width)))
    by_column, everyone = np.asfortranarray(features), np.vstack([features, new])
    sums, votes = np.zeros((len(everyone), targets.shape[1]), np.float32), np.zeros(len(everyone), np.float32)
    for _ in range(trees):
        drawn = np.bincount(random.integers(count, size=count), minlength=count).astype(np.float32)
        # A binary feature has only one split, so drawing its threshold gives the best one without a sort.
        tree = ExtraTreeRegressor(max_features=tried, min_samples_leaf=_LEAF_SIZE, random_state=random.integers(2**31))
        leaves = tree.fit(by_column, components, sample_weight=drawn).apply(everyone)
        own = leaves[:count]
        shares = csr_array(((drawn / np.bincount(own, drawn)[own]).astype(np.float32), (own, np.arange(count))))
        unseen = np.r_[drawn == 0, np.ones(len(new), bool)]
        sums[unseen] += (shares @ targets)[leaves[unseen]]
        votes += unseen
    means = sums / np.maximum(votes, 1)[:, None]
    return Fit(means[count:], means[:count])
