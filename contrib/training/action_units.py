"""Model-labelled action units: MediaPipe's blendshapes, weighed with FER+'s votes."""

import numpy as np
from scipy.special import expit, ndtri
from scipy.stats import rankdata

from engage_fw.crops import Array
from engage_plugins.emotion.jaanet.network import EMOTIONS, UNITS

# Columns of MediaPipe's 52 blendshapes; pairs are left and right.
BROW_DOWN, BROW_INNER_UP, BROW_OUTER_UP = [1, 2], [3], [4, 5]
EYE_SQUINT, EYE_WIDE, JAW_OPEN = [19, 20], [21, 22], [25]
FROWN, CHIN_UP, SMILE, STRETCH, UPPER_LIP_UP = [30, 31], [42], [44, 45], [46, 47], [48, 49]

# The units that EMFACS expects with each emotion, and how surely.
EXPECTED = {
    "neutral": {},
    "happiness": {6: 1, 12: 1, 25: 0.5},
    "surprise": {1: 1, 2: 1, 5: 1, 25: 0.5, 26: 1},
    "sadness": {1: 0.8, 4: 0.8, 15: 1, 17: 0.8},
    "anger": {4: 1, 9: 0.3, 17: 0.6},
    "disgust": {4: 0.7, 6: 0.4, 9: 1, 15: 0.3, 17: 0.8},
    "fear": {1: 1, 2: 0.5, 4: 0.7, 5: 0.7, 20: 1, 25: 0.5, 26: 0.3},
}
# For each unit: the share of FER+ faces taken to show it, and the trust in the votes.
RATE_AND_TRUST = {
    1: (0.22, 0.35),
    2: (0.15, 0.3),
    4: (0.22, 0.5),
    5: (0.13, 0.4),
    6: (0.22, 0.35),
    9: (0.04, 0.65),
    12: (0.3, 0.4),
    15: (0.08, 0.5),
    17: (0.13, 0.4),
    20: (0.04, 0.6),
    25: (0.5, 0.05),
    26: (0.15, 0.1),
}
SHARPNESS = 4


def _evidence(blendshapes: Array, landmarks: Array) -> Array:
    def shape(columns: list[int]) -> Array:
        return np.asarray(blendshapes[:, columns].mean(1))

    def distance(first: int, second: int) -> Array:
        return np.asarray(np.linalg.norm(landmarks[:, first] - landmarks[:, second], axis=1))

    unsmiling = 1 - shape(SMILE)
    by_unit = {
        1: shape(BROW_INNER_UP),
        2: shape(BROW_OUTER_UP),
        4: shape(BROW_DOWN),
        5: shape(EYE_WIDE),
        6: shape(EYE_SQUINT) * (0.2 + shape(SMILE)),
        9: shape(BROW_DOWN) * (0.02 + shape(UPPER_LIP_UP)) * unsmiling,
        12: shape(SMILE),
        15: (shape(FROWN) + 0.1 * shape(CHIN_UP)) * unsmiling,
        17: shape(CHIN_UP),
        20: shape(STRETCH) * unsmiling,
        25: distance(62, 66) / distance(36, 45),
        26: shape(JAW_OPEN),
    }
    return np.column_stack([by_unit[unit] for unit in UNITS])


def labels(blendshapes: Array, landmarks: Array, votes: Array) -> Array:
    """Faces x UNITS probabilities, NaN where MediaPipe found no face."""
    rates, trust = np.array([RATE_AND_TRUST[unit] for unit in UNITS]).T
    found = ~np.isnan(blendshapes[:, 0])
    # Blendshapes have no common scale, so each becomes a normal score by its rank.
    seen = ndtri(
        rankdata(_evidence(blendshapes[found], landmarks[found]), axis=0) / (found.sum() + 1)
    )
    expected = np.array(
        [[EXPECTED[emotion].get(unit, 0) for unit in UNITS] for emotion in EMOTIONS]
    )
    voted = (votes / votes.sum(1, keepdims=True))[found] @ expected
    score = (1 - trust) * seen + trust * 4 * voted
    cut = [np.quantile(column, 1 - rate) for column, rate in zip(score.T, rates, strict=True)]
    result = np.full((len(found), len(UNITS)), np.nan, np.float32)
    result[found] = expit(SHARPNESS * (score - cut))
    return result
