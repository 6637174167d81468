"""What the face plugins found, drawn on the picture."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from engage_fw.records.faces import FaceRecord, HeadPose
from engage_fw.records.frames import Frame

SIGNATURE = "Drawn by engage faces"
BOX_COLOUR, POINT_COLOUR = "#56b4e9", "#f0e442"
AXIS_COLOURS = (
    "#d55e00",
    "#009e73",
    "#0072b2",
)  # to the picture's right, down, and out of the nose


def pose_axes(pose: HeadPose) -> list[tuple[float, float]]:
    """The head's three axes as the camera sees them, with y running down."""
    angles = np.radians([pose.yaw, pose.pitch, pose.roll])
    (sin_yaw, sin_pitch, sin_roll), (cos_yaw, cos_pitch, cos_roll) = np.sin(angles), np.cos(angles)
    nod = np.array([[1, 0, 0], [0, cos_pitch, sin_pitch], [0, -sin_pitch, cos_pitch]])
    turn = np.array([[cos_yaw, 0, sin_yaw], [0, 1, 0], [-sin_yaw, 0, cos_yaw]])
    tilt = np.array([[cos_roll, -sin_roll, 0], [sin_roll, cos_roll, 0], [0, 0, 1]])
    return [(x, y) for x, y, _ in (nod @ turn @ tilt @ np.diag([1, 1, -1])).T.tolist()]


def drawn(frame: Frame, faces: Sequence[FaceRecord]) -> bytes:
    """The frame with its faces' boxes, landmarks, poses and labels, as a JPEG."""
    picture = Image.fromarray(frame.pixels)
    draw = ImageDraw.Draw(picture)
    for face in faces:
        (x, y, w, h), (middle_x, middle_y) = face.box.xywh, face.box.centre
        width = max(1, round(h / 80))
        draw.rectangle((x, y, x + w, y + h), outline=BOX_COLOUR, width=width)
        for point in () if face.landmarks is None else face.landmarks.tolist():
            draw.circle(point, width * 0.8, POINT_COLOUR)
        for (across, down), colour in zip(
            pose_axes(face.pose) if face.pose else (), AXIS_COLOURS, strict=False
        ):
            draw.line(
                (middle_x, middle_y, middle_x + across * h / 2, middle_y + down * h / 2),
                colour,
                width + 1,
            )
        labels = (
            f"{face.score:.2f}",
            face.emotion,
            "away" if face.looking_away else None,
            "yawning" if face.yawning else None,
        )
        size = max(10, round(h / 9))
        draw.text(
            (max(0, x), max(0, y - size * 1.3)),
            " ".join(filter(None, labels)),
            "white",
            font_size=size,
            stroke_width=1,
            stroke_fill="black",
        )
    picture.save(file := io.BytesIO(), "JPEG", quality=92, comment=SIGNATURE)
    return file.getvalue()
