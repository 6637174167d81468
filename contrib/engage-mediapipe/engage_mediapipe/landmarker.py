"""The Face Landmarker's networks, run by OpenCV. MediaPipe's own runtime sends usage metrics."""

import math
import re
import struct
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from zipfile import ZipFile

import cv2
import numpy as np

from engage_fw import HeadPose
from engage_fw.crops import Array, box_transform, moved, warp
from engage_mediapipe.mesh import BLENDSHAPE_VERTICES, BLENDSHAPES, EYE_CORNERS, IBUG_VERTICES

SIZE = 256
BOX_MARGIN, MESH_MARGIN = 1.35, 1.5  # the crop's side, for a detector's box and for a mesh's bounds
BOX_DROP = 0.035  # of a box's height, from its centre to the mesh's
PROFILE = 45  # degrees of yaw beyond which the network doubts the face, but still gets its turn
MOST_CORRECTIONS = 2  # of the crop, each by the mesh that was found in the last one
MESH_POINTS = 468  # without the irises


class Mesh(NamedTuple):
    """A face in profile has only a pose."""

    pose: HeadPose
    landmarks: Array | None  # 68 x (x, y) in pixels of the picture
    blendshapes: dict[str, float]

    def shape(self, name: str) -> float:
        """A blendshape's value, as the mean of both sides where it has two."""
        return fmean(value for key, value in self.blendshapes.items() if key.startswith(name))


def _tilt(five_points: Array) -> float:
    """By the eyes' line and the line down to the mouth, since in profile the first is too short."""
    across, down = (
        five_points[1] - five_points[0],
        five_points[3:].mean(0) - five_points[:2].mean(0),
    )
    return math.degrees(math.atan2(across[1] - down[0], across[0] + down[1]))


def _average_head(metadata: bytes) -> tuple[Array, Array]:
    """Its vertices, and each one's weight in fitting a pose. The file's hash pins its layout.

    It is a protocol buffer: x, y, z, u and v of each vertex with a tag byte before every number,
    and at the end the weighted vertices, each as its index and a number.
    """
    numbers = np.frombuffer(metadata, [("tag", "u1"), ("value", "<f4")], 5 * MESH_POINTS, offset=8)
    weights = np.zeros(MESH_POINTS)
    entries = re.findall(rb"(?s)\x12[\x07\x08]\x08([\x80-\xff]?.)\x15(.{4})", metadata[-400:])
    for varint, weight in entries:
        vertex = sum((byte & 127) << 7 * place for place, byte in enumerate(varint))
        (weights[vertex],) = struct.unpack("<f", weight)
    return numbers["value"].reshape(-1, 5)[:, :3].astype(float), weights


class Landmarker:
    def __init__(self, model: Path) -> None:
        with ZipFile(model) as bundle:
            self._mesh_network, self._blendshape_network = (
                cv2.dnn.readNetFromTFLite(np.frombuffer(bundle.read(f"{name}.tflite"), np.uint8))
                for name in ("face_landmarks_detector", "face_blendshapes")
            )
            head, weights = _average_head(
                bundle.read("geometry_pipeline_metadata_landmarks.binarypb")
            )
        self._weighted_head = (head - np.average(head, 0, weights)) * weights[:, None]

    def _points(self, rgb: Array, transform: Array) -> tuple[Array, bool]:
        """The vertices as x, y and depth in pixels of the picture, and whether they are a face."""
        network = self._mesh_network
        network.setInput(cv2.dnn.blobFromImage(warp(rgb, transform, SIZE), 1 / 255))
        vertices, face_logit, _ = network.forward(network.getUnconnectedOutLayersNames())
        in_crop = vertices.reshape(-1, 3)
        places = moved(in_crop[:, :2] - 0.5, cv2.invertAffineTransform(transform))
        depths = in_crop[:, 2] / math.hypot(*transform[0, :2])
        return np.column_stack([places, depths]), face_logit.item() > 0

    def _blendshapes(self, points: Array) -> dict[str, float]:
        self._blendshape_network.setInput(points[None, BLENDSHAPE_VERTICES, :2].astype(np.float32))
        scores = self._blendshape_network.forward().ravel().tolist()
        return dict(zip(BLENDSHAPES, scores, strict=True))

    def _pose(self, points: Array) -> HeadPose:
        """The turn that takes the average head closest to these points (Kabsch's method)."""
        left, _, right = np.linalg.svd((points[:MESH_POINTS] * (1, -1, -1)).T @ self._weighted_head)
        turn = left * (1, 1, np.linalg.det(left @ right)) @ right  # y is up, z towards the camera
        radians = (
            -math.asin(np.clip(turn[0, 2], -1, 1)),
            math.atan2(turn[1, 2], turn[2, 2]),
            math.atan2(turn[0, 1], turn[0, 0]),
        )
        return HeadPose(*map(math.degrees, radians))

    def measure(self, rgb: Array, box: Array, five_points: Array | None = None) -> Mesh | None:
        """`box` is x, y, w, h.

        The network expects an upright crop. A detector's five points give that at once. Without
        them, or if the network sees no face, the crop is corrected by the mesh.
        """
        box = np.maximum(box, (-np.inf, -np.inf, 1, 1))
        tilt = 0 if five_points is None else _tilt(five_points)
        box[1] += BOX_DROP * box[3]
        points, is_face = self._points(rgb, box_transform(box, BOX_MARGIN, SIZE, tilt))
        if not is_face and abs((pose := self._pose(points)).yaw) > PROFILE:
            return Mesh(pose, None, {})
        is_face &= five_points is not None
        for _ in range(MOST_CORRECTIONS):
            if is_face:
                break
            across, down, _ = points[EYE_CORNERS[1]] - points[EYE_CORNERS[0]]
            bounds = *points[:, :2].min(0), *np.ptp(points[:, :2], axis=0)
            tilt = math.degrees(math.atan2(down, across))
            points, is_face = self._points(rgb, box_transform(bounds, MESH_MARGIN, SIZE, tilt))
        if not is_face:
            return None
        return Mesh(self._pose(points), points[IBUG_VERTICES, :2], self._blendshapes(points))
