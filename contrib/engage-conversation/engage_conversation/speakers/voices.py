"""A speaker for each embedding: agglomerative clustering, refined by Viterbi decoding."""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from engage_conversation.features import Array
from engage_conversation.speakers.clustering import merged, viterbi

SECTION = 1200  # embeddings that are clustered at a time, which keeps the work linear in the length
FIRST_CUT = 0.34  # a cosine distance at which a cluster holds one voice, and a voice has several
FINER_CUT = 0.28  # for a given number of speakers, so that there are at least that many clusters
SAME_VOICE, CHANCE, PLENTY = 0.12, 1.1, 20  # see `_beyond_one_voice`
FEWEST = 4, 10  # embeddings that make a speaker, in a short recording and in a long one
BLENDED = 3  # embeddings in a row whose windows can hold one change of speaker
SWITCH_COST, ROUNDS = 0.2, 3


class Embeddings(NamedTuple):
    frames: Array  # the middle of each one's window
    points: Array  # N x size, each of length 1


def _first_clusters(points: Array, cut: float) -> Array:
    labels = np.zeros(0, int)
    for section in np.array_split(points, len(points) // SECTION + 1):
        # Between points of length 1, the squared distance is twice the cosine distance.
        tree = linkage(section, "average", "sqeuclidean")
        labels = np.append(labels, labels.max(initial=-1) + fcluster(tree, 2 * cut, "distance"))
    return labels


def _sums(points: Array, labels: Array) -> Array:
    """For each cluster, its count and then the sum of its points."""
    sums = np.zeros((labels.max() + 1, 1 + points.shape[1]))
    np.add.at(sums, labels, np.column_stack([np.ones(len(points)), points]))
    return sums


def _beyond_one_voice(first: Array, second: Array) -> Array:
    """The squared distance of two clusters' means, less what chance gives so few points."""
    means = [each[..., 1:] / each[..., :1] for each in (first, second)]
    # Neighbouring windows overlap, and a voice has moods that no number of points averages out.
    chance = CHANCE * sum(1 / (np.minimum(each[..., 0], PLENTY) + 2) for each in (first, second))
    return np.asarray(np.square(means[0] - means[1]).sum(-1) - chance - SAME_VOICE)


def _resegmented(points: Array, labels: Array) -> Array:
    """Give each point to the nearest cluster that is large enough, at a cost for every change."""
    sums = _sums(points, labels)
    fewest = min(sums[:, 0].max(), np.clip(0.03 * len(points), *FEWEST))
    return _nearest(points, sums[sums[:, 0] >= fewest, 1:])


def _nearest(points: Array, voices: Array) -> Array:
    directions = voices / (np.linalg.norm(voices, axis=1, keepdims=True) + 1e-9)
    return viterbi(points @ directions.T, SWITCH_COST)


def _without_blends(points: Array, labels: Array) -> Array:
    """Windows across a change of speaker hold both voices, and together can pass for a third."""
    lasting = {label for label, run in groupby(labels.tolist()) if len(list(run)) > BLENDED}
    return _nearest(points, _sums(points, labels)[sorted(lasting), 1:]) if lasting else labels


def voices_of(points: Array, number: int | None) -> Array:
    """`number` of speakers is found if it is None."""
    if len(points) < 2:
        return np.zeros(len(points), int)
    labels = _first_clusters(points, FINER_CUT if number else FIRST_CUT)
    if number:  # or a stray point would take up the place of a speaker
        labels = _resegmented(points, labels)
    for _ in range(ROUNDS):
        labels = merged(_sums(points, labels), _beyond_one_voice, number or 1, number)[labels]
        labels = _resegmented(points, labels)
    return labels if number else _without_blends(points, labels)
