"""Boosted trees and a logistic regression, fitted by scikit-learn and kept as plain arrays.

The trees find the interactions, and the regression steadies them when there are few pages.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from annotator.fusion.memory import Floats
from annotator.model import Arrays

_DEPTH = 8
_TREES_SHARE = 0.6


def fit(values: NDArray[Any], correct: NDArray[np.bool_], seed: int) -> tuple[Any, Any]:
    """scikit-learn's two classifiers. It is slow to import, and annotating does not need it."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    trees = HistGradientBoostingClassifier(
        max_iter=250,
        learning_rate=0.04,
        max_leaf_nodes=16,
        max_depth=_DEPTH,
        min_samples_leaf=40,
        l2_regularization=10,
        max_features=0.3,
        max_bins=63,
        early_stopping=False,
        random_state=seed % 2**32,
    )
    linear = make_pipeline(StandardScaler(), LogisticRegression(C=0.03, max_iter=1000))
    values = values.astype(np.float64)
    # Threads would add in another order on a worker with more cores (rule 9).
    with threadpool_limits(1):
        return trees.fit(values, correct), linear.fit(values, correct)


def to_arrays(trees: Any, linear: Any) -> Arrays:
    # scikit-learn has no public view of these trees, so pyproject.toml allows only the release
    # series against whose predictions `log_odds` is tested.
    each = [predictor.nodes for [predictor] in trees._predictors]
    sizes = [len(nodes) for nodes in each]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = np.concatenate(each)
    children = np.stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)
    scaler, regression = linear[0], linear[1]
    weights = regression.coef_[0] / scaler.scale_
    return {
        "trees.roots": roots,
        # A leaf leads to itself, so that every walk can take the same number of steps.
        "trees.children": np.where(nodes["is_leaf"], np.arange(len(nodes)), children),
        "trees.features": nodes["feature_idx"].astype(np.int64),
        "trees.thresholds": nodes["num_threshold"].copy(),
        "trees.values": nodes["value"].copy(),
        "trees.bias": trees._baseline_prediction.ravel(),
        "linear.weights": weights,
        "linear.bias": regression.intercept_ - weights @ scaler.mean_,
    }


def log_odds(arrays: Arrays, values: NDArray[Any]) -> Floats:
    """For each row of features, the weighted mean of the two classifiers' log odds."""
    at = np.tile(arrays["trees.roots"], (len(values), 1))
    for _ in range(_DEPTH):
        found = np.take_along_axis(values, arrays["trees.features"][at], axis=1)
        at = arrays["trees.children"][(found > arrays["trees.thresholds"][at]).astype(int), at]
    trees = arrays["trees.values"][at].sum(axis=1) + arrays["trees.bias"]
    linear = (values * arrays["linear.weights"]).sum(axis=1) + arrays["linear.bias"]
    mean: Floats = _TREES_SHARE * trees + (1 - _TREES_SHARE) * linear
    return mean
