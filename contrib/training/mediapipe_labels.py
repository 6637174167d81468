"""Label a pack of faces with MediaPipe: `mediapipe_labels.py MODEL PACK LABELS`.

It imports nothing of the project, because it runs in MediaPipe's own environment.
"""

import sys

import cv2
import mediapipe as mp
import numpy as np

SIZE, MARGIN = 192, 1.7
# The mesh vertices nearest to the 68 points of iBUG 300-W.
JAW = [127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356]
BROWS = [70, 63, 105, 66, 107, 336, 296, 334, 293, 300]
NOSE = [168, 197, 5, 4, 98, 97, 2, 326, 327]
EYES = [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380]
OUTER_LIPS = [61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181]
INNER_LIPS = [78, 82, 13, 312, 308, 317, 14, 87]
VERTICES = JAW + BROWS + NOSE + EYES + OUTER_LIPS + INNER_LIPS


def main(model: str, pack_path: str, labels_path: str) -> None:
    vision = mp.tasks.vision
    options = vision.FaceLandmarkerOptions(
        mp.tasks.BaseOptions(model_asset_path=model),
        output_face_blendshapes=True,
        min_face_detection_confidence=0.3,
    )
    pack = np.load(pack_path)
    contents, boxes = np.split(pack["content"], pack["ends"][:-1]), pack["box"].astype(float)
    landmarks = np.full((len(boxes), 68, 2), np.nan, np.float16)
    blendshapes = np.full((len(boxes), 52), np.nan, np.float16)
    with vision.FaceLandmarker.create_from_options(options) as landmarker:
        for index, (content, box) in enumerate(zip(contents, boxes, strict=True)):
            side = MARGIN * box[2:].max()
            corner, scale = box[:2] + box[2:] / 2 - side / 2, SIZE / side
            transform = np.column_stack([np.eye(2), -corner]) * scale
            rgb = np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR_RGB))
            crop = cv2.warpAffine(rgb, transform, (SIZE, SIZE), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
            result = landmarker.detect(mp.Image(mp.ImageFormat.SRGB, crop))
            if result.face_landmarks:
                mesh = result.face_landmarks[0]
                landmarks[index] = np.array([(mesh[v].x, mesh[v].y) for v in VERTICES]) * side + corner
                blendshapes[index] = [shape.score for shape in result.face_blendshapes[0]]
    np.savez_compressed(labels_path, landmarks=landmarks, blendshapes=blendshapes)


if __name__ == "__main__":
    main(*sys.argv[1:])
