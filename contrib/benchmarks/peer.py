"""The plain script to compare with: `peer.py VIDEO YUNET_FILE FACE_LANDMARKER_FILE`.

YuNet finds the faces in every frame, and MediaPipe's face and light hand models look at each. It
prints the seconds that this took once the models were loaded. It runs in the environment of
MediaPipe 0.10.14, and so imports nothing of this project.
"""

import sys
import time
from typing import Any

import cv2
import mediapipe
import numpy as np

WIDTH = 960


def _around(rgb: Any, box: Any, reach: float) -> Any:
    (x, y), half = box[:2] + box[2:4] / 2, reach * box[3]
    top, bottom, left, right = (max(0, int(n)) for n in (y - half, y + half, x - half, x + half))
    return np.ascontiguousarray(rgb[top:bottom, left:right])


def main(video: str, yunet: str, landmarker: str) -> None:
    tasks = mediapipe.tasks
    detector = cv2.FaceDetectorYN.create(yunet, "", (0, 0), 0.6)
    options = tasks.vision.FaceLandmarkerOptions(
        tasks.BaseOptions(landmarker),
        output_face_blendshapes=True,
        output_facial_transformation_matrixes=True,
    )
    faces = tasks.vision.FaceLandmarker.create_from_options(options)
    hands = mediapipe.solutions.hands.Hands(static_image_mode=True, model_complexity=0)
    started, capture = time.perf_counter(), cv2.VideoCapture(video)
    while (bgr := capture.read()[1]) is not None:
        scale = WIDTH / bgr.shape[1]
        small = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        detector.setInputSize(small.shape[1::-1])
        rgb, rows = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), detector.detect(small)[1]
        for box in () if rows is None else rows[:, :4] / scale:
            faces.detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, _around(rgb, box, 0.9)))
            hands.process(_around(rgb, box, 1.7))
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
