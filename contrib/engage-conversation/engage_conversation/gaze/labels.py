"""Where a gaze point lies with respect to the partner's face."""

import math

import cv2
import numpy as np

from engage_conversation.features import Array

NO_FACE, NO_GAZE = "no face", "no gaze"
PARTS = {"eyes": np.r_[17:27, 36:48], "nose": np.r_[28:36], "mouth": np.r_[48:68]}
DIRECTIONS = ("right", "down-right", "down", "down-left", "left", "up-left", "up", "up-right")
LABELS = (
    "face",
    *(f"face {part}" for part in PARTS),
    "averted",
    *(f"averted {direction}" for direction in DIRECTIONS),
    NO_FACE,
    NO_GAZE,
)


def _outside_by(points: Array, gaze: Array) -> float:
    hull = cv2.convexHull(points.astype(np.float32))
    return -cv2.pointPolygonTest(hull, (float(gaze[0]), float(gaze[1])), True)


def label(landmarks: Array | None, gaze: Array, accuracy_px: Array) -> str:
    """A miss within the tracker's accuracy is a hit. Directions are the wearer's."""
    if np.isnan(gaze).any():
        return NO_GAZE
    if landmarks is None:
        return NO_FACE
    outline, point = landmarks / accuracy_px, gaze / accuracy_px
    if _outside_by(outline, point) > 1:
        across, down = gaze - (landmarks.min(0) + landmarks.max(0)) / 2
        return f"averted {DIRECTIONS[round(math.atan2(down, across) / (math.pi / 4)) % 8]}"
    distance, part = min(
        (_outside_by(outline[points], point), part) for part, points in PARTS.items()
    )
    return f"face {part}" if distance <= 1 else "face"
