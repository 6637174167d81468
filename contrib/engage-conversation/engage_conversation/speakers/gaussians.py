"""Full-covariance Gaussians as sums, so that joining two stretches of speech is an addition."""

from collections.abc import Callable

import numpy as np

from engage_conversation.features import Array

Distance = Callable[[Array, Array], Array]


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


def merged(sums: Array, distance: Distance, fewest: int = 1, most: int | None = None) -> Array:
    """A cluster for each Gaussian: the nearest two are joined while their distance is negative."""
    sums, size = sums.copy(), len(sums)
    clusters, alive = np.arange(size), np.ones(size, bool)
    distances = np.full((size, size), np.inf)
    for index in range(1, size):
        distances[index, :index] = distances[:index, index] = distance(sums[index], sums[:index])
    while alive.sum() > fewest and (distances.min() < 0 or alive.sum() > (most or size)):
        kept, gone = np.unravel_index(distances.argmin(), distances.shape)
        sums[kept] += sums[gone]
        clusters[clusters == gone], alive[gone] = kept, False
        distances[gone] = distances[:, gone] = np.inf
        others = np.flatnonzero(alive & (np.arange(size) != kept))
        distances[kept, others] = distances[others, kept] = distance(sums[kept], sums[others])
    return np.unique(clusters, return_inverse=True)[1]
