"""A wearer's video with landmarks, gaze and label drawn in, for checking."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from engage_conversation.features import Array
from engage_conversation.gaze.elan import UNLABELLED
from engage_conversation.gaze.labels import LABELS
from engage_conversation.gaze.session import Sight, View
from engage_fw.toolkit import write_recording

LANDMARK_COLOUR, GAZE_COLOUR = (240, 228, 66), (213, 94, 0)
SIGNATURE = "Made by engage gaze render"


def drawn(sight: Sight, text: str) -> Array:
    pixels = sight.frame.pixels.copy()
    unit = max(1, round(len(pixels) / 400))
    for point in () if sight.landmarks is None else sight.landmarks.round().astype(int).tolist():
        cv2.circle(pixels, point, unit, LANDMARK_COLOUR, -1)
    if not np.isnan(sight.gaze).any():
        cv2.circle(
            pixels,
            sight.gaze.clip(-9999, 9999).round().astype(int).tolist(),
            7 * unit,
            GAZE_COLOUR,
            2 * unit,
        )
    pixels[: 24 * unit] //= 4
    cv2.putText(
        pixels,
        text,
        (6 * unit, 17 * unit),
        cv2.FONT_HERSHEY_SIMPLEX,
        0.55 * unit,
        (255, 255, 255),
        unit,
        cv2.LINE_AA,
    )
    return pixels


def check_video(view: View, sights: Iterable[Sight], labels: Array) -> bytes:
    """On the session's clock. `labels` are those of the ELAN file, for each millisecond."""

    def pictures() -> Iterator[Array]:
        written, size = 0, None
        for sight in sights:
            time_s = sight.frame.time_s - view.start_s
            index = labels[min(round(1000 * (time_s + view.step_s / 2)), len(labels) - 1)]
            size = size or (sight.frame.width // 2 * 2, sight.frame.height // 2 * 2)
            picture = cv2.resize(
                drawn(sight, f"{time_s:.2f} s  {'' if index == UNLABELLED else LABELS[index]}"),
                size,
            )
            while written <= round(time_s / view.step_s):
                written += 1
                yield picture

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "check.mp4")
        return write_recording(path, pictures(), 1 / view.step_s, comment=SIGNATURE).read_bytes()
