"""Label a pack of faces with MediaPipe: `mediapipe_labels.py MODEL PACK LABELS`.

It runs in an environment that has contrib/engage-mediapipe, and so imports no other recipe.
"""

import sys
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from engage_mediapipe.landmarker import Landmarker


def main(model: Path, pack_path: Path, labels_path: Path) -> None:
    pack = np.load(pack_path)
    contents, boxes = np.split(pack["content"], pack["ends"][:-1]), pack["box"].astype(float)
    landmarks = np.full((len(boxes), 68, 2), np.nan, np.float16)
    blendshapes = np.full((len(boxes), 52), np.nan, np.float16)
    with closing(Landmarker(model)) as landmarker:
        for index, (content, box) in enumerate(zip(contents, boxes, strict=True)):
            if mesh := landmarker.measure(
                np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR_RGB)), box
            ):
                landmarks[index], blendshapes[index] = (
                    mesh.landmarks,
                    list(mesh.blendshapes.values()),
                )
    np.savez_compressed(labels_path, landmarks=landmarks, blendshapes=blendshapes)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
