"""From a tracker's samples to one gaze point for each frame of its video."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from engage_conversation.features import Array
from engage_conversation.gaze.pair import Tracker, Wearer
from engage_fw import ConfigError, read_table

SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
LOST = ((0, 0), (-1, -1))  # what some trackers write instead of a blank
LONGEST_GAP = 2  # frames


def _read(wearer: Wearer, tracker: Tracker) -> Array:
    """Rows of time, x and y."""
    columns, rows = (tracker.time_column, tracker.x_column, tracker.y_column), []
    for line in read_table(wearer.gaze, columns, ["confidence"]):
        confidence = line.number("confidence")
        if "confidence" in line.cells and (confidence or 0) < tracker.min_confidence:
            continue  # Pupil Core writes a position even during a blink
        time, x, y = map(line.number, columns)
        if x is not None and y is not None and (x, y) not in LOST:
            if time is None:
                raise ConfigError(f"{line.where}: {tracker.time_column} is empty")
            rows.append((time - wearer.gaze_start, x, y))
    return np.reshape(rows, (-1, 3))


def filled(points: Array) -> Array:
    """With gaps of up to LONGEST_GAP frames bridged by a straight line."""
    points, known = points.copy(), np.flatnonzero(~np.isnan(points[:, 0]))
    for before, after in pairwise(known):
        if 1 < after - before <= LONGEST_GAP + 1:
            points[before : after + 1] = np.linspace(
                points[before], points[after], after - before + 1
            )
    return points


def gaze_per_frame(wearer: Wearer, tracker: Tracker, frame_times: Sequence[float]) -> Array:
    """Frames x (x, y) as fractions of the picture from its top left, and NaN for no gaze."""
    samples, times = _read(wearer, tracker), np.array(frame_times)
    if tracker.time_unit == "frame":
        frames = samples[:, 0].round().astype(int)
    else:
        half = np.median(np.diff(times)) / 2 if len(times) > 1 else 0.02
        edges = np.concatenate([times[:1] - half, (times[1:] + times[:-1]) / 2, times[-1:] + half])
        frames = (
            np.searchsorted(edges, times[0] + samples[:, 0] * SECONDS[tracker.time_unit], "right")
            - 1
        )
    inside = (frames >= 0) & (frames < len(times))
    is_squeezed = len(samples) > 10 * len(set(frames)) and len(set(frames)) <= 2 < len(times)
    if inside.sum() <= len(samples) / 10 or is_squeezed:
        raise ConfigError(
            f"{wearer.gaze} has next to no gaze within {wearer.video.name}; "
            "check time_unit, gaze_start and min_confidence"
        )
    counts = np.bincount(frames[inside], minlength=len(times))
    sums = np.column_stack(
        [np.bincount(frames[inside], column, len(times)) for column in samples[inside, 1:].T]
    )
    points = (
        np.where(counts[:, None], sums / np.maximum(counts, 1)[:, None], np.nan)
        / tracker.resolution
    )
    return filled(points * (1, -1) + (0, 1) if tracker.origin == "bottom-left" else points)
