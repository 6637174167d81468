"""Full-covariance Gaussians as sums, so that joining two stretches of speech is an addition."""

import numpy as np

from engage_conversation.features import Array
from engage_conversation.speakers.clustering import Distance


def moments(features: Array) -> Array:
    """The sum of [1, x] times itself: the count, the sums and the sums of products."""
    extended = np.concatenate([np.ones((*features.shape[:-1], 1)), features], -1)
    return np.asarray(extended.swapaxes(-1, -2) @ extended)


def count(sums: Array) -> Array:
    return sums[..., 0, 0]


def _spread(sums: Array) -> Array:
    """The count times the log-determinant of the covariance."""
    scaled = sums / count(sums)[..., None, None] + 1e-3 * np.diag([0] + [1] * (sums.shape[-1] - 1))
    return np.asarray(count(sums) * np.linalg.slogdet(scaled)[1])


def likelihood_ratio(first: Array, second: Array) -> Array:
    """GLR: how much better two Gaussians explain the two than one does."""
    return np.asarray((_spread(first + second) - _spread(first) - _spread(second)) / 2)


def parameters(sums: Array) -> float:
    size = sums.shape[-1] - 1
    return float(size + size * (size + 1) / 2)


def delta_bic(penalty: float) -> Distance:
    """Negative where the two are better taken as one."""
    return lambda a, b: (
        likelihood_ratio(a, b) - penalty * parameters(a) / 2 * np.log(count(a) + count(b))
    )
