"""What the accuracy benchmarks share."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from attrs import frozen

from contrib.datasets import Part
from engage_fw import Box, FaceRecord, analyze_pictures
from engage_fw.crops import Array

Figures = dict[str, float]
Settings = dict[str, Any]
FACE_STAGES = ("landmarks", "head_pose", "attention", "emotion", "yawn")


@frozen
class Trial:
    """The plugins under test, the part of the data to use, and a folder for made-up files."""

    settings: Settings
    part: Part
    scratch: Path

    def only(self, *stages: str) -> Settings:
        """The settings with the other per-face stages off."""
        return self.settings | {stage: "none" for stage in FACE_STAGES if stage not in stages}

    def faces(self, paths: Iterable[Path], *stages: str) -> dict[Path, tuple[FaceRecord, ...]]:
        return analyze_pictures(paths, **self.only(*stages))

    def main_faces(self, paths: Iterable[Path], *stages: str) -> dict[Path, FaceRecord | None]:
        found = self.faces(paths, *stages)
        return {
            path: max(faces, key=lambda f: f.box.h * f.score, default=None)
            for path, faces in found.items()
        }

    def saved(self, name: str, rgb: Array, quality: int = 95) -> Path:
        cv2.imwrite(
            str(path := self.scratch / f"{name}.jpg"),
            rgb[..., ::-1],
            [cv2.IMWRITE_JPEG_QUALITY, quality],
        )
        return path


Task = Callable[[Trial], Figures]


def f1(truth: Iterable[Any], found: Iterable[Any]) -> float:
    """An unknown result counts as a no."""
    true, said = np.array(list(map(bool, truth))), np.array(list(map(bool, found)))
    return float(2 * (true & said).sum() / max(1, true.sum() + said.sum()))


def macro_f1(truth: Sequence[Any], found: Sequence[Any]) -> float:
    return float(
        np.mean(
            [f1((t == label for t in truth), (f == label for f in found)) for label in set(truth)]
        )
    )


def share(flags: Iterable[Any]) -> float:
    return float(np.mean(list(map(bool, flags))))


def best_match(faces: Iterable[FaceRecord], box: Box, least_iou: float = 0.3) -> FaceRecord | None:
    return max(
        (f for f in faces if f.box.iou(box) >= least_iou),
        key=lambda f: f.box.iou(box),
        default=None,
    )
