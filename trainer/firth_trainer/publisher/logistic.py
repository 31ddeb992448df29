"""Logistic regression. Importing scikit-learn would take longer than a whole fit."""

import numpy as np

from firth.arrays import Array


def fit_logistic_regression(
    features: Array, labels: Array, penalty: float, step_count: int, offsets: Array | float = 0
) -> Array:
    """Return the weights for which `features @ weights + offsets` is the logit of `labels`.

    Take `step_count` Newton steps, with the L2 `penalty`. The first feature must be the constant 1.
    """
    weights = np.zeros(features.shape[1])
    weights[0] = -np.mean(offsets)
    ridge = penalty * np.eye(len(weights))
    for _ in range(step_count):
        probabilities = (1 + np.tanh((features @ weights + offsets) / 2)) / 2
        gradient = (labels - probabilities) @ features - ridge @ weights
        hessian = (features.T * (probabilities * (1 - probabilities))) @ features + ridge
        weights += np.linalg.solve(hessian, gradient)
    return weights
