"""The two steps that both methods share: joining clusters, and following them through time."""

from collections.abc import Callable

import numpy as np

from engage_conversation.features import Array

Distance = Callable[[Array, Array], Array]


def merged(sums: Array, distance: Distance, fewest: int = 1, most: int | None = None) -> Array:
    """A cluster for each sum: the nearest two are joined while their distance is negative."""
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


def viterbi(scores: Array, switch_cost: float) -> Array:
    """The best cluster for each step, numbered without gaps. `scores` is steps x clusters."""
    best, came_from = np.zeros(scores.shape[1]), np.empty(scores.shape, np.int16)
    states = np.arange(scores.shape[1])
    for step, row in enumerate(scores):
        leader = best.argmax()
        came_from[step] = np.where(best >= best[leader] - switch_cost, states, leader)
        best = np.maximum(best, best[leader] - switch_cost) + row
    path = np.empty(len(scores), int)
    state = int(best.argmax())
    for step in reversed(range(len(scores))):
        path[step], state = state, came_from[step, state]
    return np.unique(path, return_inverse=True)[1]
