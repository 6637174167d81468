"""Looking away, judged against each person's own way of facing the screen."""

from collections.abc import Callable, Sequence

import numpy as np
from attrs import frozen

from engage_fw import FaceRecord, HeadPose, Plugin, hookimpl, option
from engage_fw.crops import Array

# How far, in degrees of yaw and pitch, a camera may stand from the screen that it looks out of.
CAMERA_REACH = np.array([20, 22])
HIGHEST_PITCH = 36  # nobody watches a ceiling for most of the time, so that is a low camera
LOWEST_PITCH = -32  # for a head that never rises, and has somewhere lower still to look
WANDER = np.array([14, 8])  # of a head that follows the screen
ENOUGH_SHARE = 0.3  # more time in one pose than this says no more about where the screen is
PRIOR_SIGHTINGS = 2.0  # straight ahead, so that a short track stays near the camera's axis


def _reach(sample: Array) -> tuple[Array, Array]:
    """The least and the most yaw and pitch at which this person's screen may be."""
    bottom, middle, top = np.quantile(sample[:, 1], (0.03, 0.5, 0.9))
    has_two_heights = top - bottom > 1.5 * WANDER[1]
    lowest = max(top - WANDER[1] / 2, LOWEST_PITCH) if has_two_heights else 0
    return (
        np.minimum(-CAMERA_REACH, (0, lowest)),
        np.maximum(CAMERA_REACH, (0, min(middle, HIGHEST_PITCH))),
    )


def usual_pose(angles: Array) -> Array:
    """The yaw and pitch at which this person faces the screen.

    It is the cluster of poses that is both well visited and near straight ahead. Since visits
    count only up to a share, someone who mostly looks at a phone is still judged by the screen.
    """
    sample = angles[:: len(angles) // 500 + 1]
    low, high = _reach(sample)
    grid = np.stack(np.meshgrid(*map(np.arange, low, high + 1, (2, 2))), -1).reshape(-1, 2)
    offsets = sample - grid[:, None]
    plausible = ((low - WANDER / 2 <= sample) & (sample <= high + WANDER / 2)).all(1)
    closeness = np.exp(-0.5 * ((offsets / WANDER) ** 2).sum(-1)) * plausible
    visits = np.tanh(closeness.mean(1) / ENOUGH_SHARE)
    straightness = np.exp(-0.5 * ((grid / CAMERA_REACH) ** 2).sum(1))
    # People look down at desks, and seldom up at ceilings: of two heights, the upper is the screen.
    looking_up = (offsets[..., 1] > 2.5 * WANDER[1]).mean(1)
    weights = closeness[np.argmax(visits * straightness * (1 - looking_up) ** 4)]
    return np.asarray((weights @ sample / (weights.sum() + PRIOR_SIGHTINGS)).clip(low, high))


def usual_gaze(angles: Array) -> Array:
    """The yaw and pitch at which this person's eyes rest on the screen.

    Eyes leave the screen mostly downwards, so it is the middle of the cluster near their top.
    """
    pitch = np.quantile(angles[:, 1], 0.8, method="nearest")
    for _ in range(3):
        level = angles[abs(angles[:, 1] - pitch) <= WANDER[1]]
        pitch = np.quantile(level[:, 1], 0.5, method="nearest")
    habit = np.median(level, 0) * len(level) / (len(level) + PRIOR_SIGHTINGS / 2)
    return np.asarray(habit.clip(-CAMERA_REACH, (CAMERA_REACH[0], HIGHEST_PITCH)))


def _measured(faces: Sequence[FaceRecord], *names: str) -> Array:
    """A row for each face, with NaN for what is unknown."""
    rows = [[face.measures.get(name, np.nan) for name in names] for face in faces]
    return np.array(rows, float).reshape(-1, len(names))


class UsualPose(Plugin):
    """Someone looks away if their head or gaze leaves its usual pose, or they use a phone."""

    api = 2
    needs = ("head_pose",)
    uses = ("gaze_yaw", "gaze_pitch", "phone", "drinking")
    infers = ("engagement",)
    reusable = True

    @frozen
    class Options:
        sideways: float = option(30, "Degrees of yaw beyond which a head looks away.", 0, 180)
        down: float = option(
            14, "Degrees of downward pitch beyond which a head looks away.", 0, 180
        )
        up: float = option(25, "Degrees of upward pitch beyond which a head looks away.", 0, 180)
        adapt: bool = option(
            True, "Measure from the person's usual pose, not from the camera's axis."
        )
        gaze_down: float = option(
            17, "Degrees by which the gaze may drop while no phone is in view.", 1, 180
        )
        phone: float = option(
            0.75,
            "The phone score that alone means looking away. A lower one adds to a lowered gaze.",
            0.01,
        )

    @hookimpl
    def judge_looking_away(self, poses: Sequence[HeadPose]) -> list[bool]:
        return list(map(bool, self._by_head(poses, np.ones(len(poses), bool))))

    @hookimpl
    def judge_attention(self, faces: Sequence[FaceRecord]) -> list[bool | None]:
        seen = [face for face in faces if face.pose]
        phone, drinking = np.nan_to_num(_measured(seen, "phone", "drinking")).T
        is_free = np.maximum(phone, drinking) < 0.5
        by_head = self._by_head([face.pose for face in seen if face.pose], is_free)
        gaze = _measured(seen, "gaze_yaw", "gaze_pitch")
        yaw, pitch = np.nan_to_num(self._offsets(gaze, is_free & ~by_head, usual_gaze)).T
        # A gaze that is half lowered and a phone that is half seen add up.
        on_phone = -pitch / self.options.gaze_down + (phone / self.options.phone) ** 2 > 1
        is_away = by_head | on_phone | (abs(yaw) > self.options.sideways)
        # A sip tips the head and lowers the eyes, and is no loss of attention.
        verdicts = iter(is_away & (drinking < np.maximum(phone, 0.5)))
        return [bool(next(verdicts)) if face.pose else None for face in faces]

    def _by_head(self, poses: Sequence[HeadPose], may_watch: Array) -> Array:
        angles = np.array([(pose.yaw, pose.pitch) for pose in poses]).reshape(-1, 2)
        (yaw, pitch), limits = self._offsets(angles, may_watch, usual_pose).T, self.options
        return np.asarray(
            (abs(yaw) > limits.sideways) | (pitch < -limits.down) | (pitch > limits.up)
        )

    def _offsets(self, angles: Array, may_watch: Array, usual: Callable[[Array], Array]) -> Array:
        """From the person's habit, which is learnt where they `may_watch` the screen."""
        habit = angles[may_watch & ~np.isnan(angles).any(1)]
        return angles - usual(habit) if self.options.adapt and len(habit) else angles
