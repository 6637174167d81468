"""One pass of the Face Landmarker over one face."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from engage_fw.crops import box_transform, moved

SIZE, MARGIN = 192, 1.7  # its own detector misses small faces, so it is given a crop
# The mesh vertices nearest to the 68 points of iBUG 300-W.
JAW = [127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356]
BROWS = [70, 63, 105, 66, 107, 336, 296, 334, 293, 300]
NOSE = [168, 197, 5, 4, 98, 97, 2, 326, 327]
EYES = [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380]
OUTER_LIPS = [61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181]
INNER_LIPS = [78, 82, 13, 312, 308, 317, 14, 87]
VERTICES = JAW + BROWS + NOSE + EYES + OUTER_LIPS + INNER_LIPS


class Mesh(NamedTuple):
    landmarks: NDArray[Any]  # 68 x (x, y) in pixels of the picture
    blendshapes: dict[str, float]
    rotation: NDArray[Any]  # in a space with y up and z towards the camera


class Landmarker:
    def __init__(self, model: Path) -> None:
        import mediapipe

        options = mediapipe.tasks.vision.FaceLandmarkerOptions(
            mediapipe.tasks.BaseOptions(model_asset_buffer=model.read_bytes()),
            output_face_blendshapes=True,
            output_facial_transformation_matrixes=True,
            min_face_detection_confidence=0.3,
        )
        self._task = mediapipe.tasks.vision.FaceLandmarker.create_from_options(options)
        self._as_image = partial(mediapipe.Image, mediapipe.ImageFormat.SRGB)

    def close(self) -> None:
        self._task.close()

    def measure(self, rgb: NDArray[Any], box: NDArray[Any]) -> Mesh | None:
        """`box` is x, y, w, h."""
        transform = box_transform(np.maximum(box, (-np.inf, -np.inf, 1, 1)), MARGIN, SIZE)
        crop = cv2.warpAffine(
            rgb, transform, (SIZE, SIZE), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
        )
        result = self._task.detect(self._as_image(crop))
        if not result.face_landmarks:
            return None
        mesh = result.face_landmarks[0]
        points = np.array([(mesh[vertex].x, mesh[vertex].y) for vertex in VERTICES])
        return Mesh(
            moved(points * SIZE, cv2.invertAffineTransform(transform)),
            {shape.category_name: shape.score for shape in result.face_blendshapes[0]},
            result.facial_transformation_matrixes[0][:3, :3],
        )
