"""Yawns from the landmarks of the lips."""

import math
from collections.abc import Sequence

from attrs import frozen

from engage_fw import Face, Plugin, hookimpl, option

UPPER_LIP, LOWER_LIP = [50, 51, 52, 61, 62, 63], [56, 57, 58, 65, 66, 67]


class LipDistance(Plugin):
    """A yawn is a wide distance between the centres of the lips, for the size of the face."""

    needs = ("landmarks",)
    infers = ()

    @frozen
    class Options:
        threshold: float = option(
            0.25, "The distance, as a share of the face's height, from which it is a yawn.", 0, 1
        )

    @hookimpl
    def detect_yawns(self, faces: Sequence[Face]) -> list[bool | None]:
        return [self._yawns(face) for face in faces]

    def _yawns(self, face: Face) -> bool | None:
        if face.landmarks is None:
            return None
        distance = math.dist(face.landmarks[UPPER_LIP].mean(0), face.landmarks[LOWER_LIP].mean(0))
        return bool(distance > self.options.threshold * face.box.h)
