"""`openface.csv`, with only the columns that were really measured."""

import math
from collections.abc import Sequence

from engage_fw import ConfigError, FaceRecord, FrameRecord, Plugin, hookimpl

# Its gaze is positive towards the picture's right, and down.
GAZE = {"gaze_angle_x": "gaze_yaw", "gaze_angle_y": "gaze_pitch"}


def _gaze(face: FaceRecord) -> dict[str, float]:
    """NaN where the eyes cannot be seen, as OpenFace writes what it cannot compute."""
    angles = {column: face.measures.get(name, math.nan) for column, name in GAZE.items()}
    return {column: round(-math.radians(angle), 4) for column, angle in angles.items()}


def _measures(face: FaceRecord) -> dict[str, float]:
    values: dict[str, float] = {}
    if pose := face.pose:
        degrees = {
            "pose_Rx": -pose.pitch,
            "pose_Ry": pose.yaw,
            "pose_Rz": pose.roll,
        }  # its pitch is positive down
        values |= {column: round(math.radians(angle), 4) for column, angle in degrees.items()}
    if face.landmarks is not None:
        for axis, coordinates in zip("xy", face.landmarks.T.tolist(), strict=True):
            values |= {f"{axis}_{n}": round(value, 1) for n, value in enumerate(coordinates)}
    # The units are chances of being present, not OpenFace's intensities, so there is no AUnn_r.
    return values | {
        f"{unit}_c": int(chance >= 0.5)
        for unit, chance in sorted((face.action_units or {}).items())
    }


class OpenFaceReport(Plugin):
    """openface.csv, every counted face in OpenFace 2's format. It needs --per-face."""

    licence = "Apache-2.0"
    infers = ("identity",)

    def load(self) -> None:
        if not self.context.per_face:
            raise ConfigError("it writes a row per face, so it needs a run with --per-face")

    @hookimpl
    def render_report(self, frames: Sequence[FrameRecord] | None) -> dict[str, str]:
        has_gaze = "gaze_yaw" in self.context.measures
        faces = [
            (n, frame, face, (_gaze(face) if has_gaze else {}) | _measures(face))
            for n, frame in enumerate(frames or (), 1)
            for face in frame.counted
        ]
        columns = max((list(values) for *_, values in faces), key=len, default=[])
        lines = [["frame", "face_id", "timestamp", "confidence", "success", *columns]]
        for number, frame, face, values in faces:
            # OpenFace has no blanks: a row is whole, or it is a failure and holds zeros.
            success = values.keys() >= set(columns)
            measures = (values[column] if success else 0 for column in columns)
            lines.append(
                list(
                    map(
                        str,
                        (
                            number,
                            face.track,
                            f"{frame.time_s:.3f}",
                            f"{face.score:.2f}",
                            int(success),
                            *measures,
                        ),
                    )
                )
            )
        return {"openface.csv": "".join(", ".join(line) + "\n" for line in lines)}
