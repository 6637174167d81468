"""Label a pack of upper bodies with MediaPipe 0.10.14: `mediapipe_bodies.py PACK LABELS`.

That version is the last whose wheel holds these models. The script runs in its own environment,
and so imports no other recipe.
"""

import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mediapipe import solutions

MASK_SIDE = 128


def _pixels(found: Any, rgb: Any) -> Any:
    height, width = rgb.shape[:2]
    return np.array([(p.x * width, p.y * height, p.visibility) for p in found.landmark])


def main(pack_path: Path, labels_path: Path) -> None:
    pack = np.load(pack_path)
    contents = np.split(pack["content"], pack["ends"][:-1])
    joints = np.full((len(contents), 33, 3), np.nan, np.float16)
    hands = np.full((len(contents), 2, 21, 2), np.nan, np.float16)
    masks = np.zeros((len(contents), MASK_SIDE, MASK_SIDE), np.uint8)
    pose_model = solutions.pose.Pose(static_image_mode=True, enable_segmentation=True)
    hand_model = solutions.hands.Hands(True, model_complexity=0, min_detection_confidence=0.4)
    for index, content in enumerate(contents):
        rgb = np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR_RGB))
        if (body := pose_model.process(rgb)).pose_landmarks:
            joints[index] = _pixels(body.pose_landmarks, rgb)
            masks[index] = 255 * cv2.resize(body.segmentation_mask, (MASK_SIDE, MASK_SIDE))
        for number, hand in enumerate((hand_model.process(rgb).multi_hand_landmarks or [])[:2]):
            hands[index, number] = _pixels(hand, rgb)[:, :2]
    np.savez_compressed(labels_path, joints=joints, hands=hands, mask=masks)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
