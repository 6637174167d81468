"""MediaPipe's Face Landmarker for four stages of engage, which measure each face once."""

import math
import weakref
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
from attrs import frozen

from engage_fw import (
    Box,
    Expression,
    Face,
    Frame,
    HeadPose,
    ModelFile,
    Plugin,
    hookimpl,
    option,
)
from engage_mediapipe.landmarker import Landmarker, Mesh

MODEL = ModelFile(
    name="face_landmarker.task",
    url="https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/face_landmarker.task",
    sha256="64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
)
# The blendshape for each unit, and the value from which it is active, set on CK+'s odd subjects.
UNITS = {
    "AU01": ("browInnerUp", 0.17),
    "AU02": ("browOuterUp", 0.34),
    "AU04": ("browDown", 0.3),
    "AU05": ("eyeWide", 0.089),
    "AU06": ("eyeSquint", 0.46),
    "AU09": ("mouthUpperUp", 0.013),
    "AU12": ("mouthSmile", 0.7),
    "AU15": ("mouthFrown", 0.015),
    "AU17": ("mouthShrugLower", 0.21),
    "AU20": ("mouthStretch", 0.34),
    "AU25": ("mouthLowerDown", 0.016),
    "AU26": ("jawOpen", 0.21),
}


def _pose(mesh: Mesh) -> HeadPose:
    r = mesh.rotation / np.linalg.norm(mesh.rotation, axis=0)
    radians = (
        -math.asin(np.clip(r[0, 2], -1, 1)),
        math.atan2(r[1, 2], r[2, 2]),
        math.atan2(r[0, 1], r[0, 0]),
    )
    return HeadPose(*map(math.degrees, radians))


def _expression(mesh: Mesh) -> Expression:
    def strength(shape: str, threshold: float) -> float:
        value = fmean(score for name, score in mesh.blendshapes.items() if name.startswith(shape))
        return value / (value + threshold)

    return Expression(None, {unit: strength(*each) for unit, each in UNITS.items()})


class MediaPipe(Plugin):
    """Landmarks, head pose, action units and yawns, by MediaPipe's Face Landmarker."""

    licence = "Apache-2.0"
    infers = ()
    reusable = True
    models = (MODEL,)

    @frozen
    class Options:
        jaw_open: float = option(0.3, "How far the jaw must be open for a yawn.", 0, 1)

    def load(self) -> None:
        self.landmarker = Landmarker(MODEL.locate())
        # One instance serves all its stages. The results go when their frame does.
        self.measured: weakref.WeakKeyDictionary[Frame, dict[Box, Mesh | None]] = (
            weakref.WeakKeyDictionary()
        )

    def _mesh(self, face: Face) -> Mesh | None:
        in_frame = self.measured.setdefault(face.frame, {})
        if face.box not in in_frame:
            in_frame[face.box] = self.landmarker.measure(face.frame.pixels, np.array(face.box.xywh))
        return in_frame[face.box]

    @hookimpl
    def find_landmarks(self, faces: Sequence[Face]) -> list[Any]:
        return [mesh and mesh.landmarks for mesh in map(self._mesh, faces)]

    @hookimpl
    def estimate_head_pose(self, faces: Sequence[Face]) -> list[HeadPose | None]:
        return [mesh and _pose(mesh) for mesh in map(self._mesh, faces)]

    @hookimpl
    def estimate_emotion(self, faces: Sequence[Face]) -> list[Expression | None]:
        return [mesh and _expression(mesh) for mesh in map(self._mesh, faces)]

    @hookimpl
    def detect_yawns(self, faces: Sequence[Face]) -> list[bool | None]:
        return [self._gapes(face) and self._lasts(face) for face in faces]

    def _gapes(self, face: Face | None) -> bool | None:
        mesh = self._mesh(face) if face else None
        return mesh and mesh.blendshapes["jawOpen"] > self.options.jaw_open

    def _lasts(self, face: Face) -> bool:
        """Whether no shut mouth is seen in some second and a half around the sample."""
        seen = list(map(self._gapes, face.burst((-1.5, -0.75, 0.75, 1.5))))
        return any(False not in pair for pair in pairwise(seen))
