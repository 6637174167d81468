"""Published models that label the training pictures."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from contrib.datasets import reference
from engage_plugins.crops import Array, box_transform, warp
from engage_plugins.inference import read_weights, ready
from engage_plugins.retinaface.network import RetinaFace, fitting

TURNS = (-30, -15, 0, 15, 30)  # in-plane degrees at which each face's pose is labelled
MIRRORED_POSE = np.array([-1, 1, -1])


def retinaface(device: str = "cpu") -> RetinaFace:
    weights = read_weights(reference("models/mobilenet0.25_Final.pth"))
    return ready(*fitting(weights), device)


@cache
def _fsanets() -> list[Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    paths = (reference(f"models/fsanet-{kind}.onnx") for kind in ("1x1", "var"))
    return [onnxruntime.InferenceSession(str(path), options) for path in paths]


def fsanet_pose(rgb: Array, box: Array, turn: float = 0, mirror: bool = False) -> Array:
    """Yaw, pitch and roll of the face, with the picture turned anticlockwise by `turn`."""
    crop = warp(rgb, box_transform(box, 1.3, 64, turn), 64)[:, :: -1 if mirror else 1, ::-1]
    batch = ((crop.transpose(2, 0, 1)[None] - 127.5) / 128).astype(np.float32)
    poses = [net.run(None, {net.get_inputs()[0].name: batch})[0][0] for net in _fsanets()]
    return np.asarray(np.mean(poses, 0) * (MIRRORED_POSE if mirror else 1))


def pose_curve(rgb: Array, box: Array) -> Array:
    """Pose as a parabola in the turn: fitting one to ten views averages the teacher's noise."""
    views = [(turn, mirror) for turn in TURNS for mirror in (False, True)]
    poses = [fsanet_pose(rgb, box, *view) for view in views]
    return np.polynomial.polynomial.polyfit([turn / TURNS[-1] for turn, _ in views], poses, 2)


def mediapipe(pack: Path) -> dict[str, Array]:
    """68 landmarks and 52 blendshapes for each face of a pack; NaN where none was found."""
    labels = pack.with_suffix(".mesh.npz")
    if not labels.exists():
        # MediaPipe brings a second OpenCV, so it may live in an environment of its own.
        python = os.environ.get("MEDIAPIPE_PYTHON", sys.executable)
        script = Path(__file__).with_name("mediapipe_labels.py")
        model = reference("models/face_landmarker.task")
        subprocess.run([python, script, model, pack, labels], check=True)
    return {key: values.astype(np.float32) for key, values in np.load(labels).items()}
