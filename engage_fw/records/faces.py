"""Faces, and what the stages find out about them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from attrs import field, frozen, validators

from engage_fw.records.fields import number
from engage_fw.records.frames import Box, Frame

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

EMOTIONS = ("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger")


def _five_points(points: Any) -> tuple[tuple[float, float], ...] | None:
    if points is None:
        return None
    pairs = tuple((float(x), float(y)) for x, y in points)
    if len(pairs) != 5 or not all(math.isfinite(x + y) for x, y in pairs):
        raise ValueError("points must be five finite (x, y) pairs")
    return pairs


@frozen
class Detection:
    """A face in a frame.

    `points` are both eyes, the nose tip and both corners of the mouth, the picture's left first.
    """

    box: Box = field(validator=validators.instance_of(Box))
    score: float = number(0, 1)
    points: tuple[tuple[float, float], ...] | None = field(default=None, converter=_five_points)


@frozen
class HeadPose:
    """Degrees: yaw is positive towards the picture's left, pitch up, and roll clockwise."""

    yaw: float = number(-180, 180)
    pitch: float = number(-180, 180)
    roll: float = number(-180, 180)


def _action_units(units: Mapping[str, float]) -> Mapping[str, float]:
    for name, value in units.items():
        if not (
            len(name) == 4 and name.startswith("AU") and name[2:].isdigit() and 0 <= value <= 1
        ):
            raise ValueError(f"action units go like {{'AU01': 0..1}}, not {{{name!r}: {value}}}")
    return {name: float(value) for name, value in units.items()}


@frozen
class Expression:
    """One of `EMOTIONS`, and action units such as `{"AU12": 0.9}`, active from 0.5."""

    emotion: str | None = field(validator=validators.optional(validators.in_(EMOTIONS)))
    action_units: Mapping[str, float] = field(factory=dict, converter=_action_units)


@frozen(eq=False)
class Face:
    """A detection in its frame, with what earlier stages found.

    `landmarks` is read-only, 68 x (x, y) in pixels of the frame, in iBUG 300-W order.
    """

    frame: Frame
    box: Box
    score: float = 1.0
    points: tuple[tuple[float, float], ...] | None = field(default=None, converter=_five_points)
    track: int = 0
    landmarks: NDArray[np.float32] | None = field(default=None, repr=False)
    pose: HeadPose | None = None
    expression: Expression | None = None


@frozen
class FaceRecord:
    """What is kept of a face once its pixels are dropped. None means unknown.

    `counted` is False for a still picture. Landmarks and action units are kept only for
    `--per-face`, or for a fusion, report or extra plugin that `needs` or `uses` their stage.
    """

    track: int
    box: Box
    score: float
    counted: bool = True
    pose: HeadPose | None = None
    looking_away: bool | None = None
    yawning: bool | None = None
    emotion: str | None = None
    action_units: Mapping[str, float] | None = None
    landmarks: NDArray[np.float32] | None = field(default=None, repr=False, eq=False)


@frozen
class FrameRecord:
    """What is kept of a sampled frame."""

    time_s: float
    faces: tuple[FaceRecord, ...]

    @property
    def counted(self) -> list[FaceRecord]:
        return [face for face in self.faces if face.counted]
