"""From face descriptors to a verdict on each track. Between the limits there is none."""

from collections.abc import Mapping, Sequence

import numpy as np

from engage_fw.crops import Array

SAME, DIFFERENT = 0.53, 0.57  # for the median distance of a track's views from the photo
FEW_VIEWS_MARGIN = 0.05  # added in full for a track of one view
SURELY_SAME, SURELY_DIFFERENT = 0.48, 0.75  # one such view shows that a track changed hands
SAME_CAMERA = 0.42  # between the mean views of two tracks of one person


def _distances(views: Sequence[Array], others: Sequence[Array]) -> Array:
    """Of each view, from the nearest of the others."""
    return np.asarray(np.linalg.norm(np.array(views)[:, None] - np.array(others), axis=2).min(1))


def _verdict(distances: Array) -> bool | None:
    runs = np.lib.stride_tricks.sliding_window_view(distances, min(3, len(distances))).mean(1)
    if np.median(distances) <= SAME:
        return (
            True
            if distances.max() < SURELY_DIFFERENT and runs.max() < DIFFERENT + FEW_VIEWS_MARGIN
            else None
        )
    is_far = np.median(distances) > DIFFERENT + FEW_VIEWS_MARGIN / len(distances)
    return False if is_far and distances.min() > SURELY_SAME and runs.min() > SAME else None


def verdicts(views: Mapping[int, Sequence[Array]], portraits: Sequence[Array]) -> dict[int, bool]:
    judged = {track: _verdict(_distances(each, portraits)) for track, each in views.items()}
    means = {track: np.mean(each, axis=0) for track, each in views.items()}
    # The person as this camera sees them is a better likeness than a photo from another day.
    matched = [means[track] for track, verdict in judged.items() if verdict]
    return {
        track: verdict
        for track, verdict in judged.items()
        if verdict
        or (
            verdict is False
            and (not matched or _distances([means[track]], matched)[0] > SAME_CAMERA)
        )
    }
