"""How jaws move during a few seconds. Only these speeds are kept, and they identify nobody."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from attrs import define, field, frozen

from engage_fw import Face
from engage_fw.crops import Array, warp

STEP_S, STEPS, FIRST_STEPS = 0.08, 32, 6
OFFSETS_S = STEP_S * np.arange(STEPS + 1)
MOST_FOLLOWED = 3  # after the first steps, which look at everyone
# In a crop that has the mouth at MOUTH and the eyes EYES_TO_MOUTH above it.
SIDE, MOUTH, EYES_TO_MOUTH = 48, (24, 28), 20
WATCHED = np.s_[4:46, 10:38]
JAW, NOSE = np.s_[26:36, 6:22], np.s_[6:18, 6:22]  # within the watched part
BETWEEN = np.array([[1, 1, 0, 0, 0], [0, 0, 0, 1, 1]]) / 2  # the eyes, and the mouth's corners
TALKING_SPEED = 0.002  # per step, as a share of the distance from the eyes to the mouth


def _pace(speeds: Sequence[float] | Array) -> float:
    """A high quantile, so that a slow camera's repeated frames do not hide speech."""
    return float(np.quantile(np.abs(speeds), 0.65)) if len(speeds) else 0


@frozen(eq=False)
class Trace:
    """`speeds[n]` is how far the jaw dropped between `times_s[n]` and `times_s[n + 1]`."""

    track: int
    times_s: Array
    speeds: Array

    @property
    def is_talking(self) -> bool:
        return len(self.speeds) > 2 * FIRST_STEPS and _pace(self.speeds) > TALKING_SPEED


def _lower_face(face: Face) -> Array:
    if face.points:
        eyes, mouth = BETWEEN @ face.points
    else:
        eyes, mouth = ([face.box.centre[0], face.box.y + down * face.box.h] for down in (0.4, 0.75))
    scale = EYES_TO_MOUTH / max(math.dist(mouth, eyes), 0.25 * face.box.h, 1)
    transform = np.column_stack([scale * np.eye(2), MOUTH - scale * np.asarray(mouth)])
    return cv2.cvtColor(warp(face.frame.pixels, transform, SIDE)[WATCHED], cv2.COLOR_RGB2GRAY)


@define(eq=False)
class _Watch:
    track: int
    burst: Iterator[Face | None]
    times_s: list[float] = field(factory=list)
    speeds: list[float] = field(factory=list)
    last: Array | None = None

    def step(self) -> None:
        face = next(self.burst)
        if face is None:
            return
        crop = _lower_face(face)
        if self.last is not None:
            flow: Array = np.zeros((*crop.shape, 2), np.float32)
            if not np.array_equal(self.last, crop):
                flow = cv2.calcOpticalFlowFarneback(self.last, crop, flow, 0.5, 0, 7, 2, 5, 1.1, 0)
            # The nose's motion is that of the whole head.
            self.speeds.append(
                (flow[JAW][..., 1].mean() - flow[NOSE][..., 1].mean()) / EYES_TO_MOUTH
            )
        self.times_s.append(face.frame.captured_s)
        self.last = crop


def watch_jaws(faces: Sequence[Face]) -> list[Trace]:
    """For the faces of one frame. The decoding stops early if nobody's lips move."""
    followed = watches = [_Watch(face.track, face.burst(OFFSETS_S.tolist())) for face in faces]
    for step in range(STEPS + 1):
        # In step with each other, so that each frame is decoded once.
        for watch in followed:
            watch.step()
        if step == FIRST_STEPS:
            moving = (watch for watch in watches if _pace(watch.speeds) > TALKING_SPEED / 2)
            followed = sorted(moving, key=lambda watch: -_pace(watch.speeds))[:MOST_FOLLOWED]
    return [Trace(w.track, np.array(w.times_s), np.array(w.speeds)) for w in watches if w.speeds]
