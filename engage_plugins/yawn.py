"""Yawns from the landmarks of the lips."""

import math
from collections.abc import Sequence

from attrs import frozen

from engage_fw import Face, Plugin, hookimpl, option

UPPER_LIP, LOWER_LIP = [50, 51, 52, 61, 62, 63], [56, 57, 58, 65, 66, 67]
CORNERS = [48, 54]
LEAST_ROUNDNESS = 0.42  # of the mouth's width: a laugh is wide as well as open
EXPRESSIVE = {"AU05": 0.94, "AU12": 0.88}  # the raised lids of surprise, and a broad smile


class LipDistance(Plugin):
    """A yawn is a wide distance between the centres of the lips, for the size of the face."""

    needs = ("landmarks",)
    infers = ()

    @frozen
    class Options:
        threshold: float = option(
            0.13, "The distance, as a share of the face's height, from which it is a yawn.", 0, 1
        )
        spare_expressions: bool = option(
            True, "With the emotion stage on, a broad smile or wide eyes make it no yawn."
        )

    @hookimpl
    def detect_yawns(self, faces: Sequence[Face]) -> list[bool | None]:
        return [self._yawns(face) for face in faces]

    def _yawns(self, face: Face) -> bool | None:
        # Landmarks are placed on a mask too; the emotion stage can tell that there is no mouth.
        is_unreadable = "emotion" in self.context.stages and face.expression is None
        if face.landmarks is None or is_unreadable:
            return None
        distance = math.dist(face.landmarks[UPPER_LIP].mean(0), face.landmarks[LOWER_LIP].mean(0))
        is_round = distance > LEAST_ROUNDNESS * math.dist(*face.landmarks[CORNERS])
        units = (
            face.expression.action_units
            if face.expression and self.options.spare_expressions
            else {}
        )
        is_expression = any(units.get(unit, 0) > limit for unit, limit in EXPRESSIVE.items())
        return bool(
            distance > self.options.threshold * face.box.h and is_round and not is_expression
        )
