"""A speaker for each block of speech: GLR change points, BIC clustering and Viterbi decoding."""

import warnings
from itertools import pairwise

import numpy as np
from scipy.signal import find_peaks
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from engage_conversation.features import Array
from engage_conversation.speakers.clustering import merged, viterbi
from engage_conversation.speakers.gaussians import (
    count,
    delta_bic,
    likelihood_ratio,
    moments,
    parameters,
)

BLOCK = 10  # frames that are decided together
CHANGE_WINDOW, SHORTEST_PIECE = 15, 10  # blocks
SECTION = 3000  # blocks that are clustered at a time, which keeps the work linear in the length
LINEAR_PENALTY, CLUSTER_PENALTY = 1.0, 2.0
SAME_VOICE, CHANCE = 3.0, 7.0  # see `_beyond_one_voice`
COMPONENTS, MOST_TRAINING_FRAMES, FEWEST_FRAMES = 8, 6000, 150
SWITCH_COST = 150.0


def _pieces(blocks: Array) -> list[slice]:
    """Cut at the peaks of the GLR, then join the neighbours that BIC takes for one voice."""
    totals = np.cumsum(
        np.concatenate([np.zeros_like(moments(blocks[:1])), moments(blocks)]), axis=0
    )
    middles = np.arange(CHANGE_WINDOW, len(blocks) - CHANGE_WINDOW + 1)
    change = likelihood_ratio(
        totals[middles] - totals[middles - CHANGE_WINDOW],
        totals[middles + CHANGE_WINDOW] - totals[middles],
    )
    cuts, edges = [*middles[find_peaks(change, distance=SHORTEST_PIECE)[0]], len(blocks)], [0]
    for cut, following in pairwise(cuts):
        if (
            delta_bic(LINEAR_PENALTY)(
                totals[cut] - totals[edges[-1]], totals[following] - totals[cut]
            )
            > 0
        ):
            edges.append(cut)
    return [slice(start, end) for start, end in pairwise([*edges, len(blocks)])]


def _sums(blocks: Array, labels: Array) -> Array:
    return np.stack(
        [
            moments(blocks[labels == label].reshape(-1, blocks.shape[-1]))
            for label in range(labels.max() + 1)
        ]
    )


def _beyond_one_voice(first: Array, second: Array) -> Array:
    """The GLR per frame, less what chance gives. Unlike BIC it does not grow with length."""
    frames = count(first) * count(second) / (count(first) + count(second))
    return np.asarray(
        (likelihood_ratio(first, second) - CHANCE * parameters(first)) / frames - SAME_VOICE
    )


def _resegmented(blocks: Array, labels: Array) -> Array:
    """Give each block to the cluster whose Gaussian mixture fits it, at a cost for every change."""
    columns = []
    for label in np.flatnonzero(np.bincount(labels) * BLOCK >= FEWEST_FRAMES):
        own = np.flatnonzero(labels == label)
        frames = blocks[own[:: len(own) * BLOCK // MOST_TRAINING_FRAMES + 1]].reshape(
            -1, blocks.shape[-1]
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            voice = GaussianMixture(
                COMPONENTS,
                covariance_type="diag",
                reg_covar=0.02,
                max_iter=15,
                init_params="k-means++",
                random_state=0,
            ).fit(frames)
        sections = np.array_split(blocks, len(blocks) // SECTION + 1)
        columns.append(
            np.concatenate(
                [
                    voice.score_samples(each.reshape(-1, blocks.shape[-1]))
                    .reshape(-1, BLOCK)
                    .sum(1)
                    for each in sections
                ]
            )
        )
    return viterbi(np.column_stack(columns), SWITCH_COST) if columns else np.zeros_like(labels)


def _section_labels(blocks: Array, fewest: int) -> Array:
    pieces = _pieces(blocks)
    labels = np.repeat(np.arange(len(pieces)), [piece.stop - piece.start for piece in pieces])
    return _resegmented(
        blocks, merged(_sums(blocks, labels), delta_bic(CLUSTER_PENALTY), fewest)[labels]
    )


def speakers_of(blocks: Array, number: int | None) -> Array:
    """`blocks` is N x BLOCK x features. `number` of speakers is found if it is None."""
    labels = np.zeros(0, int)
    for section in np.array_split(blocks, len(blocks) // SECTION + 1):
        labels = np.concatenate(
            [labels, labels.max(initial=-1) + 1 + _section_labels(section, number or 1)]
        )
        labels = merged(_sums(blocks[: len(labels)], labels), _beyond_one_voice, number or 1)[
            labels
        ]
    for _ in range(2):
        labels = merged(_sums(blocks, labels), _beyond_one_voice, number or 1, number)[labels]
        labels = _resegmented(blocks, labels)
    return labels
