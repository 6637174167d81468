"""The paper's way to an emotion: from the active action units, by EMFACS's prototypes."""

from collections.abc import Collection

PROTOTYPES = {
    "happiness": {6, 12},
    "sadness": {1, 4, 15},
    "surprise": {1, 2, 5, 26},
    "fear": {1, 2, 4, 5, 20, 26},
    "disgust": {9, 15, 17},
    # Anger's 7 and 23 are not among the twelve DISFA units; a raised chin stands in for tight lips.
    "anger": {4, 5, 17},
}
LEAST_AGREEMENT = 0.5


def emotion_of(active: Collection[int]) -> str:
    """The prototype that agrees best with the active units. Parted lips (25) go with any."""
    units = set(active) - {25}
    agreement = {name: len(units & each) / len(units | each) for name, each in PROTOTYPES.items()}
    best = max(agreement, key=agreement.__getitem__)
    return best if agreement[best] >= LEAST_AGREEMENT else "neutral"
